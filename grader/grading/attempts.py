"""Puts a team's attempts together into the work that counts.

Attempts are laid over one another, the earliest first. A later attempt replaces the files that it
has done again, under whatever name, and adds to the rest. A file has been done again if the new
attempt defines all the exercises that it answered or, where it names no exercise, most of its
functions. Two files are rivals if they answer an exercise differently and neither can replace the
other, because each has answers of its own or because nothing says which is later. The score then
waits for the instructor's choice.

Only the judge can tell what a file answers, since an answer may have any name. So the work as it
was before code was replaced is kept at hand, for an exercise that turns out to have no answer now.

The work dates from the first attempt after which it held the same answers as it does now.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.grading.attribution import Team, is_known_later
from fairdraw.grading.journal import Journal
from fairdraw.grading.record import Choice, ReceivedAttempt
from fairdraw.grading.summaries import FileSummary, summarise
from fairdraw.reports.records import HandIn
from fairdraw.submissions.documents import extension


class CountedWork(NamedTuple):
    """What counts for one team."""

    #: The digest under which the journal keeps its files.
    files: str
    hand_in: HandIn
    #: Those of its senders, the latest sender's first.
    accounts: tuple[str, ...]
    #: The attempts between which the instructor must choose.
    rivals: tuple[int, ...] = ()
    #: How many partners' different answers it replaces or rivals.
    overruled: int = 0
    #: The files as they were each time before code was replaced, the latest first.
    earlier: tuple[str, ...] = ()


class _HeldFile(NamedTuple):
    """A file of the work, with the attempt that it comes from and its name there."""

    source: ReceivedAttempt
    name: str
    summary: FileSummary
    rival: ReceivedAttempt | None = None


class _Stage(NamedTuple):
    """The work as it was after one attempt."""

    attempt: ReceivedAttempt
    held: dict[str, _HeldFile]


class _Fate(Enum):
    """What a new attempt does to an earlier file."""

    KEPT = auto()
    REPLACED = auto()
    RIVALLED = auto()


@dataclass
class Combiner:
    """Works out which files count for a team, from all its attempts."""

    journal: Journal
    exercises: Collection[str]
    choices: Sequence[Choice] = ()
    #: Whether anything is marked by hand, so that comments and prose are part of the answers.
    words_count: bool = False

    def work_of(self, team: Team) -> CountedWork:
        attempts, chosen = self._not_passed_over(team.attempts)
        last = attempts[-1]
        hand_ins = {each.number: self._dated(each, team) for each in attempts}
        senders = [each.upload.account for each in (*reversed(attempts), *team.attempts)]
        accounts = tuple(dict.fromkeys([*senders, *team.former_accounts]))
        if len({each.attempt.content for each in attempts}) == 1:
            hand_in = self._hand_in(team, last, [[each] for each in hand_ins.values()])
            return CountedWork(last.attempt.files, hand_in, accounts)

        held: dict[str, _HeldFile] = {}
        stages, overruled = [], set()
        for attempt in attempts:
            if attempt is not last and not self._summaries(attempt):
                continue
            before, held = held, self._laid_over(held, attempt)
            overruled |= self._overruled(before, held, attempt)
            stages.append(_Stage(attempt, held))
        alike = [stage for stage in stages if self._digests(stage.held) == self._digests(held)]
        earlier = []
        for stage, following in pairwise(stages[: stages.index(alike[0]) + 1]):
            if self._may_have_lost_answers(stage, following, team):
                earlier.append(self._files(stage))
        return CountedWork(
            self._files(stages[-1]),
            self._hand_in(team, last, [[hand_ins[n] for n in _sources(each)] for each in alike]),
            accounts,
            _rivals(held, chosen),
            len(overruled),
            tuple(reversed(earlier)),
        )

    def names_no_exercise(self, attempt: ReceivedAttempt) -> bool:
        """Whether it defines functions, and nothing under the name of an exercise."""
        files = self._summaries(attempt).values()
        return any(file.functions for file in files) and not self._answers(files)

    def _not_passed_over(
        self, attempts: list[ReceivedAttempt]
    ) -> tuple[list[ReceivedAttempt], Collection[int]]:
        """The attempts that the instructor's latest choice leaves, and those that it names."""
        choice = standing_choice(self.choices, {each.number for each in attempts})
        if choice is None:
            return attempts, ()
        rejected = {self.journal.record.attempt(n).version for n in choice.passed_over}
        left = []
        for each in attempts:
            if each.number in choice.chosen or each.attempt.version not in rejected:
                left.append(each)
        return left, choice.chosen

    def _laid_over(
        self, held: dict[str, _HeldFile], attempt: ReceivedAttempt
    ) -> dict[str, _HeldFile]:
        """The files of the work once this attempt is laid over those `held` so far."""
        files = self._summaries(attempt)
        new = {name: _HeldFile(attempt, name, summary) for name, summary in files.items()}
        if not files:  # It cannot be read, and the earlier work must not pass for it.
            return {}
        fates = {name: self._fate(name, file, attempt, files) for name, file in held.items()}
        own = _sent_before(held, attempt)
        # An upload that should be whole, and yet redoes no code, was meant to add to the last.
        is_redone = any(fates[n] is not _Fate.KEPT and self._defined(own[n].summary) for n in own)
        if _starts_afresh(own, attempt, files) or (attempt.upload.is_whole and is_redone):
            held = {name: file for name, file in held.items() if name not in own}

        replaced = [name for name in held if fates[name] is _Fate.REPLACED]
        if len(new) == 1 and len(replaced) == 1 and len(held) > 1:
            # A lone new version takes the old name, by which the other files import it.
            [(name, file)] = new.items()
            if extension(name) == extension(replaced[0]):
                new = {replaced[0]: file}
        for name, file in held.items():
            if fates[name] is _Fate.RIVALLED:
                file = file._replace(rival=attempt)
            if fates[name] is not _Fate.REPLACED:
                new[_free_name(name, new)] = file
        return new

    def _fate(
        self, name: str, old: _HeldFile, new: ReceivedAttempt, files: Mapping[str, FileSummary]
    ) -> _Fate:
        """What a new attempt, with these files, does to one earlier file."""
        is_later = is_known_later(new, old.source)
        is_resent = is_later and (name in files or old.name in files)
        if any(file.text == old.summary.text for file in files.values()):
            return _Fate.REPLACED
        if is_resent and new.upload.account == old.source.upload.account:
            return _Fate.REPLACED
        is_same_code = any(file.code == old.summary.code for file in files.values())

        if answers := self._answers([old.summary]):
            new_answers = self._answers(files.values())
            redone = answers.keys() & new_answers.keys()
            do_agree = all(answers[id] == new_answers[id] for id in redone)
            if redone != answers.keys():
                return _Fate.KEPT if do_agree else _Fate.RIVALLED
            is_extended = do_agree and len(new_answers) > len(answers)
            if is_later or is_same_code or is_extended:
                return _Fate.REPLACED
            return _Fate.RIVALLED

        functions = old.summary.functions.keys()
        new_functions = {function for file in files.values() for function in file.functions}
        if len(functions & new_functions) * 2 > len(functions):
            return _Fate.REPLACED if is_later or is_same_code else _Fate.RIVALLED
        return _Fate.REPLACED if is_resent and not functions else _Fate.KEPT

    def _defined(self, file: FileSummary) -> set[str]:
        """The functions that a file defines, and its variables that answer an exercise."""
        return {*file.functions, *self._answers([file])}

    def _may_have_lost_answers(self, before: _Stage, after: _Stage, team: Team) -> bool:
        """Whether code is gone, other than by the word of its author or of the instructor."""
        new, files = after.attempt, self._summaries(after.attempt)
        own = _sent_before(before.held, new)
        if not files or _starts_afresh(own, new, files):
            return False
        standing = {file.summary.code for file in after.held.values()}
        for name, file in before.held.items():
            if name in own and not new.upload.has_account and file.source.place == new.place:
                continue  # The instructor has taken it out of that folder: it may be another's.
            # A file that is named after its sender has that name whatever it holds.
            has_own_name = PurePosixPath(file.name).stem != new.upload.id
            resent = files.get(file.name) if name in own and has_own_name else None
            is_revised = resent and self._defined(resent) & self._defined(file.summary)
            is_gone = self._defined(file.summary) and file.summary.code not in standing
            if is_gone and (len(team.people) > 1 or not is_revised):
                return True
        return False

    def _answers(self, files: Iterable[FileSummary]) -> dict[str, str]:
        """The definitions that have the name of an exercise."""
        answers: dict[str, str] = {}
        for file in files:
            defined = file.variables | file.functions
            answers |= {name: defined[name] for name in defined if name in self.exercises}
        return answers

    def _overruled(
        self, before: dict[str, _HeldFile], after: dict[str, _HeldFile], attempt: ReceivedAttempt
    ) -> set[str]:
        """The partners whose own code this attempt has replaced or rivalled."""
        standing = {file.summary.code for file in after.values() if not file.rival}
        senders = set()
        for file in before.values():
            if file.summary.functions and file.summary.code not in standing:
                senders.add(file.source.upload.account)
        return senders - {attempt.upload.account}

    def _digests(self, held: dict[str, _HeldFile]) -> set[str]:
        """What must be equal for two stages of the work to hold the same answers."""
        summaries = [file.summary for file in held.values()]
        return {file.text if self.words_count else file.code for file in summaries}

    def _files(self, stage: _Stage) -> str:
        """The digest under which the journal keeps a stage's files."""
        last, held = stage
        if all(file.source == last for file in held.values()):
            return last.attempt.files
        sources = {name: (file.source.attempt.files, file.name) for name, file in held.items()}
        return self.journal.combine(sources)

    def _summaries(self, attempt: ReceivedAttempt) -> dict[str, FileSummary]:
        files = attempt.attempt.files
        summaries = self.journal.cached("summaries", files, dict[str, FileSummary])
        if summaries is None:
            summaries = summarise(self.journal.path(files))
            self.journal.cache("summaries", files, summaries)
        return summaries

    def _dated(self, attempt: ReceivedAttempt, team: Team) -> HandIn:
        """The attempt with its time. One from the roster dates only the work that it came with."""
        hand_in = team.hand_ins[attempt.number]
        if attempt.upload.time:
            return hand_in
        account, content = attempt.attempt.version
        dated = self.journal.record.dated
        own = [each for each in team.attempts if each.upload.account == account]
        if hand_in.time and attempt == own[-1]:
            dated.setdefault(account, {}).setdefault(hand_in.time, content)
        times = [time for time, each in dated.get(account, {}).items() if each == content]
        return replace(hand_in, time=_pick(min, times))

    def _hand_in(self, team: Team, last: ReceivedAttempt, alike: list[list[HandIn]]) -> HandIn:
        """The last attempt's hand-in, dated by the stages at which the answers were as now.

        A stage is as late as the last of the attempts that make it up.
        """
        platform = alike[0][0].platform
        times, is_late = [], True
        for stage in alike:
            times.append(_pick(max, [each.time for each in stage]))
            # A copy that came by another way cannot say that the work was on time.
            is_on_platform = any(each.platform == platform for each in stage)
            if is_on_platform and not any(each.late for each in stage):
                is_late = False
        by_account = {each.upload.account: team.hand_ins[each.number] for each in team.attempts}
        contents = {each.attempt.content for each in team.attempts}
        return replace(
            team.hand_ins[last.number],
            people=team.people,
            time=_pick(min, times) if times[0] else None,
            late=is_late,
            feedback_names=[name for each in by_account.values() for name in each.feedback_names],
            attempts=max(len(contents), *(each.upload.attempts for each in team.attempts)),
        )


