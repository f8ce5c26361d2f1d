"""A sandbox lends out runners, one at a time, under one plan of confinement."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.fresh import FreshPython, FreshR
from fairdraw.sandbox.installation import find_r
from fairdraw.sandbox.launch import ForkLauncher, Launcher, SandboxError, can_fork
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Load
from fairdraw.sandbox.r.runner import RRunner
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.sandbox.runner import Arguments, Stopped
from fairdraw.sandbox.sharing import may_be_followed
from fairdraw.submissions import r, syntax
from fairdraw.submissions.program import Language, Program, Unreadable

Form = TypeVar("Form")


@contextmanager
def unconfined_plan(data_files: Mapping[str, Path]) -> Iterator[Plan]:
    """A private root folder with a copy of the data files, and a plan that confines nothing."""
    with tempfile.TemporaryDirectory(prefix="fairdraw-", ignore_cleanup_errors=True) as private:
        root = Path(private, "root")
        (root / "data").mkdir(parents=True)
        _copy_data(data_files, root)
        yield Plan("none", str(root))


def _copy_data(data_files: Mapping[str, Path], root: Path) -> None:
    for name, source in data_files.items():
        (root / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, root / "data" / name)
        (root / "data" / name).chmod(0o444)


class Sandbox:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        # Python warms up while the judge gets ready. R waits until there is a submission in it.
        self._launchers: dict[Language, Launcher] = {"python": self._launch("python")}
        self._closed = self._is_sharing = False

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        for launcher in [*self._launchers.values()]:
            launcher.close()

    def add_data(self, data_files: Mapping[str, Path]) -> None:
        """Give every job these files too. This must come before the first."""
        _copy_data(data_files, Path(self._plan.root))

    @contextmanager
    def one_student(self) -> Iterator[None]:
        """The jobs within are all one student's, so they may share a process."""
        self._is_sharing = True
        try:
            yield
        finally:
            self._is_sharing = False
            for language, launcher in [*self._launchers.items()]:
                try:
                    launcher.end_kept()
                except SandboxError:  # The verdicts stand. The next job gets a new server.
                    self._launchers.pop(language).close()

    @contextmanager
    def runner(
        self, job: Load, limits: Limits, rng: Generator, provided: Arguments | None = None
    ) -> Iterator[RemoteRunner]:
        """A runner for one job, with the globals that the sheet has `provided`.

        `rng` is the judge's, for the handles that draw.
        """
        language, provided = job.program.language, provided or {}
        if language not in self._launchers:
            self._launchers[language] = self._launch(language)
        if self._closed:  # By another thread, which may have missed this launcher.
            self.close()
            raise CancelledError
        launcher = self._launchers[language]
        if language == "r":
            has_rules = self._plan.method != "none" or bool(self._plan.own_folders)
            runner: RemoteRunner = RRunner(launcher, job, limits, rng, provided, has_rules)
        else:
            runner = RemoteRunner(launcher, job, limits, rng, provided)
        try:
            try:
                yield runner
                if self._is_sharing and may_be_followed(job, runner.imports):
                    runner.unload()
            finally:
                runner.close()
                if runner.trouble:
                    raise runner.trouble
        except SandboxError:
            self._launchers.pop(language).close()
            raise

    def outline_r(self, texts: Sequence[str]) -> r.Outline:
        return self._parsed_by_r(texts, r.Outline, trees=False)

    def trees_of_r(self, texts: Sequence[str]) -> list[syntax.Node]:
        plain = [syntax.for_r_parser(text) for text in texts]
        tables = self._parsed_by_r(plain, list[list[syntax.ParseRow]], trees=True)
        return [syntax.r_tree(text, rows) for text, rows in zip(texts, tables, strict=True)]

    def _parsed_by_r(self, texts: Sequence[str], form: type[Form], trees: bool) -> Form:
        """What R's parser makes of some code. It is a student's, so a worker does the parsing."""
        job = Load(Program("", [], language="r"), [], 0, None, [])
        with self.runner(job, Limits(), np.random.default_rng(0)) as runner:
            assert isinstance(runner, RRunner)
            try:
                return msgspec.json.decode(runner.outline(texts, trees), type=form)
            except (Stopped, msgspec.DecodeError) as error:
                raise Unreadable(f"R could not read this code ({error}).") from None

    def _launch(self, language: Language) -> Launcher:
        if language == "r":
            return launch_r(self._plan)
        return (ForkLauncher if can_fork() else FreshPython)(self._plan)


@contextmanager
def self_check_sandbox(*own_folders: Path) -> Iterator[Sandbox]:
    """One that confines nothing, but refuses what grading would outside `own_folders`."""
    with unconfined_plan({}) as plan:
        folders = [plan.root, *map(str, own_folders)]
        with Sandbox(replace(plan, own_folders=folders)) as sandbox:
            yield sandbox


def launch_r(plan: Plan) -> Launcher:
    found = find_r()
    if can_fork() and found.shared_library.exists():
        files = [str(found.shared_library), str(found.bytecode), *plan.r_preload]
        return ForkLauncher(replace(plan, preload=[]), "r.server", files, found.environment)
    if plan.method != "none":
        raise Unreadable(
            f"This is R code, but the R in {found.home} has no shared library, so it cannot be"
            " confined. Install your system's R, as with `sudo apt-get install r-base`."
        )
    return FreshR(plan, found)
