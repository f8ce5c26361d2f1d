"""Paired tests: sharp where an answer follows a right one, and harmless where it does not."""

import math
import pickle
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fairdraw
from fairdraw import check_sampler, sampler
from fairdraw.assignment.catalogue import catalogue
from fairdraw.checks.compiled import Compiled
from fairdraw.judge.judge import Judge
from fairdraw.sandbox.runner import LocalRunner
from fairdraw.stats.pairs import Bettor

AGREED = "a right answer's very draws"


@pytest.fixture(autouse=True)
def seeded_globals():
    np.random.seed(1)
    random.seed(1)


@pytest.fixture(scope="module")
def exponential():
    return catalogue()["sample_exponential"].compile(1)


@pytest.fixture(scope="module")
def erlang():
    return catalogue()["sample_erlang"].compile(1)


def inverted(factor):
    return lambda rate, size, rng: -np.log(rng.random(size)) / rate * factor


@pytest.mark.parametrize(
    "answer",
    [
        inverted(1),
        lambda rate, size, rng: [-math.log(1 - random.random()) / rate for _ in range(size)],
        lambda rate, size, rng: -stats.norm.logsf(np.random.randn(size)) / rate,
    ],
)
def test_an_answer_that_agrees_passes_on_few_draws(judge, exponential, answer):
    result = judge(exponential, answer)
    assert result.outcome == "passed"
    assert AGREED in result.ruled_out
    assert result.draws < 4200


@pytest.mark.parametrize(
    "answer",
    [
        lambda shape, rate, size, rng: -np.log(rng.random((size, shape))).sum(1) / rate,
        lambda shape, rate, size, rng: -np.log(rng.random((shape, size))).sum(0) / rate,
    ],
)
def test_draws_may_be_made_by_rows_or_by_columns(judge, erlang, answer):
    assert AGREED in judge(erlang, answer).ruled_out


def test_a_costly_case_is_left_unpaired_and_still_tested(judge):
    def poisson(rate, size, rng, most=math.inf):
        counts = []
        for _ in range(size):
            count, total = 0, math.log(rng.random())
            while total > -min(rate, most):
                count, total = count + 1, total + math.log(rng.random())
            counts.append(count)
        return counts

    check = catalogue()["sample_poisson"].compile(1)
    assert check.public.pairing.set_aside == [3]
    assert AGREED in judge(check, poisson).ruled_out
    wrong = judge(check, lambda rate, size, rng: poisson(rate, size, rng, most=930))
    assert wrong.outcome == "failed"
    assert "rate=1000" in wrong.message


def test_a_costly_case_that_comes_first_leaves_the_large_call_to_the_next(judge):
    cases = [{"rate": 1.0, "spare": 600}, {"rate": 2.0, "spare": 0}]

    @sampler(law=lambda rate, spare: stats.expon(scale=1 / rate), cases=cases, shares=[1, 10**5])
    def draw(rate, spare, size, rng):
        """Draw from the exponential law."""
        rng.random(spare)
        return -np.log(rng.random(size)) / rate

    def repeats_itself(rate, spare, size, rng):
        return np.resize(draw.solution(rate, spare, size, rng)[:1000], size)

    check = draw.compile(1)
    assert check.public.pairing.set_aside == [0]
    assert AGREED in judge(check, draw.solution).ruled_out
    assert judge(check, repeats_itself).outcome == "failed"


def test_two_percent_shows_within_6000_draws_and_is_told_exactly(judge, exponential):
    result = judge(exponential, inverted(1.02))
    assert result.outcome == "failed"
    assert "exactly 1.02 times" in result.message
    assert result.draws <= 6000


def test_half_a_percent_fails(judge, exponential):
    assert judge(exponential, inverted(0.995)).outcome == "failed"


def test_a_slightly_wrong_count_fails():
    verdict = check_sampler(lambda size, rng: rng.poisson(10.05, size), stats.poisson(10), seed=1)
    assert not verdict
    assert verdict.draws < 12_000


