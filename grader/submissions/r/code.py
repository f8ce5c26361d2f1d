"""All the R of a submission, and the program that each function needs of it."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from msgspec.structs import replace

from fairdraw.submissions import limits
from fairdraw.submissions.answers import Answer, Reading, Selection, Standing
from fairdraw.submissions.data import data_files
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.files import File
from fairdraw.submissions.program import Program, Statement, Unreadable
from fairdraw.submissions.r.names import MASKED, SOURCING
from fairdraw.submissions.r.pieces import Piece, pieces_of
from fairdraw.submissions.r.scripts import Script, is_function, meant_path
from fairdraw.submissions.r.slicing import Slice
from fairdraw.submissions.r.usage import Usage

_ELSEWHERE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]|\.\.[/\\]")

#: It serves self-checks from the console, and nobody need hand it in.
_STARTERS_OWN = "check.R"


class RCode:
    def __init__(
        self, files: list[File], unreadable: dict[str, Unreadable], allowance: limits.Allowance
    ) -> None:
        self._files = files
        self._unreadable = unreadable
        self._allowance = allowance
        self._pieces: dict[str, list[Piece]] = {}

    def add(self, cells: list[Cell]) -> set[str]:
        pieces = self._pieces[cells[0].file] = pieces_of(cells, self._allowance)
        return {_file_name(spelt) for piece in pieces for spelt in piece.sources}

    def names(self) -> set[str]:
        return set(self._spellings)

    def answers(self, function: str) -> Iterator[Answer]:
        """R's custom is dots between words, so `sample.normal` answers `sample_normal`."""
        for script, name in self._spellings.get(function, []):
            functions = script.functions(name)
            written = [piece for piece in functions if not piece.is_placeholder]
            piece = (written or functions or script.binders[name])[-1]
            standing = _standing(piece) if functions else Standing.DATA
            select = partial(self._select, script, name)
            yield Answer(script.path, piece, standing, piece.cell.file != script.path, select)

    @cached_property
    def _scripts(self) -> list[Script]:
        steps = limits.steps()
        return [Script(path, self._pieces, steps) for path in self._pieces]

    @cached_property
    def _spellings(self) -> dict[str, list[tuple[Script, str]]]:
        spellings: dict[str, list[tuple[Script, str]]] = defaultdict(list)
        for script in self._scripts:
            alike = defaultdict(list)
            for name in sorted(script.binders, key=lambda name: name.count(".")):
                alike[name.replace(".", "_")].append(name)
            for function, names in alike.items():
                spellings[function] += [(script, name) for name in _latest_first(script, names)]
        return dict(spellings)

    def _select(self, script: Script, function: str, reading: Reading) -> Selection:
        slices = self._slices(script, function, reading)
        kept = list(dict.fromkeys(piece for part in reversed(slices) for piece in part.pieces()))
        usage = Usage()
        for part in slices:
            usage.absorb(part.usage, set())
        absent = self._absent(script)
        files = data_files(self._files, usage.strings.values(), script.path)
        unbound = {name for part in slices for name in part.unbound}
        stubs = [
            Statement.at(kept[-1].location, f"{name} <- function(...) invisible()")
            for name in SOURCING
            if name in unbound
        ]
        notes = [
            f"Did not source {name}, which was not handed in."
            for name in absent
            if name != _STARTERS_OWN
        ]
        notes += [
            f"{name[:100]} is defined more than once. Used the one at {piece.location}."
            for name, piece in islice(slices[0].choices(), 3)
        ]
        program = Program(
            function,
            stubs + [_relocated(piece, files) for piece in kept],
            imports=sorted(usage.packages | {piece.package for piece in kept if piece.package}),
            files=files,
            notes=notes,
            language="r",
        )
        return Selection(program, [p for part in slices for p in part.script.pieces], set(kept))

    def _slices(self, script: Script, function: str, reading: Reading) -> list[Slice]:
        """The function's own, then one for each name that only a file it never sources defines."""
        steps = limits.steps()
        slices = [Slice(function, script, steps, literal=reading.literal)]
        asked = set(MASKED)
        for borrower in slices:  # The list grows as names are borrowed.
            for name in sorted(borrower.unbound.keys() - asked):
                asked.add(name)
                steps.spend(len(self._scripts), script.path)
                for lender in self._scripts:
                    offers = lender.functions if borrower.unbound[name] else lender.binders.get
                    if name not in borrower.script.binders and offers(name):
                        slices.append(Slice(name, lender, steps, literal=reading.literal))
                        break
        return slices

    def _absent(self, script: Script) -> list[str]:
        """The files that are sourced in vain. Raises if one is there, but could not be read."""
        absent = [spelt for spelt, path in script.sourced.items() if not path]
        for spelt in absent:
            if lost := meant_path(spelt, script.path, list(self._unreadable)):
                raise Unreadable(*self._unreadable[lost].args)
        return sorted({_file_name(spelt)[:100] for spelt in absent})[:3]


def _latest_first(script: Script, spellings: list[str]) -> list[str]:
    """The spelling of the last definition leads, unless one spelling is a helper of another."""
    if len(spellings) == 1:
        return spellings
    alike = set(spellings)
    found = [(piece, name) for name in spellings for piece in script.functions(name)]
    for piece, name in found:
        for usage in (piece.scope.now, piece.scope.later):
            if ({*usage.calls, *usage.reads} - {name}) & alike:
                return spellings
    found.sort(key=lambda pair: script.position[pair[0]])
    latest = [name for piece, name in found[-1:] if is_function(name, piece)]
    return list(dict.fromkeys(latest + spellings))


def _standing(piece: Piece) -> Standing:
    if piece.is_placeholder:
        return Standing.TEMPLATE
    if piece.fault:
        return Standing.BROKEN
    return Standing.DORMANT if piece.cell.dormant else Standing.WRITTEN


def _file_name(spelt: str) -> str:
    return posixpath.basename(spelt.replace("\\", "/"))


def _relocated(piece: Piece, files: dict[str, bytes]) -> Statement:
    """A piece in which paths on the student's computer lead to the files that were handed in."""
    statement = piece.statement()
    source = statement.source
    for spelling, value in (piece.scope.now.strings | piece.scope.later.strings).items():
        if _ELSEWHERE.match(value) and (path := meant_path(value, "", list(files))):
            source = source.replace(spelling, json.dumps(path, ensure_ascii=False))
    return replace(statement, source=source)
