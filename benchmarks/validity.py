"""How often right samplers are failed, and whether chi-square's margin holds far into its tails.

An argument sets the runs of each exercise. `pairs.py` has the same for the paired test.
"""

import sys
from collections import defaultdict

import numpy as np
from scipy import special, stats
from scoreboard import Scoreboard, print_heading, print_row

from fairdraw.checks.brief import Brief
from fairdraw.checks.sampling import ends
from fairdraw.checks.sampling.densities import target_of
from fairdraw.checks.sampling.readers import DrawSource, Reader
from fairdraw.sandbox.runner import LocalRunner
from fairdraw.stats import tails
from fairdraw.stats.budget import ALPHA, RATE_MISS, Schedule
from fairdraw.stats.draws import as_draws
from fairdraw.stats.laws import KEPT_POOL_FACTOR, PILOT_SIZE, compile_law, law_of_sample
from fairdraw.stats.rates import RateTest
from fairdraw.stats.sequential import draw_up_to, run_looks
from fairdraw.stats.trial import Trial

RUNS = 4000
SCHEDULE = Schedule.plan(effect=0.07)  # Its later looks are large enough for every test to vote.


def own(law):
    return law, lambda size, rng: law.rvs(size=size, random_state=rng)


def trusted(sample):
    return sample, sample


def by_density(log_density, sample):
    """A case for one number is its integrated law. For several, it is the law of their ranks."""
    rng = np.random.default_rng(0)
    target = target_of(log_density, sample(4096, rng), rng)
    if not hasattr(target, "ranks"):
        return target, sample
    return target.law, lambda size, rng: target.ranks(sample(size, rng), rng)


def banana(size, rng):
    first = rng.standard_normal(size)
    return np.column_stack([first, rng.normal(first**2 / 2)])


def lomax_in_float32(size, rng):
    return (1 - rng.random(size, np.float32)) ** np.float32(-1 / 20) - 1


#: Each entry is an exercise: a list of cases, each a law and a right sampler of it.
EXERCISES = [
    [own(stats.norm())],
    [own(stats.expon(scale=3)), own(stats.expon(scale=0.1))],
    [own(stats.poisson(0.7)), own(stats.poisson(12))],
    [own(stats.bernoulli(0.3))],
    [own(stats.gamma(0.01))],
    [own(stats.beta(0.05, 0.07))],
    [own(stats.cauchy())],
    [(stats.norm(), lambda size, rng: rng.standard_normal(size, dtype=np.float32))],
    [own(stats.multivariate_normal([1, -1], [[2, 1], [1, 1]]))],
    [trusted(lambda size, rng: np.maximum(rng.standard_normal(size), 0))],
    [own(stats.randint(0, 1000)), own(stats.geom(1.5e-5))],
    [own(stats.randint(0, 2**32))],
    [trusted(lambda size, rng: rng.poisson(1e5, size))],
    [(stats.lomax(20), lomax_in_float32)],
    [trusted(banana)],
    [by_density(lambda x: -0.7 * np.log(x) - x, own(stats.gamma(0.3))[1])],
    [by_density(lambda x: -(x[0] ** 2) / 2 - (x[1] - x[0] ** 2 / 2) ** 2 / 2, banana)],
]


def compiled(law, rng):
    return law if hasattr(law, "tables") else compile_law(law, SCHEDULE.looks[-1], rng)


def least_alpha(laws, samplers, rng):
    """The least α at which any look would reject, and the last look's findings.

    Never passing early only makes this harder.
    """
    trial, least = Trial(laws, rng), np.inf

    def source(case, size, look):
        return as_draws(samplers[case](size, rng), size, laws[case].shape)

    for look, total in enumerate(SCHEDULE.looks):
        draw_up_to(total, trial, source, [1] * len(laws), look)
        findings = trial.examine(SCHEDULE.level(look) / SCHEDULE.alpha)
        least = min(least, *(f.test.p_value / f.level for f in findings if f.level))
    return 0 if trial.impossible else least, findings


def false_fails(board, rng, runs):
    alphas, p_values = [], defaultdict(list)
    for cases in EXERCISES:
        laws = None
        for _ in range(runs):
            if not laws or laws[0].pools:  # The promise is over the pool's randomness too.
                laws = [compiled(law, rng) for law, _ in cases]
            least, findings = least_alpha(laws, [sample for _, sample in cases], rng)
            alphas.append(least)
            for finding in findings:
                if finding.stream[0] == 0:
                    p_values[finding.test.name].append(finding.test.p_value)
    for level in 0.1, 0.01, 0.001, 1e-6:
        rejections = int(np.sum(np.array(alphas) <= level))
        name = f"rejections in {len(alphas):,} runs at {level:g}"
        board.at_most(name, rejections, int(level * len(alphas)))
    # A test with a small share of α could be far off, and hardly show in the sum.
    for test in "lags", "coordinates together", "repeats", "far draws":
        low = np.array(p_values[test]) <= 0.05
        allowed = stats.binom.isf(0.001, len(low), 0.05)
        board.at_most(f"{test}: p-values up to 0.05, of {len(low):,}", low.sum(), allowed)


def tiny_calls(board, rng, runs, alpha=0.1):
    rejections = 0
    for law, sample in (
        (stats.norm(), lambda size, rng: rng.standard_normal(size)),
        (stats.poisson(0.7), lambda size, rng: rng.poisson(0.7, size)),
        trusted(lambda size, rng: rng.gumbel(size=size)),
    ):
        for _ in range(runs):
            laws = [compile_law(law, 2000, rng)]
            brief, runner = Brief("sample", "", ("size", "rng")), LocalRunner(sample, rng)
            source = DrawSource(runner, brief, Reader(sized=True), [{}], laws, [None], rng)
            rejections += bool(ends.check_ends(source, [1], alpha))
    board.at_most(
        f"rejections by tiny calls in {3 * runs:,} runs at {alpha}", rejections, 3 * runs * alpha
    )


