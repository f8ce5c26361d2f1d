"""An order as it travels to a worker: the assignment's own files, for it to compile there."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.packing import PINNED, files_of
from fairdraw.errors import InputError
from fairdraw.grading.judging import Order
from fairdraw.reports.files import write_atomically

MOST_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Shipment:
    #: By their paths from a folder that holds them all. The assignment file is the first.
    files: dict[str, bytes]
    #: Of each exercise with work left, by id.
    fingerprints: dict[str, str]
    versions: dict[str, str]
    seed: int
    trust_submissions: bool

    @classmethod
    def of(cls, order: Order) -> "Shipment":
        files = files_of(order.assignment)
        if sum(path.stat().st_size for path in files.values()) > MOST_BYTES:
            sheet = order.assignment.sources[0]
            raise InputError(f"{sheet}: its files are over 1 GB, too much to send to a cluster.")
        return cls(
            {name: path.read_bytes() for name, path in files.items()},
            {task.exercise.id: task.fingerprint for task in order.assignment.tasks},
            {name: version(name) for name in ("fairdraw", *PINNED)},
            order.seed,
            order.trust_submissions,
        )

    def unpack(self, home: Path) -> Order:
        """The order again, or an InputError if it would not give the same results here."""
        for name, wanted in self.versions.items():
            if version(name) != wanted:
                raise InputError(f"it has {name} {version(name)}. Install {wanted}, as here.")
        for name, content in self.files.items():
            write_atomically(home / name, content)
        assignment = read_assignment(home / next(iter(self.files)))
        tasks = [task for task in assignment.tasks if task.exercise.id in self.fingerprints]
        for task in tasks:
            if task.fingerprint != self.fingerprints[task.exercise.id]:
                raise InputError(
                    f"its code for {task.exercise.id} differs from this machine's. Install the same"
                    " fairdraw and packs of exercises on both."
                )
        return Order(replace(assignment, tasks=tasks), self.seed, self.trust_submissions)
