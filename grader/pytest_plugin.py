"""The pytest plugin. Every pytest run loads it, so it imports nothing until a suite is met."""

from pathlib import Path
from typing import Any


class Suite:
    """Assigned to a name in a test file, it gives one test for each exercise.

    Paths are relative to that file. By default the work is its folder, and the assignment is the
    starter repository's, or else every exercise that the work defines.
    """

    def __init__(
        self,
        work: str | Path = ".",
        assignment: str | Path | None = None,
        *,
        seed: int | None = None,
    ) -> None:
        self.work, self.assignment, self.seed = work, assignment, seed


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--fairdraw-seed", type=int, metavar="N", help="repeat a fairdraw run")


def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> Any:
    if type(obj) is not Suite:
        return None
    from fairdraw.cli.pytest_items import Exercises

    return Exercises.from_parent(
        collector, name=name, work=obj.work, assignment=obj.assignment, seed=obj.seed
    )
