"""Grades a class: from a download to the reports.

A run adds the download to the record, works out whose each upload is and what counts, has that
judged, and applies the instructor's marks. Only then, if no guard has stopped it, does it save.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.seeds import fresh_seed
from fairdraw.errors import InputError, quote
from fairdraw.grading import changes, guards
from fairdraw.grading.attempts import Combiner, CountedWork
from fairdraw.grading.attribution import Attribution, attribute
from fairdraw.grading.bindings import BindingsSheet
from fairdraw.grading.edits import EditLog, value_in
from fairdraw.grading.journal import MARKS_LOCK, Journal, locked
from fairdraw.grading.judging import (
    Backend,
    JudgedResult,
    JudgeInput,
    Setup,
    VerdictStore,
    from_earlier_attempt,
    judge_here,
    unless_overlooked,
)
from fairdraw.grading.marks import (
    MarksSheet,
    OverridesSheet,
    exercise_maxima,
    item_maxima,
    with_decisions,
)
from fairdraw.grading.record import Decided, History, Reported
from fairdraw.grading.sheets import SubmissionIndex
from fairdraw.judge.judge import results_of, total
from fairdraw.judge.pool import Progress
from fairdraw.lms.downloads import read_download
from fairdraw.lms.roster import Roster
from fairdraw.lms.roster_file import read_roster
from fairdraw.reports.folder import write_reports
from fairdraw.reports.records import Confinement, ExerciseResult, Results
from fairdraw.reports.text import counted


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options of `grade`, and where it reports."""

    jobs: int
    seed: int | None = None
    roster: Path | None = None
    individual: bool = False
    regroup: bool = False
    drop_missing: bool = False
    force: bool = False
    redo: bool = False
    scheduler: str | None = None
    trust_submissions: bool = False
    progress: Progress = lambda done, total: None
    #: Called once if another run has the folder.
    on_waiting: Callable[[], object] = lambda: None
    #: Takes each line that the instructor should read, and that the results do not hold.
    note: Callable[[str], object] = lambda line: None


def grade_class(assignment: Assignment, submissions: Path, out: Path, **settings: Any) -> Results:
    """Grade a download, with what earlier ones left in `out`. The `settings` are `RunOptions`."""
    options = RunOptions(**settings)
    if out.resolve() == submissions.resolve():
        raise InputError(f"{out}: --out must not be the folder of submissions itself.")
    if assignment.at_grading is not None:
        raise InputError("a release has only the public checks: grade with your assignment file.")
    with locked(out, options.on_waiting):
        earlier = guards.earlier_results(out)
        journal = Journal(out, earlier, next(iter(assignment.sources), None))
        if earlier and not options.force:
            guards.refuse_other_assignment(assignment, earlier, journal)
        roster = read_class_roster(journal, options)

        ours = [out, *assignment.sources, *assignment.data_files.values()]
        known = [each.upload.id for each in journal.record.attempts]
        if roster:
            ours.append(roster.path)
            known += [student.id for student in roster.students]
        run = Run(assignment, journal, earlier, options)
        titles = [assignment.title]
        for source in assignment.sources[:1]:
            titles += [source.stem, source.absolute().parent.name]
        with read_download(submissions, ours, known, roster=roster, titles=titles) as found:
            journal.receive(found, submissions, drop_missing=options.drop_missing)
            return run.finish(private=[submissions, out], is_guarded=True)


