"""Stops a run that looks like a slip, before it changes anything, and says how to go on."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from fairdraw.assignment.tasks import Assignment
from fairdraw.errors import InputError
from fairdraw.grading.attempts import CountedWork
from fairdraw.grading.attribution import Attribution
from fairdraw.grading.journal import FOLDER, RESULTS, Journal, hand_in_of, read_results
from fairdraw.grading.marks import automatic
from fairdraw.grading.sheets import SubmissionIndex
from fairdraw.lms.folders import define_the_same
from fairdraw.lms.platforms.base import files_in
from fairdraw.lms.roster import Roster
from fairdraw.reports.records import Results, SubmissionResult
from fairdraw.reports.text import some_of

_MOVE_IT = "Move it away, or choose another --out."


def earlier_results(out: Path) -> Results | None:
    """The results in `out`, if any. Files there that are not ours are not to be replaced."""
    if (out / RESULTS).exists():
        try:
            return read_results(out)
        except InputError as error:
            raise InputError(f"{error} {_MOVE_IT}") from None
    for name in "grades.csv", "index.html":
        if (out / name).exists():
            raise InputError(f"{out / name}: grading would overwrite this file. {_MOVE_IT}")
    return None


def refuse_other_assignment(assignment: Assignment, earlier: Results, journal: Journal) -> None:
    """Stop if `out` holds another assignment's grades.

    An assignment may gain exercises or a new title, but not turn into another.
    """
    before, now = earlier.statements.keys(), assignment.exercises.keys()
    is_other = bool(before) and not before & now
    if assignment.title != earlier.title:
        last_file = journal.located(journal.record.assignment)
        is_other |= len(before & now) * 2 <= len(before)
        is_other |= last_file.is_file() and last_file not in map(Path.resolve, assignment.sources)
    if is_other:
        raise InputError(
            f"{journal.out}: it holds the grades of {earlier.title!r}, and this looks like another"
            " assignment. Choose another --out, or pass --force if it is the same."
        )


def refuse_to_forget(earlier: Results, index: SubmissionIndex, out: Path) -> None:
    """Stop if results would be lost, of which the journal is gone and this download has no copy."""
    if lost := [old.id for old in earlier.submissions if not index.today(old.id)]:
        raise InputError(
            f"{out}: the results of {lost[0]} would be lost, since this download lacks that work"
            f" and {FOLDER} is gone. Grade the whole class, or pass --drop-missing."
        )


def refuse_losses(
    earlier: Results,
    results: Results,
    before: Mapping[str, list[SubmissionResult]],
    out: Path,
    *,
    is_dropping: bool,
) -> None:
    """Stop if much of the class would lose points at once.

    The likely cause is a wrong download, roster or exercise.
    """
    kept = set()
    for new in results.submissions:
        kept |= {old.id for old in before[new.id] if not _loses(old, new)}
    had_points = [old.id for old in earlier.submissions if _has_points(old)]
    losers = [id for id in had_points if id not in kept]
    if _is_much(len(losers), len(had_points), least=5 if is_dropping else 2):
        raise InputError(
            f"{out}: {len(losers):,} of {len(had_points):,} submissions would lose points"
            f" ({some_of(losers)}), so nothing was changed. Check that the download and the"
            " exercises are the right ones, and pass --force if they are."
        )


def refuse_stray_code(
    unnamed: Collection[str],
    uploads: int,
    earning: Callable[[], Collection[str]],
    earlier: Results,
    out: Path,
) -> None:
    """Stop if most new uploads look like another assignment's.

    Their files would be added to everyone's, and make them late. Of so many new `uploads`, the
    `unnamed` have code that names no exercise. `earning` has them judged, and gives those that
    answer one all the same.
    """

    def is_much(count: int) -> bool:
        return count * 2 > uploads and _is_much(count, len(earlier.submissions), least=2)

    if not is_much(len(unnamed)) or not has_points(earlier):
        return
    strays = sorted(set(unnamed).difference(earning()))
    if is_much(len(strays)):
        raise InputError(
            f"{out}: in {len(strays):,} of {uploads:,} new uploads ({some_of(strays)}), this"
            " download adds code that answers none of the exercises, so nothing was changed. Check"
            " that it is this assignment's, and pass --force if it is."
        )


def has_points(results: Results) -> bool:
    return any(map(_has_points, results.submissions))


def refuse_false_newcomers(
    attribution: Attribution, works: Mapping[str, CountedWork], earlier: Results, journal: Journal
) -> None:
    """Stop if late work under a new name may not be a new student's.

    It may be one of a known student's files, or a folder of several students' work.
    """
    graded = {each.id for each in earlier.submissions}
    newcomers = []
    for id, team in attribution.teams.items():
        is_new = id not in graded and works[id].hand_in.download_id not in graded
        is_in_roster = journal.record.rosters and not team.has_strangers
        if is_new and not is_in_roster and team.attempts[0].upload.platform is None:
            newcomers.append(id)
    if not newcomers:
        return
    paths = {id: journal.path(work.files) for id, work in works.items()}
    known = [id for id in works if id in graded]
    names = set()  # What the known students call their files.
    for id in known:
        if paths[id].is_dir():
            names |= {file.stem for file in paths[id].iterdir()}
        elif attribution.teams[id].attempts[-1].upload.platform:
            names.add(paths[id].stem)
    has_folders = any(paths[id].is_dir() and not works[id].hand_in.platform for id in known)
    for id in newcomers:
        if paths[id].is_file() and id in names:
            raise InputError(
                f"{paths[id].name}: other students have a file of this name, so it is not taken for"
                " a student. Put it in a folder named after its student, or pass --force."
            )
        if paths[id].is_dir() and not has_folders and define_the_same(files_in(paths[id])):
            raise InputError(
                f"{id}: its files define the same functions, as several students' would. If they"
                " are several, call the folder `late`. If it is one student's, pass --force."
            )


def refuse_regrouping(earlier: Results, attribution: Attribution, roster: Roster) -> None:
    """Stop if someone's partners have changed since the last run.

    The roster may have been edited for the next assignment.
    """
    before: dict[str, set[str]] = {}
    now = {person.id: {person.id} for person in attribution.absent}
    for old in earlier.submissions:
        ids = {person.id for person in hand_in_of(old).people}
        before |= dict.fromkeys(ids, ids)
    for team in attribution.teams.values():
        if not team.attempts[-1].upload.lists_partners:  # Those choose anew with each attempt.
            ids = {person.id for person in team.people}
            now |= dict.fromkeys(ids, ids)
    known = now.keys() & {*before, *(person.id for person in earlier.absent)}
    for id in sorted(known & before.keys()):
        if before[id] & known != now[id] & known:
            raise InputError(
                f"{roster.path}: {id} was graded {_with_whom(id, before[id])}, and would now be"
                f" {_with_whom(id, now[id])}. Give the --roster that this assignment had, or pass"
                " --regroup if the new groups are right for it."
            )


def refuse_other_groups(
    works: Mapping[str, CountedWork], new: Collection[str], roster: Roster
) -> None:
    """Stop if the members of most groups handed in different work.

    The roster may list a project's teams, for a problem set that each did alone.
    """
    groups = [id for id, work in works.items() if len(work.hand_in.people) > 1]
    overruled = [works[id].overruled for id in groups if id in new]
    divided = sum(count > 0 for count in overruled)
    # Counted in submissions, since a "group" may be a tutorial of fifty.
    if roster.groups and sum(overruled) >= 3 and divided * 2 > len(groups):
        raise InputError(
            f"{roster.path}: in {divided} of {len(groups)} groups, members handed in different"
            " work. Pass --individual to grade each student alone, or --force if the groups are"
            " right."
        )


def _is_much(count: int, size: int, *, least: int) -> bool:
    """Whether so many are most of a small class, or a quarter of a larger one."""
    return (count >= least and count * 2 > size) or (count >= 5 and count * 4 >= size)


def _has_points(submission: SubmissionResult) -> bool:
    return any(automatic(result).score for result in submission.exercises)


def _loses(old: SubmissionResult, new: SubmissionResult) -> bool:
    """Whether it earns less on the exercises that both have a score for, at today's points."""
    now = {result.id: result for result in new.exercises}
    change = 0.0
    for then in map(automatic, old.exercises):
        result = now.get(then.id)
        if result and result.score is not None and then.score is not None and then.max_score:
            change += result.score - then.score / then.max_score * result.max_score
    return change < -1e-4


def _with_whom(id: str, team: set[str]) -> str:
    return f"with {' and '.join(sorted(team - {id}))}" if len(team) > 1 else "alone"
