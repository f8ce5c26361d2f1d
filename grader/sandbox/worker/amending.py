"""Puts edited statements in the place of a student's own, and counts the work of their loops."""

import __future__

import builtins
import math
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from fairdraw.reports.records import Location
from fairdraw.sandbox.worker.calling import Impatient
from fairdraw.submissions.program import Program, Snippet


class Amending:
    def __init__(self, program: Program, main: ModuleType) -> None:
        self._main, self._modules = main, program.modules
        self._work, self._most_work, self._reported = 0.0, math.inf, 0.0

    def amend(self, statements: list[Snippet], most_work: float) -> None:
        self._work, self._most_work, self._reported = 0.0, most_work, 0.0
        # `judge/lines/work.py` writes the ticks. An edit may use NumPy where the student has not.
        vars(builtins).update(_tick_=self._tick, _ticks_=self._ticks, np=np)
        for statement in statements:
            self._run(statement)

    def restart_generators(self, seed: int) -> None:
        """Those that the student's top-level code has made."""
        for value in vars(self._main).values():
            if type(value) is np.random.Generator:
                value.bit_generator.state = type(value.bit_generator)(seed).state

    def new_work(self) -> float:
        """The work that has been counted since this was last asked."""
        work, self._reported = self._work - self._reported, self._work
        return work

    def _run(self, statement: Snippet) -> None:
        loaded = {name: sys.modules[name] for name in self._modules if name in sys.modules}
        home = self._main
        for name, module in loaded.items():
            if any(each.file == statement.file for each in self._modules[name]):
                home = module
        # The name under which it was loaded, by which an error is traced to its line.
        filename = f"<{Location(statement.file, statement.cell, statement.line)}>"
        flags = __future__.annotations.compiler_flag
        defined: dict[str, Any] = {}
        code = compile(statement.source, filename, "exec", flags, dont_inherit=True)
        exec(code, vars(home), defined)
        for name, value in defined.items():
            old = vars(home).get(name)
            # A function may have other names, as after `from module import function`.
            for module in [self._main, *loaded.values()]:
                if isinstance(old, FunctionType | type):
                    names = vars(module)
                    names.update({alias: value for alias in names if names[alias] is old})
            vars(home)[name] = value

    def _tick(self, weight: float) -> bool:
        self._work += weight
        if self._work > self._most_work:
            raise Impatient
        return True

    def _ticks(self, weight: float, values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            self._work += weight
            if self._work > self._most_work:
                raise Impatient
            yield value
