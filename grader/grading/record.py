"""The class's record: every upload, download and decision, and which uploads stand.

Attempts and events are only ever appended. Taking something back is one more event, so nothing is
destroyed, and `History` works out afresh what counts by reading the events in order.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from fairdraw.lms.roster import Student
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import Mark, Person, SubmissionResult

FORMAT = 2


class Attempt(Struct, frozen=True):
    """An upload with its files. The record numbers attempts from 1."""

    upload: Upload
    #: A digest of the files and their names, under which the journal keeps them.
    files: str
    #: A digest of the contents alone, since a platform names the same upload in several ways.
    content: str

    @property
    def version(self) -> tuple[str, str]:
        """A key that is equal for attempts in which one sender handed in the same thing."""
        return self.upload.account, self.content


class Download(Struct, frozen=True, tag="download"):
    """A folder or zip that was graded. Downloads are numbered from 1."""

    #: Where it lay, relative to the report folder.
    place: str
    attempts: tuple[int, ...]


class Drop(Struct, frozen=True, tag="drop"):
    """`--drop-missing`: all downloads so far are set aside, but this one."""

    keeping: int


class Withdrawal(Struct, frozen=True, tag="withdrawal"):
    download: int | None = None
    people: tuple[Person, ...] = ()


class Restoration(Struct, frozen=True, tag="restoration"):
    download: int | None = None
    people: tuple[Person, ...] = ()
    #: The senders whose work comes back, if it was set aside.
    accounts: tuple[str, ...] = ()


class Choice(Struct, frozen=True, tag="choice"):
    """The instructor's word on which of a submission's attempts count."""

    chosen: tuple[int, ...]
    passed_over: tuple[int, ...]
    #: Whether it takes back all earlier choices among these attempts, and makes none itself.
    is_undoing: bool = False


Event = Download | Drop | Withdrawal | Restoration | Choice


class Decided(Struct, omit_defaults=True):
    """What the instructor has typed about one submission. Each score has its own maximum."""

    marks: dict[str, Mark] = {}
    comment: str = ""
    #: By exercise. The comment is the reason.
    overrides: dict[str, Mark] = {}
    #: By exercise. An empty call means that there is no answer.
    calls: dict[str, str] = {}
    #: By exercise: the mistake for which an override was given to a whole cluster.
    mistakes: dict[str, str] = {}

    @classmethod
    def shown_in(cls, submission: SubmissionResult) -> "Decided":
        """The marks, comment and overrides that a result has."""
        overrides = {}
        for each in submission.exercises:
            if each.override:
                overrides[each.id] = Mark(
                    item=each.id,
                    score=each.score,
                    max_score=each.max_score,
                    comment=each.override.reason,
                )
        return cls({mark.item: mark for mark in submission.marks}, submission.comment, overrides)

    @property
    def is_marked(self) -> bool:
        marks = self.marks.values()
        is_any_marked = any(m.score is not None or m.comment or m.rubric for m in marks)
        return is_any_marked or bool(self.comment)


class Reported(Struct, frozen=True):
    """A submission as the last run reported it."""

    #: The accounts of its senders. What is decided about it hangs on the first.
    accounts: tuple[str, ...]
    files: str
    #: Whether its attempts conflict.
    is_waiting: bool = False
    #: By exercise: the earlier files that hold its answer, since these have none.
    earlier: dict[str, str] = {}


class Record(Struct, kw_only=True):
    """All that `grade` remembers. Every path is relative to the report folder."""

    format: int = FORMAT
    attempts: list[Attempt] = []
    events: list[Event] = []
    #: Each version of the roster, the oldest first.
    rosters: list[list[Student]] = []

    # The last run's settings.
    seed: int | None = None
    assignment: str = ""
    roster: str | None = None
    individual: bool = False
    download: int | None = None
    #: By exercise.
    points: dict[str, float] = {}

    #: Whether it holds a decision that the reports do not show yet.
    is_ahead: bool = False
    #: By id.
    reported: dict[str, Reported] = {}
    #: The account behind each id or email that a submission has ever gone by.
    names: dict[str, str] = {}
    #: By account.
    decided: dict[str, Decided] = {}
    #: By account: the scores that a page had before they first moved.
    first_scores: dict[str, dict[str, float | None]] = {}
    #: By account and time: the content that a time in the roster was first seen with.
    dated: dict[str, dict[str, str]] = {}

    @property
    def downloads(self) -> dict[int, Download]:
        return dict(enumerate((e for e in self.events if isinstance(e, Download)), 1))

    def attempt(self, number: int) -> Attempt:
        return self.attempts[number - 1]

    def add_download(self, place: str, attempts: list[Attempt], *, drop_missing: bool) -> None:
        """Record a download, unless it is the one that lay in this place last time."""
        numbers = {attempt: number for number, attempt in enumerate(self.attempts, 1)}
        for attempt in attempts:
            if attempt not in numbers:
                self.attempts.append(attempt)
                numbers[attempt] = len(self.attempts)
        download = Download(place, tuple(sorted({numbers[attempt] for attempt in attempts})))

        downloads, history = self.downloads, History(self)
        last = max((n for n, each in downloads.items() if each.place == place), default=None)
        if last is None or downloads[last] != download or last in history.dropped:
            self.events.append(download)
            last = len(downloads) + 1
        self.download = last
        if drop_missing and downloads.keys() - {last} and self.events[-1] != Drop(last):
            self.events.append(Drop(keeping=last))


class ReceivedAttempt(NamedTuple):
    """An attempt that has not been taken back."""

    number: int
    attempt: Attempt
    #: The download that brought it as news, and the last download that held it.
    met: int
    seen: int
    #: Where the download that brought it as news lay.
    place: str
    #: Whether it was news more than once, as its sender went back to it.
    is_return: bool

    @property
    def upload(self) -> Upload:
        return self.attempt.upload


@dataclass
class History:
    """What a record's events come to."""

    record: Record
    withdrawn_people: dict[str, Person] = field(default_factory=dict)
    withdrawn: set[int] = field(default_factory=set)
    dropped: set[int] = field(default_factory=set)
    #: The attempts that are set aside, by download: dropped, or found to be misfiled.
    set_aside: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    #: For each account whose file was renamed, the account that the file has now.
    renamed: dict[str, str] = field(default_factory=dict)
    choices: list[Choice] = field(default_factory=list)

    def __post_init__(self) -> None:
        for event in self.record.events:
            if isinstance(event, Withdrawal) and event.download:
                self.withdrawn.add(event.download)
            elif isinstance(event, Restoration) and event.download:
                self.withdrawn.discard(event.download)

        self._downloads: dict[int, Download] = {}
        for event in self.record.events:
            match event:
                case Download():
                    self._receive(event)
                case Drop():
                    self._drop(event.keeping)
                case Withdrawal():
                    self.withdrawn_people |= {person.id: person for person in event.people}
                case Restoration():
                    self._restore(event)
                case Choice():
                    self.choices.append(event)

    def standing(self) -> list[ReceivedAttempt]:
        """The attempts that count, each with the download that brought it as news.

        Work that was met before is no news, so grading an old download undoes nothing. It is news
        again if it takes the place of other work, or if its platform shows that it was put back.
        """
        met: dict[tuple[str, str], int] = {}
        seen: dict[int, int] = {}
        newest: dict[str, int] = {}
        by_place: dict[str, list[Attempt]] = {}
        earlier: set[tuple[int, ...]] = set()
        returns: set[tuple[str, str]] = set()
        for number, download in self._downloads.items():
            if number in self.withdrawn:
                continue
            numbers = [n for n in download.attempts if n not in self.set_aside[number]]
            attempts = [self.record.attempt(n) for n in numbers]
            before = by_place.get(download.place, [])
            accounts_before = {attempt.upload.account for attempt in before}
            versions_before = {attempt.version for attempt in before}

            news, put_back = set(), set()
            for attempt in attempts:
                version, account = attempt.version, attempt.upload.account
                if version in versions_before:
                    continue
                if version not in met or account in accounts_before:
                    news.add(version)
                elif attempt.upload.is_whole and met[version] < newest[account]:
                    put_back.add(version)
            # Several students do not all go back to one earlier day: that is a copied download.
            if len(put_back) == 1 or download.attempts not in earlier:
                news |= put_back

            returns |= news & met.keys()
            for version in news:
                met[version] = newest[version[0]] = number
            seen |= dict.fromkeys(numbers, number)
            by_place[download.place] = attempts
            earlier.add(download.attempts)

        standing = []
        for number, last in seen.items():
            attempt = self.record.attempt(number)
            first, is_return = met[attempt.version], attempt.version in returns
            place = self._downloads[first].place
            standing.append(ReceivedAttempt(number, attempt, first, last, place, is_return))
        return standing

    def _receive(self, download: Download) -> None:
        number = len(self._downloads) + 1
        last_here = None
        for earlier_number, earlier in self._downloads.items():
            if earlier.place == download.place and earlier_number not in self.withdrawn:
                last_here = earlier
        if last_here and number not in self.withdrawn:
            self._follow_renaming(last_here, download)
        self._downloads[number] = download

    def _follow_renaming(self, before: Download, after: Download) -> None:
        """Set aside each file that has since taken another student's name in the same place.

        It had been misfiled.
        """
        old = {self.record.attempt(n).version for n in before.attempts}
        new = {self.record.attempt(n).version for n in after.attempts}
        arrived = {content: account for account, content in sorted(new - old)}
        misfiled = {version for version in old - new if version[1] in arrived}
        if not misfiled:
            return
        for number, download in self._downloads.items():
            for n in download.attempts:
                attempt = self.record.attempt(n)
                if attempt.version in misfiled and not attempt.upload.has_account:
                    self.set_aside[number].add(n)
                    self.renamed[attempt.upload.account] = arrived[attempt.content]

    def _drop(self, keeping: int) -> None:
        if keeping in self.withdrawn:  # It was the wrong download, and so it drops nobody.
            return
        for number, download in self._downloads.items():
            if number != keeping:
                self.dropped.add(number)
                self.set_aside[number].update(download.attempts)

    def _restore(self, event: Restoration) -> None:
        for person in event.people:
            self.withdrawn_people.pop(person.id, None)
        if event.download in self.dropped:
            self.dropped.remove(event.download)
            self.set_aside[event.download].clear()
        for numbers in self.set_aside.values():
            numbers -= {n for n in numbers if self._account(n) in event.accounts}

    def _account(self, number: int) -> str:
        return self.record.attempt(number).upload.account
