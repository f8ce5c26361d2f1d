"""Grades a class."""

import sysconfig
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from fairdraw.course.assignment import Assignment
from fairdraw.course.catalogue import pack_folders
from fairdraw.course.journal import Journal
from fairdraw.course.judge import Judge
from fairdraw.course.pool import run_jobs
from fairdraw.errors import InputError
from fairdraw.reports.folder import write_reports
from fairdraw.reports.records import Results, SubmissionResult
from fairdraw.sandbox.confinement.plan import python_folders
from fairdraw.sandbox.probe import confine
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan
from fairdraw.submissions.finding import find_submissions

#: Told how many jobs are done, of how many.
Progress = Callable[[int, int], None]


def grade_class(
    assignment: Assignment,
    submissions: Path,
    out: Path,
    *,
    jobs: int,
    seed: int | None = None,
    trust_submissions: bool = False,
    progress: Progress = lambda done, total: None,
) -> Results:
    """Grade a folder or zip of submissions, and write the results and reports to `out`."""
    if out.resolve() == submissions.resolve():
        raise InputError(f"{out}: --out must not be the folder of submissions itself.")
    with find_submissions(submissions) as found, unconfined_plan(assignment.data_files) as bare:
        ours = {p.resolve() for p in (out, *assignment.sources, *assignment.data_files.values())}
        paths = {id: path for id, path in found.items() if path.resolve() not in ours}
        plan, confinement, why_not = confine(bare, _secrets(assignment, submissions, out))
        if not (confinement.holds or trust_submissions):
            raise InputError(
                f"students' code cannot be confined here ({why_not}). Grade on Linux, in a Linux"
                " container or in WSL; or pass --trust-submissions to run it with your own rights."
            )
        journal = Journal(out, assignment, seed, confinement.holds)
        judge = Judge(assignment, journal.seed)
        entries = {id: journal.entry(id, path) for id, path in paths.items()}
        graded = {id: kept for id, entry in entries.items() if (kept := journal.read(entry))}
        left = [id for id in paths if id not in graded]

        def work(number: int, sandbox: Sandbox) -> SubmissionResult:
            return judge.grade_file(left[number], paths[left[number]], sandbox)

        progress(len(graded), len(paths))
        with closing(run_jobs(work, len(left), plan, jobs)) as finished:
            for number, result in finished:
                id = left[number]
                graded[id] = result or judge.ungraded(id, ChildProcessError("its judge was killed"))
                journal.write(entries[id], graded[id])
                progress(len(graded), len(paths))

    results = judge.results([graded[id] for id in paths], confinement)
    write_reports(results, out)
    journal.close()
    return results


def _secrets(assignment: Assignment, submissions: Path, out: Path) -> list[Path]:
    """What must stay unreadable even if it lies among Python's or the system's libraries."""
    libraries = [*python_folders(), Path(sysconfig.get_path("stdlib"), "site-packages")]
    installed = [copy for folder in libraries for copy in folder.glob("fairdraw")]
    folders = [source.parent for source in assignment.sources]
    return [
        submissions,
        out,
        Path.home(),
        *assignment.sources,
        *folders,
        *installed,
        *pack_folders(),
    ]