def kept_pools(board, rng, runs, pools=2000, alpha=0.01):
    """The pool whose mean is furthest off, among many, is used again and again."""
    schedule, rates = Schedule.plan(alpha, effect=0.07), []

    def normal(size, rng):
        return rng.standard_normal(size)

    def drawn(seed, factor):
        return normal(PILOT_SIZE + factor * schedule.looks[-1], np.random.default_rng(seed))

    for factor in 1, KEPT_POOL_FACTOR:
        worst = max(range(pools), key=lambda seed: abs(drawn(seed, factor)[PILOT_SIZE:].mean()))
        law = law_of_sample(drawn(worst, factor), rng)
        laws = [law.thinned() if factor > 1 else law]
        outcomes = [
            run_looks(Trial(laws, rng), lambda case, size, look: normal(size, rng), schedule, [1])
            for _ in range(runs)
        ]
        rates.append(np.mean([each.outcome == "failed" for each in outcomes]) / alpha)
    print(f"      the worst of {pools:,} fresh pools fails right draws at {rates[0]:.2g} times α")
    board.at_most(f"false failures / α with the worst of {pools:,} kept pools", rates[1], 1)


def true_tail(bins, size, threshold, rng, runs=40_000):
    """P(Pearson's statistic is beyond `threshold`), by importance sampling.

    Dirichlet-multinomial counts are as uneven as the upper tail, and hypergeometric ones as even as
    the lower. Both have exact likelihood ratios to the multinomial.
    """
    inflation = threshold / (bins - 1)
    if inflation > 1:
        each = (size - inflation) / (inflation - 1) / bins
        counts = rng.multinomial(size, rng.dirichlet(np.full(bins, each), runs))
        proposal = np.sum(special.gammaln(each + counts) - special.gammaln(each), axis=1)
        proposal += special.gammaln(bins * each) - special.gammaln(bins * each + size)
    else:
        each = round(size / (1 - inflation) / bins)
        counts = rng.multivariate_hypergeometric([each] * bins, size, runs)
        proposal = np.sum(special.gammaln(each + 1) - special.gammaln(each + 1 - counts), axis=1)
        proposal += special.gammaln(bins * each + 1 - size) - special.gammaln(bins * each + 1)
    pearson = np.sum((counts - size / bins) ** 2, axis=1) / (size / bins)
    beyond = pearson >= threshold if inflation > 1 else pearson <= threshold
    return np.mean(np.exp(-size * np.log(bins) - proposal) * beyond)


def chi_square_margin(board, rng):
    nominal = 1e-6, 1e-8, 1e-10, 1e-12, tails.CHI_SQUARE_LEAST_P / tails.CHI_SQUARE_MARGIN
    print_heading("True ÷ limiting tail", "Draws", *(f"at {level:.0e}" for level in nominal))
    settings = [(f"{bins} bins", bins, tails.CHI_SQUARE_LEAST_DRAWS) for bins in (16, 64, 256)]
    settings.append(("64 bins, too even", 64, tails.TOO_EVEN_LEAST_DRAWS))
    worst = 0
    for name, bins, least in settings:
        quantile = stats.chi2(bins - 1).ppf if "even" in name else stats.chi2(bins - 1).isf
        for size in least, 10 * least:
            ratios = [true_tail(bins, size, quantile(level), rng) / level for level in nominal]
            print_row([name, f"{size:,}", *(f"{ratio:.2f}" for ratio in ratios)])
            worst = max(worst, *ratios)
    print()
    board.at_most("chi-square's true ÷ limiting tail, worst", worst, tails.CHI_SQUARE_MARGIN)


def chance_of(outcome, allowed, rival, alpha, rate):
    """An upper bound, exact to 1e-12, on the chance that a test of a rate ends in this outcome."""
    chance, running = 0.0, {(0, 0): 1.0}
    while sum(running.values()) > 1e-12:
        earlier, running = running, defaultdict(float)
        for (hits, misses), mass in earlier.items():
            for missed, step in (True, rate), (False, 1 - rate):
                test = RateTest(allowed, rival, alpha, hits, misses)
                test.add(missed)
                if not test.outcome:
                    running[test.hits, test.misses] += mass * step
                elif test.outcome == outcome:
                    chance += mass * step
    return chance + sum(running.values())


def rates(board):
    """Every path of the test is followed, so these are no estimates."""
    for allowed, rival in (0.1, 0.5), (0.05, 0.1), (0.5, 0.6):
        name = f"a rate of {allowed:g} against {rival:g}"
        fails = chance_of("failed", allowed, rival, ALPHA, allowed)
        board.at_most(f"{name}: the chance that the first fails", fails, ALPHA)
        passes = chance_of("passed", allowed, rival, ALPHA, rival)
        board.at_most(f"{name}: the chance that the second passes", passes, RATE_MISS)


if __name__ == "__main__":
    board, runs = Scoreboard(), int(sys.argv[1]) if sys.argv[1:] else RUNS
    chi_square_margin(board, np.random.default_rng(1))
    false_fails(board, np.random.default_rng(2), runs)
    tiny_calls(board, np.random.default_rng(3), runs)
    kept_pools(board, np.random.default_rng(4), 4 * runs)
    rates(board)
    board.finish()
