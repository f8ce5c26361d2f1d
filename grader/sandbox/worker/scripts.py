"""Runs a script afresh for each call, with the call's arguments as the document's inputs."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from fairdraw.sandbox.runner import fresh
from fairdraw.sandbox.worker.loading import Loading
from fairdraw.submissions.program import Program, Snippet


class Script:
    def __init__(self, program: Program, loading: Loading, module: ModuleType) -> None:
        self._statements = program.snippets[program.script_start :]
        self._is_tolerant = program.is_tolerant
        self._loading, self._module = loading, module
        self._at_start = dict(vars(module))

    def followed_by(self, binding: Callable[..., Any]) -> Callable[..., Any]:
        """A function that runs the script, and then reads the answer with the binding."""

        def run(**arguments: Any) -> Any:
            names = vars(self._module)
            names.clear()
            for name, value in self._at_start.items():
                is_data = isinstance(value, list | dict | np.ndarray) and name[:2] != "__"
                names[name] = value.copy() if is_data or hasattr(type(value), "iloc") else value
            names["_given_"] = lambda name: fresh({name: arguments[name]})[name]
            for statement in self._statements:
                self._loading.run_in_call(statement, self._module, self._is_tolerant)
            return binding(**arguments)

        return run

    def amend(self, edited: Snippet) -> bool:
        """Put an edited statement in the place of the script's own, if it has one there."""
        place = edited.file, edited.cell, edited.line
        for number, statement in enumerate(self._statements):
            if (statement.file, statement.cell, statement.line) == place:
                self._statements[number] = edited
                return True
        return False