class Run:
    """Brings the reports up to date with a record."""

    def __init__(
        self, assignment: Assignment, journal: Journal, earlier: Results | None, options: RunOptions
    ) -> None:
        self._assignment, self._journal = assignment, journal
        self._earlier, self._options = earlier, options
        self._record, self._out = journal.record, journal.out
        self._had_journal = bool(journal.record.attempts)
        #: By id and exercise: the earlier files in which an answer was found.
        self._answered_earlier: dict[str, dict[str, str]] = defaultdict(dict)
        # An earlier run's seed is used again, so that grading twice never rerolls a verdict.
        seeds = options.seed, self._record.seed, earlier.seed if earlier else None, fresh_seed()
        self._seed = self._record.seed = next(seed for seed in seeds if seed is not None)
        if assignment.sources:
            self._record.assignment = journal.relative(assignment.sources[0])

    def finish(self, *, private: list[Path], is_guarded: bool) -> Results:
        """Judge what is due, with the `private` paths hidden from it, and write everything."""
        earlier, options, exercises = self._earlier, self._options, self._assignment.exercises
        history = History(self._record)
        attribution = teams_in(self._journal, history, expects_groups=is_guarded)
        works = self._counted_works(attribution, history)
        index = SubmissionIndex(
            {id: work.hand_in for id, work in works.items()},
            {id: work.accounts for id, work in works.items()},
            self._record,
        )
        if is_guarded:
            self._check_before_judging(attribution, works, index)

        backend = _backend(options, private)
        if earlier and self._journal.has_news and not options.force:
            self._refuse_stray_code(history, earlier, backend)

        decided = index.recall()
        bindings = BindingsSheet(self._out, index, decided, exercises, earlier)
        results = self._judged(attribution, works, decided, backend)
        before = changes.predecessors(earlier, index)
        if earlier and is_guarded and not options.force:
            is_dropping = options.drop_missing
            guards.refuse_losses(earlier, results, before, self._out, is_dropping=is_dropping)

        with locked(self._out, lambda: None, MARKS_LOCK):
            with _keeping_the_grading():
                items = self._assignment.manual
                maxima = {task.exercise.id: task.points for task in self._assignment.tasks}
                marks = MarksSheet(self._out, index, decided, items, item_maxima(earlier))
                last_maxima = exercise_maxima(earlier) or self._record.points
                overrides = OverridesSheet(self._out, index, decided, maxima, last_maxima)
            paths = {id: self._journal.path(work.files) for id, work in works.items()}
            rewritten = marks.update(paths, _answer_reader(self._assignment))
            bindings.update(results)
            for each in results.submissions:
                for old in before[each.id]:
                    reported = self._record.reported.get(old.id)
                    if reported and reported.files != works[each.id].files:
                        overrides.follow_resubmission(old, each)
            results = with_decisions(results, decided, items)
            results = replace(results, rewritten=rewritten, moved=changes.moves(results, before))
            results = replace(results, withdrawn=[*history.withdrawn_people.values()])

            self._remember(attribution, works, decided)
            results = replace(results, unsent=changes.unsent_pages(self._journal, results, before))
            # The record goes first, since all the rest can be made again from it.
            self._journal.save()
            with _keeping_the_grading():
                for sheet in marks.sheet, overrides.sheet, bindings.sheet:
                    sheet.save()
            if marks.notes or overrides.notes:  # The log's scores are out of the old points.
                EditLog(self._out).forget()
            write_reports(results, self._out)
        for note in dict.fromkeys([*marks.notes, *overrides.notes]):
            options.note(note)
        for note in self._notes(history, works, index):
            options.note(note)
        self._note_lost_edits(index, decided)
        return results

    def _note_lost_edits(self, index: SubmissionIndex, decided: Mapping[str, Decided]) -> None:
        """Say so if an older copy of a sheet was saved over what `review` had written."""
        log = EditLog(self._out)
        if lost := log.overwritten(index, lambda field: value_in(decided[field.id], field)):
            self._options.note(
                f"The sheets have lost {counted(len(lost), 'change')} made in the browser."
                f" `fairdraw review {quote(str(self._out))}` can put that right."
            )

    def _counted_works(self, attribution: Attribution, history: History) -> dict[str, CountedWork]:
        assignment, download = self._assignment, self._record.download
        combiner = Combiner(
            self._journal, assignment.exercises.keys(), history.choices, bool(assignment.manual)
        )
        present = set(self._record.downloads[download].attempts) if download else set()
        works = {}
        for id, team in attribution.teams.items():
            work = combiner.work_of(team)
            is_kept = team.attempts[-1].number not in present
            works[id] = work._replace(hand_in=replace(work.hand_in, kept=is_kept))

        # What was decided about a file follows it to its new name, if the old has no other work.
        holders = {account: id for id, work in works.items() for account in work.accounts}
        for old, new in history.renamed.items():
            if old not in holders and (holder := holders.get(new)):
                works[holder] = works[holder]._replace(accounts=(*works[holder].accounts, old))
        return works

    def _check_before_judging(
        self, attribution: Attribution, works: dict[str, CountedWork], index: SubmissionIndex
    ) -> None:
        earlier, options = self._earlier, self._options
        roster = next(reversed(rosters_in(self._journal)), None)
        if earlier and not self._had_journal and not options.drop_missing:
            guards.refuse_to_forget(earlier, index, self._out)
        if earlier and roster and not (options.regroup or options.individual):
            guards.refuse_regrouping(earlier, attribution, roster)
        if options.force:
            return
        # What an earlier run let through is not asked about again.
        known = {(each.accounts[:1], each.files) for each in self._record.reported.values()}
        changed = [id for id, work in works.items() if (work.accounts[:1], work.files) not in known]
        if earlier:
            guards.refuse_false_newcomers(attribution, works, earlier, self._journal)
        graded = {each.id for each in earlier.submissions} if earlier else set()
        if roster:
            roster.refuse_placeholders(works.keys() - graded, ", or pass --force")
            new = {*changed, *(works.keys() - graded)}
            guards.refuse_other_groups(works, new, roster)

    def _refuse_stray_code(self, history: History, earlier: Results, backend: Backend) -> None:
        new = [each for each in history.standing() if each.met == self._record.download]
        combiner = Combiner(self._journal, self._assignment.exercises.keys())
        unnamed = {
            each.upload.id: each.attempt.files for each in new if combiner.names_no_exercise(each)
        }

        def earning() -> list[str]:
            verdicts = self._judge(unnamed, defaultdict(Decided), backend)
            ids = []
            for id, own in verdicts.items():
                if any(verdict.result.score != 0 for verdict in own.values()):
                    ids.append(id)
            return ids

        senders = {each.upload.id for each in new}
        guards.refuse_stray_code(unnamed, len(senders), earning, earlier, self._out)

    def _judged(
        self,
        attribution: Attribution,
        works: dict[str, CountedWork],
        decided: Mapping[str, Decided],
        backend: Backend,
    ) -> Results:
        """The class's results as the judges gave them, before marks and overrides."""
        assignment = self._assignment
        verdicts = self._verdicts(works, decided, backend)
        submissions = []
        confinements: dict[bool, Confinement] = {}
        for id, work in works.items():
            if work.rivals:
                results = self._waiting_results()
            else:
                own = [verdicts[id][exercise] for exercise in assignment.exercises]
                for verdict in own:
                    if verdict.confinement:
                        confinements[verdict.confinement.holds] = verdict.confinement
                results = [unless_overlooked(verdict.result) for verdict in own]
            submissions.append(replace(total(id, assignment.tasks, results), hand_in=work.hand_in))
        # The class counts as confined only if every verdict was.
        confinement = confinements.get(False) or confinements.get(True)
        return replace(
            results_of(assignment, self._seed, submissions, confinement),
            unchecked=assignment.unchecked,
            absent=attribution.absent,
            unknown=[id for id, team in attribution.teams.items() if team.has_strangers],
        )

    def _verdicts(
        self, works: dict[str, CountedWork], decided: Mapping[str, Decided], backend: Backend
    ) -> dict[str, dict[str, JudgedResult]]:
        """Each verdict, by id and exercise.

        Earlier work is judged only if an exercise has no answer in the latest.
        """
        latest = {id: work.files for id, work in works.items() if not work.rivals}
        verdicts = self._judge(latest, decided, backend)
        for step in range(max((len(work.earlier) for work in works.values()), default=0)):
            earlier = {}
            for id, own in verdicts.items():
                if step < len(works[id].earlier) and _unanswered(own, decided[id]):
                    earlier[id] = works[id].earlier[step]
            for id, then in self._judge(earlier, decided, backend).items():
                lacking = _unanswered(verdicts[id], decided[id]) - _unanswered(then, decided[id])
                for exercise in sorted(lacking):
                    result = from_earlier_attempt(then[exercise].result)
                    verdicts[id][exercise] = replace(then[exercise], result=result)
                    self._answered_earlier[id][exercise] = earlier[id]
        return verdicts

    def _judge(
        self, files: Mapping[str, str], decided: Mapping[str, Decided], backend: Backend
    ) -> dict[str, dict[str, JudgedResult]]:
        inputs = {id: JudgeInput.of(files[id], decided[id].calls) for id in files}
        progress, redo = self._options.progress, self._options.redo
        found = self._store.update([*inputs.values()], backend, progress, redo=redo)
        return {id: dict(found[inputs[id]]) for id in files}

    @cached_property
    def _store(self) -> VerdictStore:
        setup = Setup(self._assignment, self._seed, self._options.trust_submissions)
        return VerdictStore(self._journal, setup, self._options.jobs)

    def _waiting_results(self) -> list[ExerciseResult]:
        message = (
            "Two attempts answer an exercise differently. The score waits until the instructor has"
            " said which counts, with `fairdraw choose`. `fairdraw history` numbers them."
        )
        return [task.exercise.brief.result("ungraded", message) for task in self._assignment.tasks]

    def _remember(
        self, attribution: Attribution, works: dict[str, CountedWork], decided: dict[str, Decided]
    ) -> None:
        """Put into the record what this run reports, and under which ids."""
        record = self._record
        record.points = {task.exercise.id: task.points for task in self._assignment.tasks}
        record.reported, record.is_ahead = {}, False
        for id, work in works.items():
            team = attribution.teams[id]
            record.reported[id] = Reported(
                work.accounts, work.files, bool(work.rivals), self._answered_earlier[id]
            )
            for account in work.accounts:
                record.decided.pop(account, None)
            record.decided[work.accounts[0]] = decided[id]
            record.names |= {each.upload.id: each.upload.account for each in team.attempts}
            for person in team.people:
                labels = filter(None, [person.id, person.email])
                record.names |= dict.fromkeys(labels, work.accounts[0])
        record.names |= {id: work.accounts[0] for id, work in works.items()}

    def _notes(
        self, history: History, works: dict[str, CountedWork], index: SubmissionIndex
    ) -> Iterator[str]:
        """The lines that tell the instructor what is withdrawn, renamed or waiting."""
        out = quote(str(self._out))
        olds = self._earlier.submissions if self._earlier else []
        if gone := [old.id for old in olds if not index.today(old.id)]:
            yield f"No longer counted: {', '.join(gone)}."
            yield f"Their work is kept, and `fairdraw restore {out} ID` brings it back."
        for old in olds:
            if old.id not in works and self._record.names.get(old.id) in history.renamed:
                yield f"The file of {old.id} was renamed, and is now {index.today(old.id)}'s."
        is_amiss = self._earlier and len(olds) > 1 and not guards.has_points(self._earlier)
        if is_amiss and self._journal.has_news:
            yield "The earlier downloads earned nobody any points, and their files still count."
            yield "If they were another assignment's, run this again with --drop-missing."
        if history.withdrawn_people:
            yield f"Withdrawn: {', '.join(history.withdrawn_people)}."
        if self._record.download in history.withdrawn:
            yield f"The last download is withdrawn. `fairdraw history {out}` lists them all."
        for id, work in works.items():
            if work.rivals:
                yield f"The attempts of {id} conflict, and its score waits. Choose among these:"
                for number in work.rivals:
                    yield f"  {self._journal.describe(number)}"
                yield f"  with `fairdraw choose {out} {quote(id)} NUMBER`. Several count together."


