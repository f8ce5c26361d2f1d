"""The folder `.journal` in `--out`: the record, a copy of every upload, and the verdicts.

record.json   the class's record
work/         each upload's files, and each combination of uploads, by digest
verdicts/     what the judges found for each of those. It can be made again
summaries/    what each file of an upload defines. It can be made again
sent/         the scores on each page when `feedback` last zipped it
rubrics.json  the items that `review` offers for each question
edits.jsonl   what `review` has changed in the sheets
lock          held by the run that is in progress
marks-lock    held by whoever is rewriting the marks and overrides
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from fairdraw.errors import InputError, require_file
from fairdraw.grading.migration import add_results, migrated, relative_to
from fairdraw.grading.record import FORMAT, Attempt, Record
from fairdraw.lms.downloads import refusal
from fairdraw.lms.uploads import LocatedUpload
from fairdraw.reports import jsonfile
from fairdraw.reports.files import move, write_atomically
from fairdraw.reports.records import HandIn, Person, Results, SubmissionResult
from fairdraw.reports.text import some_of
from fairdraw.submissions import copying
from fairdraw.submissions.copying import digests
from fairdraw.submissions.disk import with_long_paths
from fairdraw.submissions.files import list_files
from fairdraw.submissions.program import Unreadable

FOLDER = ".journal"
RESULTS = "results.json"
#: A run takes this lock only once it has judged, so that marking can go on meanwhile.
MARKS_LOCK = "marks-lock"

Cached = TypeVar("Cached")


class Journal:
    """Opening it writes nothing, and the record changes on disk only with `save`."""

    def __init__(self, out: Path, results: Results | None, assignment: Path | None = None) -> None:
        """`results` are the last run's, and `assignment` is where that file lies today."""
        self.out, self._folder = out, out / FOLDER
        self._work = with_long_paths(self._folder / "work")
        self.record = self._read(assignment, results)
        #: Where each upload of the present download lies, by its digest.
        self._present: dict[str, Path] = {}
        #: Whether the present download has brought an upload that was not in the record.
        self.has_news = False

    def relative(self, path: Path) -> str:
        """A path as the record stores it."""
        return relative_to(path, self.out)

    def located(self, stored: str) -> Path:
        """The path that the record means."""
        return (self.out.resolve() / stored).resolve()

    def shown(self, stored: str) -> str:
        """A stored path, as one would type it in the working folder."""
        return relative_to(self.located(stored), Path.cwd())

    def describe(self, number: int) -> str:
        """An attempt in one line: its number, sender, download, time and files."""
        attempt = self.record.attempt(number)
        download = next(d for d in self.record.downloads.values() if number in d.attempts)
        line = f"{number}: {attempt.upload.id} in {self.shown(download.place)}"
        if attempt.upload.time:
            line += f", at {attempt.upload.time}"
        with suppress(Unreadable):
            names = [file.name for file in list_files(self.path(attempt.files))]
            line += f" ({some_of(names)})"
        return line

    def receive(self, found: list[LocatedUpload], source: Path, *, drop_missing: bool) -> None:
        """Add a download to the record."""
        attempts = []
        for upload, path in found:
            whole, content = digests(path)
            # A file's name shows in its results, so it counts with the contents.
            files = _digest(f"{path.name}\0{whole}")
            attempts.append(Attempt(replace(upload, source=""), files, content))
            self._present[files] = path
        self.has_news = not set(attempts).issubset(self.record.attempts)
        self.record.add_download(self.relative(source), attempts, drop_missing=drop_missing)

    def save(self) -> None:
        """Write the record, after a copy of each new upload: a later download may lack it."""
        with _writing(self.out):
            for files, path in self._present.items():
                if not (home := self._work / files).exists():
                    _copy(path, home)
            self._write(self.record)

    def save_seed(self) -> None:
        """Keep the seed of a first run, so that its verdicts stand if it is interrupted."""
        if not any((self._folder / name).exists() for name in ("record.json", "memory.json")):
            with _writing(self.out):
                self._write(Record(seed=self.record.seed))

    def path(self, files: str) -> Path:
        """The file or folder with this digest."""
        home = self._work / files
        if path := self._present.get(files) or next(home.glob("*"), None):
            return path
        raise InputError(
            f"{home}: this copy of an earlier submission is gone. Grade the download that holds"
            " it, or pass --drop-missing."
        )

    def combine(self, sources: Mapping[str, tuple[str, str]]) -> str:
        """Put files of several uploads into one folder, and give its digest.

        Each file comes by its new name, with the digest of its upload and its name there.
        """
        combined = _digest(ascii(sorted(sources.items())))
        home = self._work / combined
        if home.exists():
            return combined
        with _writing(self.out), _drafted(home) as draft:
            uploads = {files for files, _ in sources.values()}
            listed = {(u, file.name): file for u in uploads for file in list_files(self.path(u))}
            for name, source in sources.items():
                item = copying.Item(("submission", *name.split("/")), listed[source].read())
                copying.write(item, draft)
        return combined

    def cached(self, kind: str, files: str, shape: type[Cached]) -> Cached | None:
        """What was worked out for these files before, if it can still be read."""
        try:
            return msgspec.msgpack.decode((self._folder / kind / files).read_bytes(), type=shape)
        except (OSError, msgspec.DecodeError):
            return None

    def cache(self, kind: str, files: str, value: object) -> None:
        # A NumPy scalar that strayed into one result must not cost a class its grades.
        encoded = msgspec.msgpack.encode(value, enc_hook=lambda scalar: scalar.item())
        with _writing(self.out):
            write_atomically(self._folder / kind / files, encoded)

    def _write(self, record: Record) -> None:
        # Unlike msgspec, `json` takes the stray bytes that a path may hold.
        write_atomically(self._folder / "record.json", json.dumps(msgspec.to_builtins(record)))

    def _read(self, assignment: Path | None, results: Results | None) -> Record:
        path, record = self._folder / "record.json", Record()
        try:
            if path.is_file():
                stored = json.loads(path.read_bytes())
                if isinstance(stored, dict) and stored.get("format", 0) > FORMAT:
                    raise InputError(f"{path}: a later fairdraw wrote it. Upgrade fairdraw.")
                record = msgspec.convert(stored, Record)
            elif (path := self._folder / "memory.json").is_file():
                record = migrated(path.read_bytes(), self.out, assignment)
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{path}: it is damaged ({error}). Delete it, and grade the whole class again."
            ) from None
        if results and not record.names:
            add_results(record, results)
        return record


