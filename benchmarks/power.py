"""Draws needed to catch each mistake 90% of the time at level 1e-6, in one look.

Ours is the unpaired battery, at what the paired test and the tiny calls leave of that level, on
real draws. KS, chi-square and the likelihood ratio read only cell counts, so those are drawn
directly, which makes hundreds of millions of draws affordable.
"""

import numpy as np
from scipy import special, stats
from scoreboard import Scoreboard, print_heading, print_row
from wrong_samplers import KNOWN, NEW, RELEASED

from fairdraw.stats.budget import ENDS_SHARE, PAIRS_SHARE
from fairdraw.stats.laws import compile_law
from fairdraw.stats.trial import Trial

ALPHA, POWER, RUNS, NEVER = 1e-6, 0.9, 400, 2e9
UNPAIRED_ALPHA, OUR_RUNS = ALPHA * (1 - PAIRS_SHARE) * (1 - ENDS_SHARE), 200
TAIL = 2.0 ** -np.arange(30, 11, -0.125)
LEVELS = np.unique(np.concatenate([TAIL, np.linspace(0, 1, 2049), 1 - TAIL]))


def cell_masses(wrong):
    """The wrong law's mass between the right law's quantiles, randomised over any atoms."""
    points = np.unique(wrong.law.ppf(LEVELS[1:-1]))
    right, actual = ([0, *cdf(points), 1] for cdf in (wrong.law.cdf, wrong.cdf))
    below = np.interp(LEVELS, right, actual)
    below[0], below[-1] = 0, 1
    return np.diff(np.maximum.accumulate(below))


def least_draws(enough):
    """Bisect, on the log scale, for the least n at which `enough(n)`."""
    low, high = 2.0, NEVER
    if not enough(int(high)):
        return np.inf
    while high / low > 1.01:
        middle = np.sqrt(low * high)
        low, high = (low, middle) if enough(int(middle)) else (middle, high)
    return high


def kolmogorov_smirnov(masses, rng):
    def enough(n):
        below = rng.multinomial(n, masses, RUNS).cumsum(axis=1) / n
        distances = np.abs(below - LEVELS[1:]).max(axis=1)
        return np.mean(distances * np.sqrt(n) > special.kolmogi(ALPHA)) >= POWER

    return least_draws(enough)


def chi_square(masses, rng):
    """On 64 equal bins."""
    masses = np.add.reduceat(masses, np.searchsorted(LEVELS, np.arange(64) / 64))

    def enough(n):
        counts = rng.multinomial(n, masses / masses.sum(), 10 * RUNS)
        pearson = np.sum((counts - n / 64) ** 2, axis=1) / (n / 64)
        return np.mean(pearson > stats.chi2.isf(ALPHA, 63)) >= POWER

    return least_draws(enough)


def likelihood_ratio(masses, rng):
    """The test with 90% power has size E[1 / ratio; it rejects], taken under the wrong law."""
    log_ratios = np.log(np.maximum(masses, 1e-300) / np.diff(LEVELS))

    def enough(n):
        totals = np.sort(rng.multinomial(n, masses, 5 * RUNS) @ log_ratios)
        rejected = totals[round((1 - POWER) * len(totals)) :]
        return special.logsumexp(-rejected) - np.log(len(totals)) <= np.log(ALPHA)

    return least_draws(enough)


def ours(wrong, alpha=UNPAIRED_ALPHA):
    """Seeded by the mistake, so that another version of the battery sees the very same draws."""
    law = compile_law(wrong.law, 0, np.random.default_rng(0))
    sizes = np.unique(2 * np.ceil(RELEASED[wrong.name] * np.geomspace(0.4, 0.65, 7))).astype(int)
    caught = np.zeros(len(sizes))
    for run in range(OUR_RUNS):
        theirs, own = np.random.default_rng([run, *wrong.name.encode()]).spawn(2)
        trial, draws = Trial([law], own), wrong.sample(sizes[-1], theirs).astype(float)
        for look, batch in enumerate(np.split(draws, sizes[:-1])):
            trial.add(0, batch)
            caught[look] += not trial.passes(alpha)
    rates = np.maximum.accumulate(caught / OUR_RUNS)
    if rates[-1] < POWER:
        return np.inf
    first = int(np.argmax(rates >= POWER))
    near = slice(max(first - 1, 0), first + 1)
    return float(np.interp(POWER, rates[near], sizes[near]))


def short(draws):
    if not np.isfinite(draws):
        return "never" if draws == np.inf else ""
    unit, size = ("M", 1e6) if draws >= 1e6 else ("k", 1e3) if draws >= 1e3 else ("", 1)
    return f"{draws / size:.3g}{unit}" if unit else f"{np.ceil(draws):.0f}"


def measure(mistakes, rng):
    print_heading("Mistake", "KS", "Chi-square", "Released", "Ours", "Likelihood ratio")
    for wrong in mistakes:
        masses = cell_masses(wrong)
        ks, chi, own = kolmogorov_smirnov(masses, rng), chi_square(masses, rng), ours(wrong)
        limit = likelihood_ratio(masses, rng) if wrong.independent else np.nan
        print_row([wrong.name, *map(short, [ks, chi, RELEASED[wrong.name], own, limit])])
        yield wrong, ks, chi, own, limit


if __name__ == "__main__":
    rng, board = np.random.default_rng(1), Scoreboard()
    known, new = list(measure(KNOWN, rng)), list(measure(NEW, rng))
    print()
    to_released = [own / RELEASED[wrong.name] for wrong, *_, own, _ in known + new]
    board.at_most("ours / the released battery, worst", max(to_released), 1.1)
    to_limit = [own / limit for wrong, *_, own, limit in known if wrong.is_parameter]
    board.at_most("ours / Neyman–Pearson on parameters, worst", max(to_limit), 1.3)
    board.at_least("KS / ours, median", np.median([ks / own for _, ks, _, own, _ in known]), 4)
    to_better = [own / min(ks, chi) for _, ks, chi, own, _ in new]
    board.at_most(
        "ours / the better of KS and chi-square on new mistakes, worst", max(to_better), 1.5
    )
    board.finish()
