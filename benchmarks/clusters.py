"""Whether failures cluster by their mistake when nothing names it.

Each known mistake of some samplers and kernels is graded on several streams of draws, as different
programs with that mistake would be. The diagnoses are then removed, and the rest is clustered.
"""

from collections import Counter
from itertools import combinations

from msgspec.structs import replace
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.file import read_assignment, ready_made
from fairdraw.assignment.tasks import assignment_of
from fairdraw.checks.values.exercise import ValueExercise
from fairdraw.judge.audit.audit import stand_in_plan
from fairdraw.judge.audit.stand_ins import program_of
from fairdraw.judge.judge import Judge, results_of
from fairdraw.reports.clusters import clusters
from fairdraw.reports.records import SubmissionResult
from fairdraw.sandbox.sandbox import Sandbox

STREAMS = 4
OTHERS = "sample_poisson sample_negative_binomial metropolis_step gibbs_bivariate_normal_step"


def graded(judge, task, sandbox):
    submissions = []
    for mistake in task.declared.mistakes:
        for judge.seed in range(STREAMS):
            result = judge.run(task, program_of(task.declared, mistake), sandbox, hidden=())
            unnamed = [replace(result, diagnosis=None)]
            submissions.append(SubmissionResult.total(f"{mistake.__name__} {judge.seed}", unnamed))
    return results_of(judge.assignment, judge.seed, submissions)


def pairs(results):
    """The number of pairs, by whether they share a mistake and whether they share a cluster."""
    places = [
        (failure.submission.id.split()[0], number)
        for number, cluster in enumerate(clusters(results))
        for failure in cluster.failures
    ]
    return Counter((a[0] == b[0], a[1] == b[1]) for a, b in combinations(places, 2))


def rates(tally):
    together = tally[True, True] / (tally[True, True] + tally[True, False])
    return together, tally[False, False] / (tally[False, False] + tally[False, True])


def classes():
    ids = [*read_assignment(ready_made()["ntnu-1-simulation"]).exercises, *OTHERS.split()]
    drawing = [catalogue()[id] for id in ids if not isinstance(catalogue()[id], ValueExercise)]
    assignment = assignment_of("", drawing)
    judge = Judge(assignment, seed=1)
    with stand_in_plan(assignment) as plan, Sandbox(plan) as sandbox:
        return {task.exercise.id: graded(judge, task, sandbox) for task in assignment.tasks}


if __name__ == "__main__":
    tallies = {id: pairs(results) for id, results in classes().items()}
    print_heading("Exercise", "Same mistake, together", "Different mistakes, apart")
    for id, tally in tallies.items():
        print_row([id, *(f"{rate:.0%}" for rate in rates(tally))])
    print()
    together, apart = rates(sum(tallies.values(), Counter()))
    board = Scoreboard()
    board.at_least("share of pairs with the same mistake that fall together", together, 0.85)
    board.at_least("share of pairs with different mistakes that fall apart", apart, 0.97)
    board.finish()
