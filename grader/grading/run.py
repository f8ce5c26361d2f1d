"""Grades a class."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from msgspec import structs

from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.seeds import fresh_seed
from fairdraw.errors import InputError
from fairdraw.grading import guards
from fairdraw.grading.attribution import Attribution, attribute, without_stale_times
from fairdraw.grading.earlier import moves, read_earlier
from fairdraw.grading.journal import Journal, Memory, Verdict
from fairdraw.grading.judging import Job, Judges, Order, local_judges, verdict_keys
from fairdraw.grading.marks import with_marks
from fairdraw.judge.judge import total
from fairdraw.judge.pool import Progress
from fairdraw.lms.downloads import latest_uploads, read_download
from fairdraw.lms.roster import Roster
from fairdraw.lms.roster_file import read_roster
from fairdraw.reports.folder import write_reports
from fairdraw.reports.records import Confinement, Results


def grade_class(
    assignment: Assignment,
    submissions: Path,
    out: Path,
    *,
    jobs: int,
    seed: int | None = None,
    roster: Path | None = None,
    individual: bool = False,
    regroup: bool = False,
    drop_missing: bool = False,
    redo: bool = False,
    scheduler: str | None = None,
    trust_submissions: bool = False,
    progress: Progress = lambda done, total: None,
) -> Results:
    """Grade a download, with what earlier ones left in `out`, and write the reports there."""
    if out.resolve() == submissions.resolve():
        raise InputError(f"{out}: --out must not be the folder of submissions itself.")
    if assignment.at_grading is not None:
        raise InputError("a release has only the public checks: grade with your assignment file.")
    earlier, journal = read_earlier(out), Journal(out)
    memory = journal.memory
    # An earlier run's seed is used again, so that grading twice never rerolls a verdict.
    seeds = seed, memory.seed, earlier.seed if earlier else None
    seed = memory.seed = next((known for known in seeds if known is not None), fresh_seed())
    memory.assignment = str(assignment.sources[0].absolute()) if assignment.sources else ""
    students = _roster(memory, roster, individual)
    ours = [out, *assignment.sources, *assignment.data_files.values()]

    with read_download(submissions, [*ours, *([students.path] if students else [])]) as found:
        has_forgotten = not memory.works
        journal.receive(latest_uploads(found), submissions, drop_missing=drop_missing)
        attribution = without_stale_times(attribute(memory.works, students), memory.dated)
        if earlier and has_forgotten and not drop_missing:
            guards.refuse_to_lose(earlier, attribution, out)
        if students and earlier and not (regroup or individual):
            guards.refuse_regrouping(earlier, attribution, students)
        if students and not memory.individual:
            guards.refuse_unlisted_groups(attribution, students)
        memory.counted = {id: work.key for id, work in attribution.works.items()}
        judges = _judges(scheduler, jobs, private=[submissions, out])
        order, keys = Order(assignment, seed, trust_submissions), verdict_keys(assignment, seed)
        _bring_up_to_date(journal, order, keys, judges, redo, progress)
        results = _results(journal, order, keys, attribution)
        paths = {id: journal.path(key) for id, key in memory.counted.items()}
        results = with_marks(results, assignment, paths, out)

    results = structs.replace(results, moved=moves(earlier, results.submissions))
    write_reports(results, out)
    journal.tidy()
    return results


def _roster(memory: Memory, given: Path | None, individual: bool) -> Roster | None:
    """The last run's roster serves until another is given, or the ids would change under it."""
    if given:
        memory.roster, memory.individual = str(given.absolute()), False
    memory.individual |= individual
    if memory.roster is None:
        return None
    path = given or Path(memory.roster)
    if not given and not path.exists():
        raise InputError(f"{path}: the last run's roster is no longer there. Pass --roster.")
    return read_roster(path).without_groups() if memory.individual else read_roster(path)


def _judges(scheduler: str | None, count: int, private: list[Path]) -> Judges:
    if scheduler is None:
        return partial(local_judges, count=count, private=private)
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install fairdraw with its extra, fairdraw[dask].")
    from fairdraw.grading.cluster.dispatch import cluster_judges

    return partial(cluster_judges, address=scheduler)


def _bring_up_to_date(
    journal: Journal, order: Order, keys: list[str], judges: Judges, redo: bool, progress: Progress
) -> None:
    """Judge each exercise of each work for which the journal has no verdict that still stands."""
    tasks = dict(zip(keys, order.assignment.tasks, strict=True))
    works = dict.fromkeys(journal.memory.counted.values())
    left = []
    for work in works:
        known = {} if redo else journal.read(work)
        if due := [key for key in keys if not _stands(known.get(key), order.trust_submissions)]:
            left.append((work, due))
    if not left:
        journal.save()
        return

    jobs = [Job(journal.path(work), [tasks[key] for key in due]) for work, due in left]
    needed = {key for _, due in left for key in due}
    narrowed = replace(order.assignment, tasks=[tasks[key] for key in keys if key in needed])
    with judges(order._replace(assignment=narrowed)) as judging:
        journal.save()
        done = len(works) - len(left)
        progress(done, len(works))
        with closing(judging(jobs)) as finished:
            for count, (number, verdicts) in enumerate(finished, done + 1):
                work, due = left[number]
                known = journal.read(work) | dict(zip(due, verdicts, strict=True))
                journal.write(work, {key: known[key] for key in keys})
                progress(count, len(works))


def _stands(verdict: Verdict | None, trust_submissions: bool) -> bool:
    if verdict is None or verdict.result.grader_fault:
        return False
    return trust_submissions or verdict.confinement is None or verdict.confinement.holds


def _results(journal: Journal, order: Order, keys: list[str], attribution: Attribution) -> Results:
    assignment = order.assignment
    submissions = []
    confinements: dict[bool, Confinement] = {}
    for id, work in attribution.works.items():
        known = journal.read(work.key)
        verdicts = [known[key] for key in keys]
        confinements |= {v.confinement.holds: v.confinement for v in verdicts if v.confinement}
        result = total(id, assignment.tasks, [verdict.result for verdict in verdicts])
        submissions.append(structs.replace(result, hand_in=work.hand_in))
    return Results(
        title=assignment.title,
        seed=order.seed,
        confinement=confinements.get(False) or confinements.get(True),
        statements={id: e.brief.statement for id, e in assignment.exercises.items()},
        submissions=submissions,
        absent=attribution.absent,
        unknown=attribution.unknown,
    )
