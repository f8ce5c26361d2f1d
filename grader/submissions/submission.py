"""One student's work: what it defines, and the program that each function needs."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from fairdraw.errors import did_you_mean
from fairdraw.submissions import limits
from fairdraw.submissions.answers import Answer, Code, Reading, Standing, ranked
from fairdraw.submissions.documents import Cell, cells_of, code_files, is_lone_text
from fairdraw.submissions.files import File, list_files, neighbours
from fairdraw.submissions.languages import language_of
from fairdraw.submissions.notes import notes_on
from fairdraw.submissions.program import Language, Missing, Program, Unparsable, Unreadable
from fairdraw.submissions.python import PythonCode
from fairdraw.submissions.text import spelt_out


class Submission:
    """The code of a submission, parsed once for all its exercises."""

    def __init__(self, name: str, files: list[File], modules: Mapping[str, str]) -> None:
        """`read_submission` makes one, and reads its files into it."""
        self._name = name
        self._files = files
        self._modules = modules
        self._allowance = limits.Allowance()
        self._code: dict[Language, Code] = {}
        #: Every cell of code, in either language, file by file.
        self.cells: list[Cell] = []
        #: Why each file that may hold code could not be read.
        self.unreadable: dict[str, Unreadable] = {}

    @cached_property
    def functions(self) -> set[str]:
        """The top-level names that may be functions, templates and unparsable ones among them."""
        return {
            name
            for code in self._code.values()
            for name in code.names()
            if any(a.standing not in (Standing.IMPORTED, Standing.DATA) for a in code.answers(name))
        }

    def program(self, function: str) -> Program:
        """What one function most likely needs. Raises `Missing`, `Unparsable` or `Unreadable`."""
        if isinstance(first := next(self.programs(function)), Unparsable):
            raise first
        return first

    def programs(self, function: str) -> Iterator[Program | Unparsable]:
        """What it needs on each reading that makes a difference, the likeliest first."""
        readings = [Reading(), Reading(literal=True)]
        if self._modules:
            readings += [reading._replace(restored=True) for reading in readings]
        seen = []
        for reading in readings:
            try:
                program = self._program(function, reading)
            except Unparsable as fault:
                yield fault
                continue
            if (code := (program.statements, program.modules)) not in seen:
                seen.append(code)
                yield program

    def _program(self, function: str, reading: Reading) -> Program:
        try:
            offers = [answer for code in self._code.values() for answer in code.answers(function)]
            found = ranked(offers, [file.name for file in self._files])
            self._require_answer(function, found)
            selection = found[0].select(reading)
        except RecursionError:
            raise Unreadable(f"{self._name}: its imports are nested too deeply.") from None
        notes = [*notes_on(function, found, selection, list(self.unreadable.values()))]
        if reading.literal:
            notes.insert(0, "Each name has its last value, as after a run from top to bottom.")
        return replace(selection.program, notes=[spelt_out(note) for note in notes])

    def read(self, file: File, *, must_define: bool = False) -> set[str]:
        """Add a file's code, and give the names of the files that it asks for."""
        try:
            cells = cells_of(file, self._allowance)
            if must_define and file.size and not any(language_of([cell.text]) for cell in cells):
                return set()
            wanted = set()
            for language in dict.fromkeys(cell.language for cell in cells):
                wanted |= self._code_in(language).add([c for c in cells if c.language == language])
        except Unreadable as refusal:
            self.unreadable[file.name] = refusal
            return set()
        self.cells += cells
        return wanted

    def _code_in(self, language: Language) -> Code:
        if language not in self._code:
            shared = self._files, self.unreadable, self._allowance
            if language == "r":
                from fairdraw.submissions.r.code import RCode

                self._code[language] = RCode(*shared)
            else:
                self._code[language] = PythonCode(*shared, self._modules)
        return self._code[language]

    def _require_answer(self, function: str, found: list[Answer]) -> None:
        if found and found[0].standing < Standing.IMPORTED:
            return
        for refusal in self.unreadable.values():
            raise Unreadable(*refusal.args)
        if found and found[0].standing < Standing.TEMPLATE:
            return
        if found:
            raise Missing(f"{function} is still the template, at {found[0].part.location}.")
        near = [name for name in self.functions if _is_near(name, function)]
        raise Missing(f"{self._name} does not define {function}.{did_you_mean(function, near)}")


def _is_near(name: str, function: str) -> bool:
    """Near enough to be the same function, where other exercises' names share a first word."""
    name, function = name.lower(), function.lower()
    if 3 < len(name) < 100 and (name in function or function in name):
        return True
    return bool(get_close_matches(function, [name], cutoff=0.8))


def read_submission(
    path: Path,
    *,
    own: bool = False,
    given: Sequence[File] = (),
    modules: Mapping[str, str] | None = None,
) -> Submission:
    """Read a file, folder or zip. Raises `Unreadable` if none of its code can be read.

    One's `own` file may use the code and data beside it. In a class, those are classmates'.
    The instructor's `given` scripts are there for any submission that asks for them, and
    their Python `modules`, by file name, can stand in for the submission's copies.
    """
    name = spelt_out(path.name or path.absolute().name)
    files = list_files(path)
    is_one_file = [file.name for file in files] == [name]
    submission = Submission(name, files, modules or {})
    wanted = set()
    for file in code_files(files):
        wanted |= submission.read(file, must_define=is_lone_text(files))
    if not submission.cells:
        for reason in submission.unreadable.values():
            raise reason
        raise _no_code(name, files, is_one_file=is_one_file)
    unread = neighbours(path) if own and is_one_file else []
    held = {file.name.rpartition("/")[2] for file in (*files, *unread)}
    unread += [file for file in given if not _is_among(file.name, held)]
    files += unread
    while asked := [file for file in unread if _is_among(file.name, wanted)]:
        unread = [file for file in unread if file not in asked]
        wanted = set().union(*map(submission.read, asked))
    return submission


def _no_code(name: str, files: list[File], *, is_one_file: bool) -> Unreadable:
    nothing = f"{name}: it holds no Python or R code"
    if is_one_file:
        return Unreadable(f"{nothing}. Hand in a script or a notebook.")
    held = ", ".join(file.name for file in files[:3]) + (" and others" if files[3:] else "")
    return Unreadable(f"{nothing}, only {held}." if held else f"{nothing}.")


def _is_among(name: str, names: set[str]) -> bool:
    """Letter case is ignored, as on the computers of most students."""
    return name.rpartition("/")[2].lower() in {other.lower() for other in names}