def _unanswered(verdicts: Mapping[str, JudgedResult], decided: Decided) -> set[str]:
    """The exercises that have no answer, or none that the instructor's call fits."""
    unanswered = set()
    for id, verdict in verdicts.items():
        result = verdict.result
        is_refused = result.outcome == "ungraded" and not (result.grader_fault or result.needs)
        if result.outcome == "missing" or (is_refused and id in decided.calls):
            unanswered.add(id)
    return unanswered


def teams_in(journal: Journal, history: History, *, expects_groups: bool = False) -> Attribution:
    return attribute(
        history.standing(),
        rosters_in(journal),
        history.withdrawn_people.keys(),
        expects_groups=expects_groups and not journal.record.individual,
    )


def rosters_in(journal: Journal) -> Sequence[Roster]:
    """Every version of the roster, with today's last."""
    record = journal.record
    rosters = [
        Roster(students, journal.located(record.roster or "")) for students in record.rosters
    ]
    if record.individual:
        return [roster.without_groups() for roster in rosters]
    return rosters


def read_class_roster(journal: Journal, options: RunOptions) -> Roster | None:
    """Add today's roster to the record. The last run's file serves until another is given."""
    record = journal.record
    if options.roster:
        record.roster, record.individual = journal.relative(options.roster), False
    record.individual |= options.individual
    if record.roster is None:
        return None
    path = options.roster or journal.located(record.roster)
    if not options.roster and not path.exists():
        raise InputError(f"{path}: the last run's roster is no longer there. Pass --roster.")
    roster = read_roster(path)
    if record.rosters[-1:] != [roster.students]:
        record.rosters.append(roster.students)
    return roster


def _backend(options: RunOptions, private: list[Path]) -> Backend:
    if options.scheduler is None:
        return partial(judge_here, cores=options.jobs, private=private, afresh=options.redo)
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install fairdraw with its extra, fairdraw[dask].")
    from fairdraw.grading.cluster.dispatch import judge_on_cluster

    return partial(judge_on_cluster, address=options.scheduler)


@contextmanager
def _keeping_the_grading() -> Iterator[None]:
    """Add to an error in a sheet that the verdicts are saved."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} The grading is kept: run the same command again.") from None


def _answer_reader(assignment: Assignment) -> Callable[[Path], str]:
    """A function that gives a submission's written answers.

    Most regrades read no answers, so the release's words are gathered only when needed.
    """
    from fairdraw.publish.questions import Questions

    questions = cache(partial(Questions, assignment))
    return lambda path: questions().in_words(path)