def read_results(folder: Path, *, evidence: bool = False) -> Results:
    """The results that the last run wrote."""
    path = require_file(require_file(folder) / RESULTS)
    try:
        return jsonfile.read_results(path, evidence=evidence)
    except ValueError as error:
        raise InputError(f"{path}: {str(error).removesuffix('.')}.") from None


def hand_in_of(submission: SubmissionResult) -> HandIn:
    """Who handed it in. Results that do not say so name one student by their id."""
    return submission.hand_in or HandIn(people=[Person(id=submission.id)])


def counted_work(out: Path) -> dict[str, tuple[HandIn, Path]]:
    """Each submission of a report folder, with the files that were graded."""
    results = read_results(out)
    journal = Journal(out, results)
    reported = journal.record.reported
    return {
        each.id: (hand_in_of(each), journal.path(reported[each.id].files))
        for each in results.submissions
        if each.id in reported
    }


@contextmanager
def locked(out: Path, on_waiting: Callable[[], object], name: str = "lock") -> Iterator[None]:
    """Wait for whoever has this lock on the folder, and keep others waiting meanwhile.

    An open SQLite transaction is the lock. The system frees it however the process ends.
    """
    path = out / FOLDER / name
    created = [folder for folder in path.parents if not folder.exists()]
    has_waited = False
    while not (connection := _try_lock(path)):
        if not has_waited:
            on_waiting()
        has_waited = True
    with closing(connection):
        try:
            yield
        finally:
            # A first run that was refused leaves nothing behind.
            if created and list(path.parent.iterdir()) == [path]:
                with suppress(OSError):
                    path.unlink()
                    for folder in created:
                        folder.rmdir()


def _try_lock(path: Path) -> sqlite3.Connection | None:
    out = path.parents[1]
    with _writing(out):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    connection = None
    try:
        connection = sqlite3.connect(path, timeout=0.2, isolation_level=None)
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
        if path.exists():
            return connection
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise InputError(f"{out}: results cannot be written there ({error}).") from None
    if connection:
        connection.close()
    return None


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{out}: results cannot be written there ({error.strerror}).") from None


@contextmanager
def _drafted(home: Path) -> Iterator[Path]:
    """A folder that takes the name `home` only once it is complete."""
    draft = home.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    move(draft, home)


def _copy(path: Path, home: Path) -> None:
    with _drafted(home) as draft:
        try:
            for item in copying.items(path, path.name):
                copying.write(item, draft)
        except (Unreadable, PermissionError, FileNotFoundError) as error:
            shutil.rmtree(draft)
            draft.mkdir()
            refusal(draft / "copy", f"No copy could be kept: {error}")


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
