"""What `grade` remembers in `--out`, so that the next run redoes only what has changed."""

import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fairdraw.errors import InputError
from fairdraw.grading.attribution import Attempt, as_first_handed_in
from fairdraw.lms.downloads import refusal
from fairdraw.lms.uploads import Found
from fairdraw.reports.files import write_atomically
from fairdraw.reports.records import Confinement, ExerciseResult
from fairdraw.submissions import copying
from fairdraw.submissions.digests import digests
from fairdraw.submissions.program import Unreadable

FOLDER = ".journal"


class Memory(msgspec.Struct, kw_only=True):
    """The last run's settings, and the work that it and the runs before it met."""

    seed: int | None = None
    assignment: str = ""
    roster: str | None = None
    individual: bool = False
    works: list[Attempt] = []
    #: The key of the work that counts, by the id under which it is reported.
    counted: dict[str, str] = {}
    #: The number of the run that first met each id with each content.
    met: dict[str, int] = {}
    #: The content of the work that each time in a Moodle worksheet belongs to.
    dated: dict[str, str] = {}


class Verdict(msgspec.Struct, frozen=True):
    """An exercise's result out of one point, and the confinement under which it was reached."""

    result: ExerciseResult
    confinement: Confinement | None


class Journal:
    """Opening it writes nothing."""

    def __init__(self, out: Path) -> None:
        self._folder = out / FOLDER
        self.memory = _recall(self._folder / "memory.json")
        #: Where each work of the present download lies, by key.
        self._present: dict[str, Path] = {}

    def receive(self, found: Mapping[str, Found], source: Path, *, drop_missing: bool) -> None:
        """Add a download to the work that is remembered."""
        place = str(source.resolve())
        memory = self.memory
        if drop_missing:
            memory.works, memory.met = [], {}
        run = 1 + max(memory.met.values(), default=0)
        remembered = defaultdict(list)
        for work in memory.works:
            remembered[work.id].append(work)
        new = {id: self._attempt(id, found[id], remembered[id], place, run) for id in found}
        self._present |= {work.key: found[id].path for id, work in new.items()}
        earlier = [
            replace(work, hand_in=replace(work.hand_in, kept=True))
            for id, works in remembered.items()
            for work in works
            if id not in new or (work.source != place and work.key != new[id].key)
        ]
        memory.works = [*new.values(), *earlier]

    def _attempt(
        self, id: str, found: Found, before: list[Attempt], place: str, run: int
    ) -> Attempt:
        """What was found at `place`, in the light of the attempts `before` it."""
        whole, content = digests(found.path)
        same = [old.hand_in for old in before if old.content == content]
        replaced = [old.hand_in for old in before if old.source == place and old.content != content]
        # What was met before is no news, unless it was put in the place of other work.
        if replaced or f"{id} {content}" not in self.memory.met:
            self.memory.met[f"{id} {content}"] = run
        counts = [each.attempts for each in (found.upload.hand_in(), *same)]
        counts += [old.attempts + 1 for old in replaced]
        return Attempt(
            id=id,
            hand_in=replace(as_first_handed_in(found.upload.hand_in(), same), attempts=max(counts)),
            # A file's name shows in its results, so it counts with the contents.
            key=hashlib.sha256(os.fsencode(f"{found.path.name}\0{whole}")).hexdigest()[:32],
            content=content,
            source=place,
            run=self.memory.met[f"{id} {content}"],
            serial=0 if found.upload.time else int(found.upload.order or 0),
        )

    def save(self) -> None:
        """Keep the memory, and a copy of each new work: a later download may lack it."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for key, path in self._present.items():
                if not (home := self._folder / "work" / key).exists():
                    _copy(path, home)
            text = json.dumps(msgspec.to_builtins(self.memory))
            write_atomically(self._folder / "memory.json", text)
        except OSError as error:
            raise InputError(
                f"{self._folder.parent}: results cannot be written there ({error.strerror})."
            ) from None

    def path(self, key: str) -> Path:
        home = self._folder / "work" / key
        if path := self._present.get(key) or next(home.glob("*"), None):
            return path
        raise InputError(
            f"{home}: this copy of an earlier submission is gone. Grade the download that holds"
            " it, or pass --drop-missing."
        )

    def read(self, key: str) -> dict[str, Verdict]:
        """A work's verdicts, each by the digest of what else decided it."""
        try:
            stored = (self._folder / "verdicts" / key).read_bytes()
            return msgspec.msgpack.decode(stored, type=dict[str, Verdict])
        except (OSError, msgspec.DecodeError):
            return {}

    def write(self, key: str, verdicts: dict[str, Verdict]) -> None:
        write_atomically(self._folder / "verdicts" / key, encoded(verdicts))

    def tidy(self) -> None:
        """Delete the copies and verdicts of work that is no longer remembered."""
        keys = {work.key for work in self.memory.works}
        for path in list(self._folder.glob("*/*")):
            if path.name not in keys:
                with suppress(OSError):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


def encoded(record: object) -> bytes:
    # A NumPy scalar that strayed into one record must not cost a class its results.
    return msgspec.msgpack.encode(record, enc_hook=lambda scalar: scalar.item())


def _recall(path: Path) -> Memory:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Memory)
    except (FileNotFoundError, NotADirectoryError):
        return Memory()
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path}: it is damaged ({error}). Delete it, and grade the whole class again."
        ) from None


def _copy(path: Path, home: Path) -> None:
    draft = home.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        for item in copying.items(path, path.name):
            copying.write(item, draft)
    except (Unreadable, PermissionError, FileNotFoundError) as error:
        shutil.rmtree(draft)
        draft.mkdir()
        refusal(draft / "copy", f"No copy could be kept: {error}")
    draft.rename(home)