def test_r_is_paired_too(course, require, sandbox, tmp_path):
    require(shutil.which("Rscript"), "R")
    judge, results = Judge(course("sample_exponential = 1"), seed=1), []
    for first in "k <- 1", "k <- 1.005", "k <- 1; set.seed(size)":
        body = f"{first}; -log(runif(size)) / rate * k"
        source = f"sample_exponential <- function(rate, size) {{ {body} }}"
        (path := tmp_path / "work.R").write_text(source)
        results.append(judge.grade_file("work", path, sandbox).exercises[0])
    assert AGREED in results[0].ruled_out
    assert "exactly 1.005 times" in results[1].message
    assert results[2].outcome == "failed"


def half_paired(rate, size, rng):
    """Right, and equal to inversion in nine draws of ten."""
    u = rng.random(size)
    return -np.log1p(-np.where(u < 0.1, 0.1 - u, u)) / rate


def single_precision(rate, size, rng):
    return (-np.log1p(-rng.random(size)) / rate).astype(np.float32)


def unpaired(rate, size, rng):
    return -np.log((rng.random(size) + rng.random(size)) % 1) / rate


@pytest.mark.parametrize("answer", [half_paired, single_precision, unpaired])
def test_other_right_answers_pass_by_the_ordinary_tests(judge, exponential, answer):
    result = judge(exponential, answer)
    assert result.outcome == "passed"
    assert AGREED not in result.ruled_out


def cut_tail(rate, size, rng):
    return np.minimum(inverted(1)(rate, size, rng), 8.5 / rate)


def rare_outliers(rate, size, rng):
    draws = inverted(1)(rate, size, rng)
    return np.where(rng.random(size) < 1e-4, -1.0, draws)


def rare_outliers_from_elsewhere(rate, size, rng):
    draws = inverted(1)(rate, size, rng)
    return np.where(rng.laplace(size=size) > 8, -1.0, draws)


def rounded(rate, size, rng):
    return np.round(inverted(rate)(rate, size, rng), 5) / rate


def slightly_sorted(rate, size, rng):
    """Right in every call for one draw, and in its margins."""
    draws = inverted(1)(rate, size, rng)
    for start in range(0, size - 2, 10):
        draws[start : start + 2].sort()
    return draws


def recycled(rate, size, rng):
    return np.resize(inverted(1)(rate, min(size, 2000), rng), size)


def reseeded(rate, size, rng):
    if size > 1:
        np.random.seed(size)
    return -np.log(np.random.rand(size)) / rate


@pytest.mark.parametrize(
    "answer",
    [
        cut_tail,
        rare_outliers,
        rare_outliers_from_elsewhere,
        rounded,
        slightly_sorted,
        recycled,
        reseeded,
    ],
)
def test_what_a_few_thousand_draws_would_miss_does_not_pass_by_agreement(
    judge, exponential, answer
):
    assert AGREED not in (judge(exponential, answer).ruled_out or "")


@pytest.mark.slow
def test_the_fault_that_agreement_rules_out_is_seen(judge):
    def one_in_967(rate, size, rng):
        u = rng.random(size)
        return -np.log1p(-np.where(abs(u - 0.3) < 1 / 1934, u + 0.4, u)) / rate

    exercise = catalogue()["sample_exponential"]
    assert "one draw in 967" in judge(exercise.compile(0), inverted(1)).ruled_out
    outcomes = []
    for seed in range(20):
        compiled = exercise.altered(mistakes=[]).compile(seed)
        runner = LocalRunner(one_in_967, np.random.default_rng(seed))
        found = compiled.public.pairing.compare(runner, lambda: [exercise.solution], sized=True)
        outcomes.append(found.outcome)
    assert outcomes.count("agreed") <= 3


def test_a_release_pairs_without_the_solution(judge, exponential):
    released, _ = exponential.public.released(exponential.private)
    stored = pickle.dumps(released.public)
    assert b"fairdraw.exercises" not in stored
    starter = Compiled(pickle.loads(stored), None)
    assert AGREED in judge(starter, inverted(1)).ruled_out
    assert judge(starter, inverted(1.005)).outcome == "failed"


