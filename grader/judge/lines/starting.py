"""Sets up the search for one failed answer: its drafts, its workers and its twins."""

import weakref
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any

from msgspec.structs import replace

from fairdraw.assignment.tasks import Task
from fairdraw.checks.compiled import Check
from fairdraw.checks.estimators.check import EstimatorCheck
from fairdraw.checks.exercise import Exercise
from fairdraw.checks.kernels.check import KernelCheck
from fairdraw.checks.sampling.check import SamplerCheck
from fairdraw.checks.seeds import derive, stream
from fairdraw.judge.bindings import BindingJudge
from fairdraw.judge.lines.draft_runner import DraftRunner
from fairdraw.judge.lines.drafts import Drafts
from fairdraw.judge.lines.findings import LineFinding
from fairdraw.judge.lines.listings import as_written, snippets_of
from fairdraw.judge.lines.search import LineSearch
from fairdraw.judge.lines.twins import Twins
from fairdraw.judge.running import FailedPart
from fairdraw.reports.records import Outcome
from fairdraw.sandbox.limits import Limits
from fairdraw.submissions.program import Program

#: An edit may ask for a vast array, which takes long to fill.
_MEMORY_MB = 512


def find_line(
    bindings: BindingJudge,
    task: Task,
    program: Program,
    failure: FailedPart,
    outcome: Outcome,
    helpers: Sequence[LineFinding],
) -> LineFinding:
    """The edits that mend the `helpers`, which are other failed answers, are tried first."""
    judge, sandbox, code = bindings.judge, bindings.sandbox, bindings.code
    brief = task.exercise.brief
    given = {statement.snippet for statement in code.handed_out}
    own = code.submission.sources or [s for s in snippets_of(program) if s not in given]
    drafts = Drafts(program, own, sandbox)
    first = [h.draft for h in helpers if h.draft and h.draft.snippet in drafts.statements]

    seed = derive(judge.seed, brief.id, "line")
    is_hidden = any(part.hidden for part in judge.parts_of(task))  # An edit is tried on them all.
    job = replace(failure.job, program=program, seed=seed, is_screening=True, is_hidden=is_hidden)
    limits = Limits(memory_mb=min(task.limits.memory_mb, _MEMORY_MB))
    start = partial(sandbox.runner, job, limits, stream(seed, "handles"), brief.globals)
    runner = DraftRunner(program, drafts, start, brief.preserved)
    with closing(runner), judge.in_folder_of(task):
        search = LineSearch(runner, drafts, failure.part, outcome, seed)
        twins = partial(_twins, task, failure.part.compiled.public, seed)
        finding = search.run(first, twins, judge.parts_of(task))

    if finding.stopped_at:
        finding.stopped_at = as_written(program, finding.stopped_at)
    if finding.stopped_at and outcome == "timeout":
        finding.stopped_at = drafts.endless_loop_at(finding.stopped_at)
    return finding


#: By the check's id, for as long as that lives.
_TWINS: dict[tuple[int, int], Twins] = {}


def _twins(task: Task, check: Check[Any], seed: int) -> Twins | None:
    """The right answers to a random exercise, unless this is a self-check, which has none."""
    if not isinstance(check, SamplerCheck | KernelCheck | EstimatorCheck):
        return None
    exercise, key = task.exercise.declaration(), (id(check), seed)
    if not isinstance(exercise, Exercise) or exercise.watched:
        return None
    if key not in _TWINS:
        # The check would never be freed if its twins held on to it.
        _TWINS[key] = Twins(exercise, weakref.proxy(check), seed)
        weakref.finalize(check, _TWINS.pop, key)
    return _TWINS[key]
