"""Runs a notebook cell by cell, as Jupyter would, and Otter's and nbgrader's tests among them."""

import ast
import builtins
import hashlib
import inspect
import io
import linecache
import re
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import Any, NoReturn

from fairdraw.sandbox.messages import MOST_FRAMES, Absent, Load, Loaded, Ran, RunCell
from fairdraw.sandbox.patches import when_imported
from fairdraw.sandbox.protocol import Channel
from fairdraw.sandbox.worker.calling import Impatient, Patience
from fairdraw.sandbox.worker.errors import absent_behind, describe
from fairdraw.sandbox.worker.imitation import imitate_confinement
from fairdraw.sandbox.worker.libraries import adapt_libraries, seed_libraries
from fairdraw.sandbox.worker.randomness import Seeding

_LONGEST_OUTPUT = 1000
#: NumPy 2 shows `np.True_` and `np.float64(0.5)`, where tests were written for `True` and `0.5`.
_NUMPY_SCALAR = re.compile(r"np\.(?:(True|False)_|(?:float|u?int|str_)\d*\(([^()]*)\))")


def serve_cells(job: Load, channel: Channel) -> NoReturn:
    Seeding(job.seed)
    seed_libraries(job.seed, stage=0)
    adapt_libraries()
    imitate_confinement()
    sys.modules.update(dict.fromkeys(job.hidden))  # type: ignore[arg-type]
    sys.path.insert(0, str(Path.cwd()))
    main = sys.modules["__main__"] = ModuleType("__main__")
    _imitate_jupyter()
    cells, inputs = Cells(vars(main)), [""]
    vars(main)["In"] = inputs
    channel.send(Loaded())
    while True:
        cell, _ = channel.receive_from_judge()
        assert isinstance(cell, RunCell)
        if cell.style in ("cell", "graded cell"):
            vars(main)["_i"] = inputs[-1]
            inputs.append(cell.source)
        ran = cells.run(cell)
        close_figures()
        if cells.absent:
            channel.send(cells.absent)
        channel.send(ran)


def comparable(output: str) -> str:
    """What a doctest printed, or should have, in a short form that is equal if those are."""
    text = _NUMPY_SCALAR.sub(lambda found: found[1] or found[2], output).rstrip("\n")
    encoded = text.encode(errors="replace")
    if len(text) <= _LONGEST_OUTPUT:
        return encoded.decode()
    return f"{encoded.decode()[:_LONGEST_OUTPUT]}… ({hashlib.sha256(encoded).hexdigest()[:16]})"


class Cells:
    """Runs cells among one notebook's global names."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._patience = Patience()
        #: Each cell's number, by the file name that its code has.
        self._numbers: dict[str, int] = {}
        # A logger may hold on to these from one cell to the next.
        self._stdout, self._stderr = io.StringIO(), io.StringIO()
        #: What the latest cell's error says that this machine lacks.
        self.absent: Absent | None = None

    def run(self, cell: RunCell) -> Ran:
        for stream in self._stdout, self._stderr:
            stream.seek(0)
            stream.truncate()
        self.absent = None
        try:
            with (
                redirect_stdout(self._stdout),
                redirect_stderr(self._stderr),
                self._patience.lasting(cell.seconds),
            ):
                exec(cell.preamble, self._names)
                return self._run(cell)
        except BaseException as error:
            self.absent = absent_behind(error)
            name = "" if isinstance(error, Impatient) else type(error).__name__[:100]
            return Ran(describe(error), name, self._trace(error), is_slow=not name)

    def _run(self, cell: RunCell) -> Ran:
        file = f"<cell {cell.number}>"
        self._numbers[file] = cell.number
        # Some tests read the source of a student's function.
        linecache.cache[file] = len(cell.source), None, cell.source.splitlines(keepends=True), file
        statements = ast.parse(cell.source, file).body
        if cell.style == "doctest":
            return self._run_doctest(statements, file)
        if cell.style == "function":
            return self._run_function(statements[0], file)
        value = self._run_cell(statements, file)
        if cell.style != "graded cell":
            return Ran()
        is_shown = value is not None and not cell.source.rstrip().endswith(";")
        shown = comparable(repr(value)) if is_shown else ""
        return Ran(output=shown, warning=comparable(self._stderr.getvalue()))

    def _run_cell(self, statements: list[ast.stmt], file: str) -> Any:
        """Returns the value of its last statement, if that is an expression."""
        last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
        exec(compile(ast.Module(statements, []), file, "exec"), self._names)
        if not isinstance(last, ast.Expr):
            return None
        value = eval(compile(ast.Expression(last.value), file, "eval"), self._names)
        if value is not None:
            self._names["_"] = value
        return value

    def _run_doctest(self, statements: list[ast.stmt], file: str) -> Ran:
        """Run statements as at Python's prompt, among a copy of the names."""
        names, hook = dict(self._names), sys.displayhook
        sys.displayhook = sys.__displayhook__
        try:
            for statement in statements:
                exec(compile(ast.Interactive([statement]), file, "single"), names)
        finally:
            sys.displayhook = hook
        return Ran(output=comparable(self._stdout.getvalue()))

    def _run_function(self, definition: ast.stmt, file: str) -> Ran:
        """Run a test that is a function.

        Its parameters name the globals that it is given, and `env` is all of them.
        """
        assert isinstance(definition, ast.FunctionDef)
        own: dict[str, Any] = {}
        exec(compile(ast.Module([definition], []), file, "exec"), own)
        test, given = own[definition.name], {**self._names, "env": self._names}
        test(**{name: given.get(name) for name in inspect.signature(test).parameters})
        return Ran()

    def _trace(self, error: BaseException) -> list[tuple[int, int]]:
        frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            frames.append((error.filename or "", error.lineno or 1))
        trace = [(self._numbers[file], line) for file, line in frames if file in self._numbers]
        return trace[:1] + trace[1:][1 - MOST_FRAMES :]


class _Idle(ModuleType):
    """Stands for what checks or exports a student's work. Any use of it does nothing."""

    def __getattr__(self, name: str) -> "_Idle":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> "_Idle":
        return self


def _imitate_jupyter() -> None:
    sys.modules["otter"] = idle = _Idle("otter")
    vars(sys.modules["fairdraw"])["check"] = idle
    vars(builtins).update(display=lambda *shown, **options: None, get_ipython=idle)
    # nbgrader fails a test that warns, and only this worker's plots would give this warning.
    warnings.filterwarnings("ignore", ".* is non-interactive, and thus cannot be shown")
    when_imported("matplotlib.pyplot", _close_on_show)


def _close_on_show(pyplot: Any) -> None:
    pyplot.show = lambda *args, **kwargs: close_figures()


def close_figures() -> None:
    """Have the next plot start a new figure, as it does in Jupyter after each cell."""
    if helpers := sys.modules.get("matplotlib._pylab_helpers"):
        helpers.Gcf.destroy_all()
