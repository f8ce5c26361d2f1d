"""Clusters, on synthetic submissions that are really graded, and on records made to measure."""

import textwrap

import pytest
from msgspec.structs import replace

from fairdraw.assignment.catalogue import catalogue
from fairdraw.assignment.tasks import assignment_of
from fairdraw.judge.judge import Judge, results_of
from fairdraw.reports.clusters import clusters
from fairdraw.reports.records import Comparison, Difference, Location, Statistic
from fairdraw.sandbox.sandbox import Sandbox, unconfined_plan

# Each way of writing uses its uniforms differently, so no two give the same draws.
EXPONENTIAL = [
    "x = -np.log(rng.random(size)) / rate",
    "x = np.array([-math.log(1 - rng.uniform()) / rate for _ in range(size)])",
    "x = -np.log(np.random.rand(size)) / rate",
]
LIKELIHOOD = [
    "eta = X @ theta; value = np.sum(y * eta - np.logaddexp(0, eta))",
    "p = 1 / (1 + np.exp(-X.dot(theta))); value = sum(map(math.log, np.where(y, p, 1 - p)))",
]
MISTAKES = {
    "sample_exponential": {
        "a tenth too large": "return 1.1 * x",
        "a tenth too small": "return 0.9 * x",
        "base 10": "return x / math.log(10)",
        "base 2": "return x / math.log(2)",
        "capped": "return np.where(x * rate > 3, x / 2, x)",
        "far off": "return x + 100",
        "farther off": "return x + 300",
        "sorted in twos": "x[: size // 2 * 2].reshape(-1, 2).sort()\nreturn x",
        "sorted in fives": "x[: size // 5 * 5].reshape(-1, 5).sort()\nreturn x",
        "echoed": "x[1::2] = np.where(x[:-1:2] * rate > 2, x[:-1:2] + 1e-3 * x[1::2], x[1::2])"
        "\nreturn x",
        "undefined name": "return x * typo{way}",
        "bad index": "return x[size + {way}]",
        "a column": "return x.reshape(-1, 1) + np.zeros(2)",
        "forbidden": "return [rng, np.random, rng][{way}].exponential(1 / rate, size)",
    },
    "logistic_log_likelihood": {
        "penalised": "return value - theta @ theta",
        "penalised by half": "return value - theta @ theta / 2",
        "squared": "return -(value**2)",
    },
}
HEADS = {
    "sample_exponential": ("rate, size, rng", EXPONENTIAL),
    "logistic_log_likelihood": ("theta, X, y", LIKELIHOOD),
}


def members(results):
    return sorted(sorted(f.submission.id for f in each.failures) for each in clusters(results))


@pytest.mark.slow
@pytest.mark.parametrize("id", MISTAKES)
def test_programs_fall_together_exactly_when_they_share_a_mistake(id, tmp_path):
    judge, (parameters, ways) = Judge(assignment_of("", [catalogue()[id]]), seed=1), HEADS[id]
    graded = []
    with unconfined_plan({}) as plan, Sandbox(plan) as sandbox:
        for mistake, ending in MISTAKES[id].items():
            for way, start in enumerate(ways):
                body = textwrap.indent(f"{start}\n{ending.format(way=way)}", "    ")
                path = tmp_path / f"{mistake} {way}.py"
                path.write_text(f"import math, numpy as np\ndef {id}({parameters}):\n{body}")
                submission = judge.grade_file(path.stem, path, sandbox)
                unnamed = replace(submission.exercises[0], diagnosis=None)
                graded.append(replace(submission, exercises=[unnamed]))
    expected = [[f"{mistake} {way}" for way in range(len(ways))] for mistake in MISTAKES[id]]
    assert members(results_of(judge.assignment, judge.seed, graded)) == sorted(expected)


def test_a_name_gathers_its_failures_within_one_exercise(result, results):
    def named(id, message):
        return [result(id, "failed", message=message, diagnosis="Divide by `rate`.")]

    graded = results({"a": named("f", "Small."), "b": named("g", "Big."), "c": named("f", "Big.")})
    assert members(graded) == [["a", "c"], ["b"]]
    assert [cluster.is_stray for cluster in clusters(graded)] == [False, False]


def test_only_what_was_tried_and_went_wrong_is_clustered(course):
    found = [f.result.outcome for cluster in clusters(course) for f in cluster.failures]
    assert sorted(found) == ["crashed", "failed", "failed", "timeout"]


def test_crashes_are_alike_whatever_the_call_the_numbers_and_the_file(result, results):
    def crash(file, call, error):
        where = Location(file, None, 3)
        return [result("f", "crashed", message=f"{call} {error}", subject=call, location=where)]

    graded = results(
        {
            "a": crash("a.py", "f(p=(1, 2), size=1)", "raised IndexError: index 1 in a.py."),
            "b": crash("b.py", "f(p=0.5, size=1,000)", "raised IndexError: index -20 in b.py."),
            "c": crash("c.py", "f(p=0.5, size=1)", "raised KeyError: 1."),
        }
    )
    assert members(graded) == [["a", "b"], ["c"]]


def test_wrong_values_are_alike_by_their_differences_and_on_one_call(result, results):
    def gave(x, amount, right="sd"):
        differences = [Difference("wrong", "mean", amount), Difference("right", right)]
        evidence = [Comparison("f", {"x": x}, "0", "?")]
        return [
            result("f", "failed", message=str(amount), differences=differences, evidence=evidence)
        ]

    answers = ("1", 1.9999999999), ("1", 2.0), ("1", 2.001), ("2", 2.0), ("1", 2.0, "trace")
    graded = results({id: gave(*answer) for id, answer in zip("abcde", answers, strict=True)})
    assert members(graded) == [["a", "b"], ["c"], ["d"], ["e"]]


def test_estimates_of_one_factor_are_alike_however_they_are_worded(result, results):
    def scaled(factor):
        named = {"diagnosis": f"{factor} times.", "differences": [Difference("factor", "", factor)]}
        return [result("f", "failed", draws=100, **named)]

    graded = results({"a": scaled(1.1), "b": scaled(1.108), "c": scaled(1.2), "d": scaled(0.9)})
    assert members(graded) == [["a", "b"], ["c"], ["d"]]


def test_faults_too_faint_for_the_bins_are_told_apart_by_their_tests(course, result, results):
    histogram, _, ecdf, _ = course.submissions[1].exercises[0].evidence
    evidence = [histogram, replace(ecdf, differences=[0.0] * 65)]

    def tail(z):
        statistics = [Statistic("tails", z, 1e-12, 1e-8)]
        return [result(outcome="failed", evidence=evidence, statistics=statistics)]

    assert members(results({"a": tail(7), "b": tail(-7), "c": tail(8)})) == [["a", "c"], ["b"]]


def test_hidden_failures_cluster_by_what_was_withheld(result, results):
    def veiled(diagnosis):
        return [result(outcome="failed", withheld=result(outcome="failed", diagnosis=diagnosis))]

    graded = results({"a": veiled("One."), "b": veiled("Two."), "c": veiled("One.")})
    assert members(graded) == [["a", "c"], ["b"]]
    assert all(cluster.example.hidden for cluster in clusters(graded))
