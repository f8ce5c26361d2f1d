"""Keeps a run's seed and each finished result on disk, so that the same command resumes it."""

import hashlib
import shutil
from importlib.metadata import version
from pathlib import Path

import msgspec

from fairdraw.checks.seeds import fresh_seed
from fairdraw.course.assignment import Assignment
from fairdraw.errors import InputError
from fairdraw.reports.files import write_atomically
from fairdraw.reports.jsonfile import from_json
from fairdraw.reports.records import SubmissionResult
from fairdraw.submissions.submission import digest


class Journal:
    def __init__(self, out: Path, assignment: Assignment, seed: int | None, confined: bool) -> None:
        self._folder = out / ".progress"
        # An earlier run's seed is used again, so that grading twice never rerolls a verdict.
        seeds = seed, self._unfinished_seed(), _finished_seed(out)
        self.seed = next((known for known in seeds if known is not None), fresh_seed())
        try:
            write_atomically(self._folder / "seed", str(self.seed))
        except OSError as error:
            raise InputError(
                f"{out}: results cannot be written there ({error.strerror})."
            ) from None

        self._run = hashlib.sha256(f"{version('fairdraw')} {self.seed} {confined}".encode())
        # An exercise file may import its neighbours.
        folders = {source.parent for source in assignment.sources if source.suffix == ".py"}
        neighbours = sorted(path for f in folders for path in f.glob("*.py") if path.is_file())
        for path in [*assignment.sources, *neighbours, *assignment.data_files.values()]:
            with path.open("rb") as file:
                self._run.update(hashlib.file_digest(file, "sha256").digest())

    def entry(self, id: str, submission: Path) -> Path:
        """Where this submission's result is kept. Whatever could change it changes the name."""
        key = self._run.copy()
        key.update(f"{id}\0{digest(submission)}".encode())
        return self._folder / key.hexdigest()

    def read(self, entry: Path) -> SubmissionResult | None:
        try:
            return msgspec.msgpack.decode(entry.read_bytes(), type=SubmissionResult)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def write(self, entry: Path, result: SubmissionResult) -> None:
        if not any(exercise.grader_fault for exercise in result.exercises):
            write_atomically(entry, msgspec.msgpack.encode(result))

    def close(self) -> None:
        """Call once the reports, which record the seed, are written."""
        shutil.rmtree(self._folder)

    def _unfinished_seed(self) -> int | None:
        try:
            return int((self._folder / "seed").read_text())
        except (OSError, ValueError):
            return None


def _finished_seed(out: Path) -> int | None:
    """The seed of the results in `out`. Files there that are not ours are not to be replaced."""
    results, advice = out / "results.json", "Move it away, or choose another --out."
    if results.exists():
        try:
            return from_json(results.read_bytes()).seed
        except ValueError as error:
            raise InputError(f"{results}: {str(error).removesuffix('.')}. {advice}") from None
    for name in "grades.csv", "index.html":
        if (out / name).exists():
            raise InputError(f"{out / name}: grading would overwrite this file. {advice}")
    return None