def test_an_author_s_answer_cannot_pass_its_audit_by_agreeing_with_itself(judge):
    @sampler(law=lambda: stats.norm())
    def slightly_wide(size, rng):
        """Draw standard normals."""
        return rng.normal(0, 1.03, size)

    compiled = slightly_wide.compile(1)
    wary = Compiled(compiled.public.for_right_answers(), compiled.private)
    assert judge(wary, slightly_wide.solution).outcome == "failed"


def test_exact_inversion_is_not_held_to_a_rough_solution(judge):
    @sampler(law=lambda rate: stats.expon(scale=1 / rate), cases=[{"rate": 2}])
    def rough(rate, size, rng):
        """Draw from an exponential law."""
        return inverted(1.005)(rate, size, rng)

    assert judge(rough.compile(1), inverted(1)).outcome == "passed"


def test_a_library_s_own_sampler_is_really_tested():
    verdict = check_sampler(lambda size, rng: rng.gamma(3, size=size), stats.gamma(3), seed=1)
    assert verdict
    assert AGREED not in str(verdict)


@given(st.lists(st.lists(st.integers(0, 255), min_size=2, max_size=4), min_size=1, max_size=5))
def test_no_bet_can_expect_to_win_on_pairs_with_equal_margins(cycles):
    """Any coupling of a law with itself is a mixture of cycles."""
    theirs = np.concatenate(cycles).astype(np.uint8)[:, None]
    right = np.concatenate([np.roll(cycle, 1) for cycle in cycles]).astype(np.uint8)[:, None]
    factors = []
    for pair in zip(theirs, right, strict=True):
        bettor = Bettor()
        bettor.add(theirs[:1], right[:1])
        factors.append(math.exp(bettor.add(*(level[None] for level in pair))))
    assert np.mean(factors) <= 1 + 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["py", "R"])
def test_a_sampler_that_is_handed_in_has_a_stream_of_its_own(
    suffix, course, require, sandbox, tmp_path
):
    """So it does not matter that the service times are drawn first, and all at once."""
    require(suffix == "py" or shutil.which("Rscript"), "R")
    in_python = """def mg1_waiting_times(arrival_rate, sample_service, n, rng):
        services, waits = sample_service(n, rng), [0]
        for service, gap in zip(services, rng.exponential(1 / arrival_rate, n - 1)):
            waits.append(max(0, waits[-1] + service - gap))
        return waits"""
    in_r = """mg1_waiting_times <- function(arrival_rate, sample_service, n) {
        steps <- sample_service(n)[-n] - rexp(n - 1, arrival_rate)
        Reduce(function(wait, step) max(0, wait + step), steps, 0, accumulate = TRUE)
    }"""
    (path := tmp_path / f"work.{suffix}").write_text(in_python if suffix == "py" else in_r)
    judge = Judge(course("mg1_waiting_times = 1"), seed=1)
    assert AGREED in judge.grade_file("work", path, sandbox).exercises[0].ruled_out


def metropolis(power=1.0, stretch=1.0):
    """Unlike the solution, it draws its uniform first, and from the global generators."""

    def step(log_target, x, step_size, rng):
        u = random.random()
        y = x + np.random.normal(0, stretch * step_size, len(x))
        return y if math.log(u) < power * (log_target(y) - log_target(x)) else x

    return step


@pytest.fixture(scope="module")
def kernel():
    return catalogue()["metropolis_step"].altered(mistakes=[]).compile(1)


def test_a_kernel_that_agrees_passes_on_few_steps(judge, kernel):
    result = judge(kernel, metropolis())
    assert "a right answer's very steps" in result.ruled_out
    assert "5% in an sd" in result.ruled_out
    assert result.draws < 4200