def standing_choice(choices: Sequence[Choice], attempts: set[int]) -> Choice | None:
    """The instructor's latest choice among a team's attempts, unless it was taken back."""
    for choice in reversed(choices):
        if attempts.issuperset(choice.chosen):
            return None if choice.is_undoing else choice
    return None


def _sent_before(held: dict[str, _HeldFile], new: ReceivedAttempt) -> dict[str, _HeldFile]:
    """The files of the same sender, or of partners whom the platform treats as one."""
    own = {}
    for name, file in held.items():
        old = file.source.upload
        are_partners = old.lists_partners and new.upload.lists_partners
        if old.account == new.upload.account or are_partners:
            own[name] = file
    return own


def _starts_afresh(
    own: dict[str, _HeldFile], new: ReceivedAttempt, files: Mapping[str, FileSummary]
) -> bool:
    """Whether what an attempt lacks of its sender's earlier files was surely meant to go.

    So it is with a return to earlier work, a clone, and a folder that the instructor has edited.
    """
    upload, sources = new.upload, [file.source for file in own.values()]
    if upload.has_account:
        is_reactivated = any(upload.is_reactivated_after(old.upload) for old in sources)
        return upload.is_whole and (new.is_return or is_reactivated)
    is_same_place = all(old.place == new.place for old in sources)
    return upload.is_whole or (is_same_place and any(file.name in files for file in own.values()))


def _sources(stage: _Stage) -> set[int]:
    """The numbers of the attempts that make up a stage."""
    return {stage.attempt.number, *(file.source.number for file in stage.held.values())}


def _rivals(held: dict[str, _HeldFile], chosen: Collection[int]) -> tuple[int, ...]:
    """The attempts whose files conflict, and between which the instructor has not chosen."""
    present = {file.source.number for file in held.values()}
    rivals = set()
    for file in held.values():
        if file.rival and file.rival.number in present:
            pair = {file.source.number, file.rival.number}
            if not pair.issubset(chosen):
                rivals |= pair
    return tuple(sorted(rivals))


def _free_name(name: str, taken: Collection[str]) -> str:
    """A name that no other file has, even on a disk that ignores letter case."""
    path = PurePosixPath(name)
    while str(path).casefold() in map(str.casefold, taken):
        path = path.with_name(f"earlier_{path.name}")
    return str(path)


def _pick(which: Callable[..., str], times: Iterable[str | None]) -> str | None:
    """The earliest or the latest of those times that are known."""
    known = [time for time in times if time]
    return which(known, key=lambda time: datetime.fromisoformat(time).timestamp(), default=None)
