"""Runs a program's statements, and traces errors back to the student's own cell and line.

A top-level statement that calls a refused sampler is skipped, like one that raises. That costs an
answer nothing unless it needs what the statement would have made, and then the answer is refused.
"""

import __future__

import ast
import builtins
import os
import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import Any

from fairdraw.reports.records import Location
from fairdraw.sandbox.messages import Load, Running, Skipped
from fairdraw.sandbox.patches import on_undo, patch
from fairdraw.sandbox.protocol import Channel
from fairdraw.sandbox.worker.errors import absent_behind, describe, is_undefined
from fairdraw.sandbox.worker.guards import Guard, Refused
from fairdraw.sandbox.worker.progress import progress
from fairdraw.submissions.program import Snippet, package_of


class Loading:
    """Loads the main statements, and serves the student's other modules to `import`."""

    def __init__(self, job: Load, channel: Channel, guard: Guard) -> None:
        self._job = job
        self._channel = channel
        self._guard = guard
        #: The refusal for want of which each name was never set.
        self._refusals: dict[str, Refused] = {}
        self._statements: dict[str, Snippet] = {}

    def load(self, provided: Mapping[str, object]) -> ModuleType:
        sys.modules.update(dict.fromkeys(self._job.hidden))  # type: ignore[arg-type]
        for name in "submission", *self._job.hidden:
            on_undo(sys.modules.pop, name, None)
        sys.meta_path.insert(0, self)
        sys.path.append(str(Path.cwd()))  # The assignment's modules lie there.
        if self._job.packages is not None:
            _allow_only([*self._job.packages, *self._job.program.modules], self._statements)
        module = sys.modules["submission"] = ModuleType("submission")
        vars(module).update(provided)
        self._run(self._job.program.snippets[: self._job.program.script_start], module)
        return module

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        modules = self._job.program.modules
        is_package = any(other.startswith(f"{name}.") for other in modules)
        if is_package or name in modules:
            # `importlib.abc` has the base class that the type asks for, but is slow to import.
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind of module serves, and is forgotten with the job."""
        on_undo(sys.modules.pop, spec.name, None)

    def exec_module(self, module: ModuleType) -> None:
        self._run(self._job.program.modules.get(module.__name__, []), module)

    def locate(self, error: BaseException) -> Location | None:
        """The innermost line of the student's own code in the error's traceback."""
        for frame, line in reversed(list(walk_tb(error.__traceback__))):
            if statement := self._statements.get(frame.f_code.co_filename):
                return _location(statement, line)
        return None

    def reached(self, error: BaseException) -> str:
        return progress(error, self._statements)

    def refusal_behind(self, error: BaseException) -> Refused | None:
        """The refusal of a top-level statement, if the error is for want of what that sets."""
        if is_undefined(error):
            return self._refusals.get(getattr(error, "name", ""))
        return None

    def run_in_call(self, statement: Snippet, module: ModuleType, is_tolerant: bool) -> None:
        """Run a statement of a script. Its error is the call's, unless the script is tolerant."""
        location = _location(statement, 1)
        filename = f"<{location}>"
        self._statements.setdefault(filename, statement)
        try:
            _execute(ast.parse(statement.source, filename), filename, module)
        except (Exception, SystemExit) as error:
            if not is_tolerant:
                raise
            self._channel.send(Skipped(self.locate(error) or location, describe(error)))

    def _run(self, statements: list[Snippet], module: ModuleType) -> None:
        file = Path(f"{module.__name__}.py")
        # The assignment's modules lie in the working folder, with their data beside them.
        is_handed_out = bool(statements) and os.path.isfile(statements[0].file)  # noqa: PTH113
        if is_handed_out:
            file = Path(statements[0].file)
        if statements:
            module.__package__ = module.__package__ or package_of(statements[0].file)
        module.__file__ = str(file.absolute())
        outer = self._guard.armed, self._guard.refusal
        for statement in statements:
            if _location(statement, 1) not in self._job.skip:
                self._guard.armed, self._guard.refusal = not is_handed_out, None
                self._run_statement(statement, module)
        self._guard.armed, self._guard.refusal = outer

    def _run_statement(self, statement: Snippet, module: ModuleType) -> None:
        location = _location(statement, 1)
        filename = f"<{location}>"
        self._statements[filename] = statement
        tree = ast.Module([], [])
        try:
            tree = ast.parse(statement.source, filename)
            imports = any(isinstance(node, ast.Import | ast.ImportFrom) for node in tree.body)
            self._channel.send(Running(location, imports))
            _execute(tree, filename, module)
        except Refused as refusal:
            self._refusals |= dict.fromkeys(_names_set_by(tree), refusal)
            self._channel.send(Skipped(self.locate(refusal) or location, str(refusal), True))
        except BaseException as error:
            if earlier := self.refusal_behind(error):
                self._refusals |= dict.fromkeys(_names_set_by(tree), earlier)
            if absent := absent_behind(error):
                self._channel.send(absent)
            self._channel.send(Skipped(self.locate(error) or location, describe(error)))


def _names_set_by(tree: ast.Module) -> list[str]:
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _allow_only(modules: Iterable[str], own_files: Container[str]) -> None:
    """Make any other import in the student's `own_files` fail as that of an absent package does.

    Libraries import what they like. This teaches; it is no security boundary.
    """
    allowed = {name.partition(".")[0] for name in modules}
    original = builtins.__import__

    def checked(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        package, caller = name.partition(".")[0], sys._getframe(1)
        # Compiled code also imports through here, in its caller's name, with a list for `fromlist`.
        is_statement = not level and not isinstance(fromlist, list)
        if is_statement and package not in allowed and caller.f_code.co_filename in own_files:
            raise ModuleNotFoundError(f"the assignment does not allow {package}", name=package)
        return original(name, globals, locals, fromlist, level)

    patch(builtins, "__import__", checked)


def _execute(tree: ast.Module, filename: str, module: ModuleType) -> None:
    """Run a statement. A function whose defaults cannot be worked out must be given every value."""
    # Annotations are never evaluated, so a name that only they use need not exist.
    flags = __future__.annotations.compiler_flag
    try:
        exec(compile(tree, filename, "exec", flags, dont_inherit=True), vars(module))
    except (Exception, Refused):
        match tree.body:
            case [ast.FunctionDef(args=taken)] if taken.defaults:
                taken.defaults = []
                _execute(tree, filename, module)
        raise


def _location(statement: Snippet, line: int) -> Location:
    code = "".join(statement.source.split("\n")[line - 1 : line]).strip()[:200]
    return Location(statement.file, statement.cell, statement.line + line - 1, code)
