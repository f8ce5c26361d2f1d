"""Puts edited statements in the place of a student's own, and counts the work of their loops."""

import __future__

import builtins
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from msgspec.structs import replace

from fairdraw.reports.records import Location
from fairdraw.sandbox.messages import LARGEST_TRIED, Amend, Tried, Try
from fairdraw.sandbox.patches import patch
from fairdraw.sandbox.protocol import Payload
from fairdraw.sandbox.worker.calling import Impatient
from fairdraw.sandbox.worker.imitation import spare_own_files
from fairdraw.sandbox.worker.randomness import Seeding
from fairdraw.sandbox.worker.scripts import Script
from fairdraw.submissions.program import Program, Snippet

#: That of a call to a function which the judge evaluates.
CALLBACK_WORK = 100.0


class Work:
    """The count of the ticks that `judge/lines/ticks.py` writes into a student's loops."""

    def __init__(self) -> None:
        self.begin(math.inf)

    def begin(self, most: float) -> None:
        self._done, self._most, self._reported = 0.0, most, 0.0

    @property
    def is_over(self) -> bool:
        return self._done > self._most

    def since(self) -> float:
        """What has been counted since this was last asked."""
        work, self._reported = self._done - self._reported, self._done
        return work

    def tick(self, weight: float) -> bool:
        self._done += weight
        if self._done > self._most:
            raise Impatient
        return True

    def ticks(self, weight: float, values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            self.tick(weight)
            yield value


class Amending:
    def __init__(
        self,
        program: Program,
        main: ModuleType,
        script: Script | None,
        seeding: Seeding,
        work: Work,
    ) -> None:
        self._main, self._modules = main, program.modules
        self._script, self._seeding, self._work = script, seeding, work

    def amend(self, request: Amend) -> None:
        spare_own_files()  # An edit may write to one file in the place of another.
        # An edit may use NumPy where the student has not.
        names = {"_tick_": self._work.tick, "_ticks_": self._work.ticks, "_draft_": 0, "np": np}
        for name in names.keys() - vars(builtins).keys():
            patch(builtins, name, names[name])
        self._begin(request.most_work, request.seed)
        for statement in request.statements:
            self._run(statement)

    def tried(
        self, request: Try, sources: Payload, call: Callable[[], tuple[Any, list[str]]]
    ) -> Iterator[tuple[Tried, Payload]]:
        """What a call makes of each draft. It gives its result, and the arguments it overwrote."""
        start, edited = 0, request.statements[0]
        for number, (place, size) in enumerate(zip(request.places, request.sizes, strict=True)):
            if size:
                source = sources.data[start : start + size].decode()
                start, edited = start + size, replace(request.statements[place], source=source)
            vars(builtins)["_draft_"] = number
            self._begin(request.most_work[number], request.seed)
            yield self._tried(edited, call)
            if request.places[number + 1 : number + 2] != [place]:
                self._run(request.statements[place])

    def _tried(
        self, edited: Snippet, call: Callable[[], tuple[Any, list[str]]]
    ) -> tuple[Tried, Payload]:
        payload = Payload()
        try:
            self._run(edited)
            result, overwritten = call()
            value = payload.pack(result, lambda other: other)
        except SyntaxError:
            return Tried("unparsable"), Payload()
        except BaseException:
            return Tried("stopped", work=self._work.since()), Payload()
        if len(payload.data) > LARGEST_TRIED:
            return Tried("stopped", work=self._work.since() + len(payload.data) / 100), Payload()
        return Tried("returned", value, overwritten, self._work.since()), payload

    def _begin(self, most_work: float, seed: int | None) -> None:
        self._work.begin(most_work)
        if seed is None:
            return
        self._seeding.restart(seed)
        for value in vars(self._main).values():
            if type(value) is np.random.Generator:  # The student's top-level code has made it.
                value.bit_generator.state = type(value.bit_generator)(seed).state

    def _run(self, statement: Snippet) -> None:
        if self._script and self._script.amend(statement):
            return
        loaded = {name: sys.modules[name] for name in self._modules if name in sys.modules}
        home = self._main
        for name, module in loaded.items():
            if any(each.file == statement.file for each in self._modules[name]):
                home = module
        defined: dict[str, Any] = {}
        exec(_compiled(statement), vars(home), defined)
        for name, value in defined.items():
            old = vars(home).get(name)
            # A function may have other names, as after `from module import function`.
            for module in [self._main, *loaded.values()]:
                if isinstance(old, FunctionType | type):
                    names = vars(module)
                    names.update({alias: value for alias in names if names[alias] is old})
            vars(home)[name] = value


@lru_cache
def _compiled(statement: Snippet) -> CodeType:
    # The name under which it was loaded, by which an error is traced to its line.
    filename = f"<{Location(statement.file, statement.cell, statement.line)}>"
    flags = __future__.annotations.compiler_flag
    code: CodeType = compile(statement.source, filename, "exec", flags, dont_inherit=True)
    return code
