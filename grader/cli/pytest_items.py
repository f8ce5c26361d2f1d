"""A suite's exercises as pytest's items."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from fairdraw.assignment.file import ready_made
from fairdraw.errors import InputError
from fairdraw.judge.selfcheck import SelfCheck, assignment_for
from fairdraw.reports.text import explain, points, printable
from fairdraw.sandbox.sandbox import self_check_sandbox


class Exercises(pytest.Collector):
    def __init__(
        self, *, work: str | Path, assignment: str | Path | None, seed: int | None, **details: Any
    ) -> None:
        super().__init__(**details)
        self._work, self._assignment, self._seed = work, assignment, seed

    def collect(self) -> Iterator[pytest.Item]:
        folder = self.path.parent
        seed = self.config.getoption("fairdraw_seed")
        named = Path(self._assignment) if self._assignment else None
        if named and str(named) not in ready_made():
            named = folder / named
        if seed is None:
            seed = self._seed
        stack = ExitStack()
        self.config.add_cleanup(stack.close)
        sandbox = stack.enter_context(self_check_sandbox())
        try:
            assignment = assignment_for(folder / self._work, named)
            check = SelfCheck(folder / self._work, assignment, seed, sandbox)
            ids = check.exercises()
        except InputError as error:
            raise self.CollectError(printable(str(error))) from None
        for id in ids:
            yield _ExerciseItem.from_parent(self, name=id, check=check)


class _ExerciseItem(pytest.Item):
    def __init__(self, *, check: SelfCheck, **details: Any) -> None:
        super().__init__(**details)
        self._check = check

    def runtest(self) -> None:
        # A run that only skips would exit as a success.
        items = [item for item in self.session.items if isinstance(item, _ExerciseItem)]
        if self._is_left_for_grading() and not all(item._is_left_for_grading() for item in items):
            pytest.skip("checked only at grading")
        try:
            results = self._check.run([self.name])
        except InputError as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        [result] = results.submissions[0].exercises
        scores = ("score", result.score), ("max_score", result.max_score)
        self.user_properties += [(name, points(n)) for name, n in scores if n is not None]
        if result.outcome != "passed":
            repeat = f"Repeat this run with --fairdraw-seed {results.seed}."
            pytest.fail(f"{explain(result)}\n{repeat}", pytrace=False)
        for note in result.notes:  # pytest shows nothing else of a test that passes.
            self.warn(UserWarning(printable(note)))

    def _is_left_for_grading(self) -> bool:
        return self._check.is_left_for_grading(self.name)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
