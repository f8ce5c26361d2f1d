"""The options and arguments that several commands take."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Ids = Annotated[
    list[str] | None,
    Option("--exercise", "-e", metavar="ID", help="Only this exercise. May be repeated."),
]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, max=256, metavar="N", help="Jobs at once. Default: one a core."),
]
Seed = Annotated[
    int | None, Option(min=0, max=2**63 - 1, metavar="N", help="Replay the run with this seed.")
]
Trust = Annotated[
    bool, Option("--trust-submissions", help="Grade even where code cannot be confined.")
]
Report = Annotated[Path, Argument(help="The folder that grade wrote.")]
Student = Annotated[str, Argument(help="A submission's id, or a student's id, name or email.")]


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
