"""The parts that exports are made of, each as files by their names."""

import json
import re
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.packing import PINNED, files_of
from fairdraw.assignment.released import checks_file
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.errors import InputError, require_file
from fairdraw.publish.bundle import write_bundle
from fairdraw.publish.platforms.autograder import SETTINGS, Autograder
from fairdraw.publish.wheel import build_wheel, zipped
from fairdraw.reports.files import write_atomically
from fairdraw.reports.text import worth
from fairdraw.sandbox.installation import find_r
from fairdraw.submissions.ignored import is_ignored
from fairdraw.submissions.program import Unreadable

Files = dict[str, bytes]

_ENTRYPOINT = [
    *("/opt/fairdraw/bin/python", "-I", "-m", "fairdraw.publish.platforms"),
    *("/grade/tests", "/grade/student", "/grade/results/results.json"),
]
_STATEMENTS = re.compile(
    r"(\{\{! fairdraw rewrites from here \}\}).*(\{\{! to here \}\})", re.DOTALL
)
#: Classroom 50's runner fetches at most 10 MiB, of which the settings and the script need a little.
_ROOM = 10_000_000


def script(name: str) -> bytes:
    """One of `scripts/`, with the line endings of Linux wherever it was checked out."""
    text = (resources.files(__package__) / "scripts" / name).read_text("utf-8")
    return text.encode()


def one_a_line(packages: Iterable[str]) -> bytes:
    return "".join(f"{package}\n" for package in packages).encode()


def installer(packages: Sequence[str], r_packages: Sequence[str]) -> Files:
    """What makes a Debian or Ubuntu image able to grade. It holds nothing of the course's."""
    with tempfile.TemporaryDirectory() as folder:
        wheel = build_wheel(Path(folder), solutions=True)
        return {
            "setup.sh": script("setup.sh"),
            "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
            "r-version": f"{_r_version()}\n".encode(),
            "r-packages.txt": one_a_line(r_packages),
            "requirements.txt": one_a_line([*(f"{p}=={version(p)}" for p in PINNED), *packages]),
            wheel.name: wheel.read_bytes(),
        }


def image_files(packages: Sequence[str], r_packages: Sequence[str]) -> Files:
    """The definition of a container that can grade."""
    return installer(packages, r_packages) | {"Dockerfile": script("Dockerfile")}


def _r_version() -> str:
    """That of this machine's R, as in "4.4", which students' code may count on. 0 without one."""
    try:
        return ".".join(map(str, find_r().version[:2]))
    except Unreadable:
        return "0"


def course_files(assignment: Assignment, included: Sequence[Path]) -> tuple[str, Files]:
    """The assignment file's new name, and all that it needs, laid out as the instructor has it."""
    extra = [path for top in included for path in _tree(require_file(top))]
    files = {f"course/{name}": path for name, path in files_of(assignment, extra).items()}
    return next(iter(files)), {name: files[name].read_bytes() for name in sorted(files)}


def _tree(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for entry in path.iterdir() if not is_ignored(entry.name) for file in _tree(entry)]


def try_elsewhere(autograder: Autograder, course: Files) -> None:
    """Load the copy in a fresh Python, away from the files that it may have left behind."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), course | {SETTINGS: autograder.encoded()})
        command = [sys.executable, "-X", "utf8", "-P", "-m", __package__, "."]
        trial = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if trial.returncode:
        cause = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(
            f"the exported assignment would not load ({cause.removesuffix('.')})."
            " If it needs another file or folder, add --include PATH."
        )


def inside(folder: str, files: Mapping[str, bytes]) -> Files:
    return {f"{folder}/{name}": data for name, data in files.items()}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        write_atomically(folder / name, data)


def read_files(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def public_bundle(assignment: Assignment, jobs: int) -> tuple[Assignment, Files, list[str]]:
    """What students may be checked on, its files, and the exercises that were too large for it."""
    public, files = _bundled(assignment, jobs)
    if not public.tasks:
        raise InputError("no exercise has a public check, so Classroom 50 could grade nothing.")
    sizes = {id: len(files[checks_file(Path(), id).as_posix()]) for id in public.exercises}
    size, too_large = len(zipped(files)), []
    while size > _ROOM and sizes:
        too_large.append(max(sizes, key=sizes.__getitem__))
        size -= sizes.pop(too_large[-1])
    if not sizes:
        raise InputError(
            "Classroom 50 fetches at most 10 MB, and no exercise's checks fit in that together"
            " with the data files."
        )
    if too_large:
        public, files = _bundled(assignment.only(assignment.exercises.keys() - too_large), jobs)
        left = (public.at_grading or {}) | dict.fromkeys(too_large, "everything")
        public = replace(public, at_grading=left)
    return public, files, too_large


def _bundled(assignment: Assignment, jobs: int) -> tuple[Assignment, Files]:
    with tempfile.TemporaryDirectory() as folder:
        write_bundle(assignment, Path(folder), jobs)
        return read_assignment(Path(folder)), read_files(Path(folder))


def question_info(path: Path, title: str, image: str | None, minutes: int) -> bytes:
    """A question's `info.json`, with any edits. PrairieLearn knows it by a UUID, drawn once."""
    new = {"uuid": str(uuid.uuid4()), "type": "v3", "title": title, "topic": "Programming"}
    document: dict[str, Any] = new | {"singleVariant": True, "showCorrectAnswer": False}
    if path.exists():
        try:
            document = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: it is not a JSON object ({error}).") from None
    options = document.get("externalGradingOptions", {})
    if not (image := image or options.get("image")):
        raise InputError(
            "PrairieLearn grades in a Docker image, which you build from this export."
            " Give the name that it will have, as in --image yourname/fairdraw."
        )
    options |= {"image": image, "entrypoint": _ENTRYPOINT, "timeout": 60 * minutes}
    document |= {"gradingMethod": "External", "externalGradingOptions": options}
    return (json.dumps(document, indent=2) + "\n").encode()


def question_page(path: Path, assignment: Assignment) -> bytes:
    """`question.html`, with the statements between its two marks, and any edits around them."""
    around = path.read_bytes() if path.exists() else script("question.html")
    text = "\n\n".join(map(_statement, assignment.tasks)).replace("markdown>", "markdown#>")
    # The page is a Mustache template, and formulas have double braces of their own.
    block = "\n{{=<%fd fd%>=}}\n<markdown>\n" + text + "\n</markdown>\n<%fd={{ }}=fd%>\n"
    rewritten = _STATEMENTS.sub(
        lambda found: found[1] + block + found[2], around.decode(errors="surrogateescape")
    )
    return rewritten.encode(errors="surrogateescape")


def _statement(task: Task) -> str:
    brief = task.exercise.brief
    signature = f"{brief.id}({', '.join(brief.parameters)})"
    return f"### `{signature}` ({worth(task.points)})\n\n{brief.statement}"