@pytest.mark.parametrize(
    ("answer", "steps"), [(metropolis(power=1.05), 10_000), (metropolis(stretch=1.02), 6000)]
)
def test_a_kernel_that_is_a_little_off_fails(judge, kernel, answer, steps):
    result = judge(kernel, answer)
    assert result.outcome == "failed"
    assert result.draws <= steps


def compared(check, body):
    runner = LocalRunner(body, np.random.default_rng(1))
    return check.public.pairing.compare(runner, lambda: check.private.right_answers, sized=False)


def test_a_shadow_records_a_block_in_one_call_as_the_solution_would_singly(kernel):
    case = kernel.public.pairing.cases[0]
    [partner], solution = case.partners, catalogue()["metropolis_step"].solution
    assert partner.is_batched
    at_once = case.right(partner, 0, lambda: kernel.private.right_answers)
    singly = case.singly(LocalRunner(solution, np.random.default_rng(1)), 0)
    assert at_once.agrees(singly).all()
    assert np.array_equal(at_once.usage["normal"], singly.usage["normal"])


def test_kernels_that_differ_only_at_a_boundary_both_agree():
    """The second case meets the boundary once in 500 steps, and so not in its pilot."""

    def walk(x, width, rng):
        new = x + rng.normal(size=np.shape(x))
        return np.where((rng.random(np.shape(x)) < 0.9) & (abs(new) < width), new, x)

    @fairdraw.kernel(
        cases=[{"width": 200.0}, {"width": 1.0}],
        target=lambda size, rng, width: rng.uniform(-width, width, size),
        shadow=lambda x, rng, width: walk(walk(x, width, rng), width, rng),
        effect=0.2,
    )
    def two_steps(x, width, rng):
        """Take two lazy steps."""
        return walk(walk(x, width, rng), width, rng)

    @two_steps.also_correct
    def sparing_a_uniform(x, width, rng):
        for _ in range(2):
            new = x + rng.normal()
            if abs(new) < width and rng.random() < 0.9:
                x = new
        return x

    check = two_steps.compile(1)
    assert compared(check, two_steps.solution).outcome == "agreed"
    assert compared(check, sparing_a_uniform).outcome == "agreed"


def test_a_loop_that_outruns_its_row_is_followed_on_a_longer_one():
    exercise = catalogue()["probit_gibbs_step"].altered(mistakes=[])
    check = exercise.compile(1)
    assert compared(check, exercise.right_answers[0]).outcome == "agreed"
    case = check.public.pairing.cases[1]
    assert any(record.widths != case.widths for record in case.partners[1].records.values())


@pytest.mark.slow
def test_scipys_truncated_normals_are_followed():
    def step(X, y, prior_sd, theta, rng):
        mean, V = X @ theta, np.linalg.inv(X.T @ X + np.eye(len(theta)) / prior_sd**2)
        ends = np.where(y, -mean, -np.inf), np.where(y, np.inf, -mean)
        z = stats.truncnorm.rvs(*ends, loc=mean, random_state=rng)
        return rng.multivariate_normal(V @ X.T @ z, V)

    check = catalogue()["probit_gibbs_step"].altered(mistakes=[]).compile(1)
    assert compared(check, step).outcome == "agreed"


def test_where_any_kernel_will_do_another_step_size_is_no_fault():
    free = catalogue()["metropolis_step"].altered(mistakes=[]).accepting_any_kernel().compile(1)
    found = compared(free, metropolis(stretch=1.05))
    assert (found.outcome, found.follows) == ("undecided", True)


def test_a_whole_chain_does_not_pass_by_its_last_rows(judge):
    def target(size, rng):
        return rng.normal(size=size)

    @fairdraw.kernel(target=target, length="n", steps=4, mixing=0.2)
    def chain(x, n, rng):
        """Return `n` states of a chain from `x`."""
        return rng.normal(size=n)

    def first_row_unfilled(x, n, rng):
        return np.append(0, rng.normal(size=n)[1:])

    result = judge(chain.compile(1), first_row_unfilled)
    assert result.outcome == "failed"
    assert "never moved" not in result.message
