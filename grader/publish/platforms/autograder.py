"""What an export tells its autograder, in `autograder.json`, and what each platform allows."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from fairdraw.reports.records import Results

Platform = Literal["gradescope", "prairielearn", "classroom50"]

SETTINGS = "autograder.json"


class Host(NamedTuple):
    """A platform's name and limits."""

    name: str
    #: The limits for one submission, unless the instructor has set others there.
    minutes: int
    memory_mb: int
    most_minutes: int
    #: The part of the time that is kept for starting up and for handing in the results.
    spare_seconds: int


HOSTS: dict[Platform, Host] = {
    "gradescope": Host("Gradescope", 10, 768, most_minutes=40, spare_seconds=40),
    "prairielearn": Host("PrairieLearn", 5, 2048, most_minutes=10, spare_seconds=20),
    # Each of its runs sets up a machine and installs the libraries.
    "classroom50": Host("Classroom 50", 15, 7000, most_minutes=15, spare_seconds=240),
}


class Autograder(Struct, frozen=True, kw_only=True):
    platform: Platform
    #: The assignment file or the release, relative to these settings.
    assignment: str
    #: None in a public export, where each run draws its own.
    seed: int | None
    #: The wall-clock time for all the exercises, and the most memory for a student's code.
    seconds: float
    memory_mb: int
    trust_submissions: bool
    #: The results before anything is graded, which can be written even if nothing else loads.
    blank: Results

    @classmethod
    def read(cls, folder: Path) -> "Autograder":
        return msgspec.json.decode((folder / SETTINGS).read_bytes(), type=cls)

    def encoded(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"
