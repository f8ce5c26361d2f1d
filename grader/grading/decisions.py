"""The instructor's decisions about the record: to withdraw, to restore and to choose.

Each is one more event, after which the reports are brought up to date.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.tasks import Assignment
from fairdraw.errors import InputError, did_you_mean
from fairdraw.grading.journal import Journal, hand_in_of, locked, read_results
from fairdraw.grading.record import Choice, Event, History, Restoration, Withdrawal
from fairdraw.grading.run import Run, RunOptions, read_class_roster, teams_in
from fairdraw.reports.records import Person, Results
from fairdraw.reports.text import counted

#: Makes the event, from the record and the last results.
Decision = Callable[[Journal, Results], Event]


def decide(out: Path, decision: Decision | None, **settings: Any) -> Results:
    """Add a decision, if there is one, to the record in `out`, and grade again."""
    options = RunOptions(**settings)
    read_results(out)  # It names whatever is wrong with the folder.
    with locked(out, options.on_waiting):
        journal, earlier = open_report(out)
        if not journal.record.rosters:  # A journal of format 1 has only the roster's path.
            read_class_roster(journal, options)
        if decision:
            journal.record.events.append(decision(journal, earlier))
        run = Run(assignment_of(journal), journal, earlier, options)
        return run.finish(private=[out], is_guarded=False)


def open_report(out: Path, *, evidence: bool = False) -> tuple[Journal, Results]:
    results = read_results(out, evidence=evidence)
    journal = Journal(out, results)
    if not journal.record.attempts:
        raise InputError(f"{out}: no class was graded into this folder, or its journal is gone.")
    return journal, results


def assignment_of(journal: Journal) -> Assignment:
    path = journal.located(journal.record.assignment)
    if not path.is_file():
        raise InputError(f"{path}: the assignment is no longer there. Run `grade` with it first.")
    return read_assignment(path)


def withdrawal(what: str, journal: Journal, results: Results) -> Withdrawal:
    """Withdraw a student, a whole submission, or the last download that lay at a path."""
    if people := _people(what, results, journal.out):
        return Withdrawal(people=tuple(people))
    withdrawn = History(journal.record).withdrawn
    if numbers := [number for number in _downloads(what, journal) if number not in withdrawn]:
        return Withdrawal(download=numbers[-1])
    hint = did_you_mean(what, [each.id for each in results.submissions])
    raise InputError(f"{journal.out}: it counts no student or download called {what!r}.{hint}")


def restoration(what: str, journal: Journal, results: Results) -> Restoration:
    """Bring back a student or a download that was withdrawn or dropped."""
    record, history = journal.record, History(journal.record)
    account = record.names.get(what)
    people = [person for person in history.withdrawn_people.values() if _is_called(person, what)]
    if not people and account:  # It may be the name of a group.
        withdrawn = history.withdrawn_people.values()
        people = [person for person in withdrawn if record.names.get(person.id) == account]
    if people:
        return Restoration(people=tuple(people))

    aside = {record.attempt(n).upload.account for own in history.set_aside.values() for n in own}
    if account in aside:
        return Restoration(accounts=_with_partners(account, journal))
    absent = history.withdrawn | history.dropped
    if numbers := [number for number in _downloads(what, journal) if number in absent]:
        return Restoration(download=numbers[-1])
    raise InputError(
        f"{journal.out}: nothing called {what!r} is withdrawn."
        f" `fairdraw history {journal.out}` lists what is."
    )


def choice(who: str, numbers: Sequence[int], journal: Journal, results: Results) -> Choice:
    """Make these attempts of a submission count, and none of its others so far."""
    id = submission_of(who, results, journal.out)
    own = _attempts(id, journal)
    if strange := [number for number in numbers if number not in own]:
        known = ", ".join(map(str, own))
        raise InputError(f"{journal.out}: {id} has no attempt {strange[0]}, only {known}.")
    return Choice(tuple(numbers), tuple(number for number in own if number not in numbers))


def history_lines(out: Path, who: str | None) -> Iterator[str]:
    """The downloads and who is withdrawn, or the attempts of one submission."""
    journal, results = open_report(out)
    if who:
        if not journal.record.rosters:
            read_class_roster(journal, RunOptions(jobs=1))
        yield from map(journal.describe, _attempts(submission_of(who, results, out), journal))
        return
    history = History(journal.record)
    for number, download in journal.record.downloads.items():
        line = f"download-{number}: {journal.shown(download.place)}"
        line += f", {counted(len(download.attempts), 'upload')}"
        if number in history.withdrawn:
            line += " (withdrawn)"
        elif number in history.dropped:
            line += " (dropped)"
        yield line
    if history.withdrawn_people:
        yield f"Withdrawn: {', '.join(history.withdrawn_people)}."


def submission_of(who: str, results: Results, out: Path) -> str:
    """A submission by its id, or by the id, name or email of anyone who shares its grade."""
    ids = [each.id for each in results.submissions]
    if who in ids:
        return who
    found = []
    for submission in results.submissions:
        if any(_is_called(person, who) for person in hand_in_of(submission).people):
            found.append(submission.id)
    if len(found) > 1:
        raise InputError(f"{out}: {who!r} may mean {' or '.join(sorted(found))}.")
    if not found:
        raise InputError(f"{out}: it has no submission of {who!r}.{did_you_mean(who, ids)}")
    return found[0]


def _people(who: str, results: Results, out: Path) -> list[Person]:
    """All the people of the submission with this id, or else the one student who is so called."""
    everyone = list(results.absent)
    for submission in results.submissions:
        if submission.id == who:
            return hand_in_of(submission).people
        everyone += hand_in_of(submission).people
    found = [person for person in everyone if _is_called(person, who)]
    if len(found) > 1:
        raise InputError(f"{out}: {who!r} may mean {' or '.join(each.id for each in found)}.")
    return found


def _is_called(person: Person, who: str) -> bool:
    labels = filter(None, [person.id, person.name, person.email])
    return who.casefold() in map(str.casefold, labels)


def _downloads(what: str, journal: Journal) -> list[int]:
    """The numbers of the downloads that go by this path, or by a label such as `download-2`."""
    place = journal.relative(Path(what))
    downloads = journal.record.downloads.items()
    return [n for n, each in downloads if what == f"download-{n}" or each.place == place]


def _attempts(id: str, journal: Journal) -> list[int]:
    team = teams_in(journal, History(journal.record)).teams.get(id)
    if team is None:
        raise InputError(f"{journal.out}: its reports are out of date. Run `grade` first.")
    return [each.number for each in team.attempts]


def _with_partners(account: str, journal: Journal) -> tuple[str, ...]:
    """This account, and the others that sent work for the same student or group."""
    everything = History(journal.record)
    everything.set_aside.clear()
    for team in teams_in(journal, everything).teams.values():
        accounts = {each.upload.account for each in team.attempts}
        if account in accounts:
            return tuple(sorted(accounts))
    return (account,)
