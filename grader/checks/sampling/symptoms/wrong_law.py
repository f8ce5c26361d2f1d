"""The symptoms of draws that come from a wrong law."""

import numpy as np
from scipy import special

from fairdraw.checks.sampling.ranges import (
    Trend,
    surprise,
    telling_bins,
    unevenness,
    worst_range,
)
from fairdraw.checks.sampling.scripts import (
    YOURS,
    Script,
    code_of,
    counting,
    enough_to_see,
    name_of,
)
from fairdraw.checks.sampling.symptoms.sample import (
    MOST_DOTS,
    Sample,
    Symptom,
    about,
    deviations,
    pairs_figure,
    print_right,
    running_total,
    short,
)
from fairdraw.checks.snippets import literal
from fairdraw.reports.differences import ordinal
from fairdraw.reports.records import (
    Difference,
    Dots,
    MassFunction,
    Surplus,
)
from fairdraw.stats.agreements import Agreement
from fairdraw.stats.draws import FloatArray, IntArray
from fairdraw.stats.table import MODULUS
from fairdraw.stats.trial import Finding
from fairdraw.stats.views import REMAINDER, StickBreaking, Whitened

#: A histogram shows a fault that has moved this share of the draws.
_PLAIN_IN_A_HISTOGRAM = 0.1

_TRENDS: dict[Trend, str] = {
    "too large": "are too large",
    "too small": "are too small",
    "too wide": "are too spread out",
    "too narrow": "are not spread out enough",
    "shape": "have the wrong shape",
}


def margin(sample: Sample, findings: list[Finding]) -> Symptom:
    values, size = sample.values, len(sample.values)
    bins = telling_bins(values, sample.law, sample.quantity)
    if not bins.cuts:
        words = f"{sample.noun} {_TRENDS['shape']}"
        return Symptom(sample.difference("shape"), words, None, None)
    worst, trend = worst_range(values, bins, _trend(findings))
    seen, due = int(worst.holds(values).sum()), worst.mass * size
    worst = worst.merged()
    bins = worst.bins
    is_tail = worst.is_outside or worst.start == 0 or worst.end > len(bins.cuts)
    if is_tail and due < 0.01 * seen and seen < 0.01 * size:
        return _strays(sample, worst.holds(values), worst.words, worst.condition("yours"))
    count = f"{seen:,} of {size:,} were {worst.words}, where {about(due)} should be"
    observed, expected = bins.counts(values), bins.masses * size
    figure = None
    if abs(seen - due) < _PLAIN_IN_A_HISTOGRAM * size:
        labels, expected = [cut.text for cut in bins.cuts], expected.round(3)
        figure = Surplus(
            sample.subject,
            labels,
            observed.tolist(),
            expected.tolist(),
            worst.marked,
            f"In orange: {count}.",
        )
    script = counting(worst, enough_to_see(size, deviations(seen, due, size)), sample.code)
    fault = _TRENDS[trend]
    if trend == "shape" and is_tail and worst.mass < 0.02:
        fault = f"reach far out too {'often' if seen > due else 'seldom'}"
    words = f"{sample.noun} {fault}: {count}"
    return Symptom(sample.difference(trend), words, figure, script)


def _trend(findings: list[Finding]) -> Trend:
    """Read from the scores of ranks, which a few wild draws cannot sway."""
    z = {finding.test.name: finding.test.value for finding in findings}
    location, spread, *finer = (z[f"Legendre {degree}"] for degree in range(1, 9))
    if max(abs(location), abs(spread)) < max(3.5, 0.5 * max(map(abs, finer))):
        return "shape"
    if abs(location) > 0.7 * abs(spread):
        return "too large" if location > 0 else "too small"
    return "too wide" if spread > 0 else "too narrow"


def impossible(sample: Sample, reason: str) -> Symptom:
    values, support = sample.values, sample.law.tables[sample.quantity].support
    difference = sample.difference("impossible")
    tests = {
        f"yours < {support.low!r}": (values < support.low, f"below {support.low:.8g}"),
        f"yours > {support.high!r}": (values > support.high, f"above {support.high:.8g}"),
    }
    if support.lattice == 0:
        tests["yours % 1 > 0"] = values % 1 > 0, "not whole numbers"
    condition, (strays, words) = max(tests.items(), key=lambda test: test[1][0].sum())
    if not strays.any() and support.atoms is not None and len(support.atoms) <= MOST_DOTS:
        lines = (
            f"yours = np.unique({YOURS})",
            'print("Yours, the values:", yours)',
            f'print("Right:", {literal(support.atoms)})',
            'print("Yours, how many values:", np.size(yours))',
            f'print("Right:", {len(support.atoms)})',
        )
        return Symptom(difference, reason, None, sample.script(10_000, *lines))
    if not strays.any():
        sums = f'print("Yours add up to:", {YOURS}.sum(axis=-1))\nprint("Right:", 1)'
        is_shares = isinstance(sample.law.view, StickBreaking)
        return Symptom(difference, reason, None, Script(5, sums, None) if is_shares else None)
    return _strays(sample, strays, words, condition)._replace(difference=difference, words=reason)


def far(sample: Sample) -> Symptom:
    values, support = sample.values, sample.law.tables[sample.quantity].support
    low, high = (float(f"{limit:.4g}") for limit in support.far)
    if np.sum(values > high) >= np.sum(values < low):
        return _strays(sample, values > high, f"above {high:g}", f"yours > {high!r}")
    return _strays(sample, values < low, f"below {low:g}", f"yours < {low!r}")


def _strays(sample: Sample, strays: np.ndarray, words: str, condition: str) -> Symptom:
    """Draws of which there should be none. `words` and `condition` say which they are."""
    values = sample.values
    count = f"{strays.sum():,} of {len(values):,} were {words}"
    figure = None
    # A histogram of whole numbers has no place for the others.
    is_lattice = sample.law.tables[sample.quantity].support.lattice is not None
    if strays.mean() < _PLAIN_IN_A_HISTOGRAM or (is_lattice and np.any(values % 1)):
        start = max(int(strays.argmax()) - MOST_DOTS // 2, 0)
        shown = slice(start, start + MOST_DOTS)
        marked = np.flatnonzero(strays[shown]).tolist()
        note = f"A right sampler gives none of the orange draws. In all, {count}."
        figure = Dots(sample.subject, short(values[shown]), note, marked)
    drawn = enough_to_see(len(values), 2 * np.sqrt(strays.sum()))
    script = sample.script(
        drawn,
        f"yours = {YOURS}",
        f'print("How many of {drawn:,} are {words}?")',
        f'print("Yours:", np.sum({condition}))',
        print_right(0),
    )
    words = f"{sample.noun} reach too far: {count}, where almost none should be"
    return Symptom(sample.difference("impossible"), words, figure, script)


def remainders(sample: Sample) -> Symptom:
    """Whole numbers that favour some remainders, by the smallest divisor that shows it well."""
    values, size = sample.values.astype(np.intp), len(sample.values)
    cells = sample.law.tables[REMAINDER].double
    below = cells.cumulative[cells.locate(np.arange(MODULUS, dtype=float)) + 1]
    masses = np.diff(sample.law.corrected(REMAINDER, below), prepend=0)

    def counts(divisor: int) -> tuple[IntArray, FloatArray]:
        due = size * masses.reshape(-1, divisor).sum(axis=0)
        return np.bincount(values % divisor, minlength=divisor), due

    divisors = [divisor for divisor in range(2, MODULUS + 1) if MODULUS % divisor == 0]
    divisor = max(divisors, key=lambda divisor: unevenness(*counts(divisor)))
    seen, due = counts(divisor)
    worst = int(np.argmax(surprise(seen, due)))
    words = f"leave a remainder of {worst} on division by {divisor}"
    if divisor == 2:
        words = "are odd" if worst else "are even"
    drawn = enough_to_see(size, deviations(seen[worst], due[worst], size))
    lines = (
        f'print("How many of {drawn:,} {words}?")\n'
        f'print("Yours:", np.sum({YOURS} % {divisor} == {worst}))\n'
        + print_right(due[worst] * drawn / size)
    )
    subject = f"{sample.call}: the remainder on division by {divisor}"
    return Symptom(
        Difference("shape", "remainders", divisor),
        f"the draws favour some remainders: {seen[worst]:,} of {size:,} {words}, where"
        f" {about(due[worst])} should",
        MassFunction(subject, [*map(float, range(divisor))], seen.tolist(), due.tolist(), 0),
        Script(drawn, lines),
    )


def joint(sample: Sample, agreement: Agreement) -> Symptom:
    """Two numbers of one draw that agree too often or too seldom, or one that is off by itself."""
    law, draws = sample.law, sample.trial.draws(sample.case)
    assert law.joint
    columns = law.view.columns(draws, law.view.quantities(draws, sample.trial.rng))
    cuts = np.broadcast_to(law.joint.cuts.T, (len(law.joint.names), 3))
    names, signs, conditions = [], [], []
    for name in map(str, agreement.between):
        low, middle, high = cuts[law.joint.names.index(name)].tolist()
        values, code = columns[name], f"yours[:, {code_of(law, name)}]"
        names.append(name_of(law, name))
        if agreement.of_spread:
            signs.append((values <= low) | (values > high))
            conditions.append(f"(({code} <= {low!r}) | ({code} > {high!r}))")
        else:
            signs.append(values > middle)
            conditions.append(f"({code} > {middle!r})")
    size, subject = len(draws), " and ".join(names)
    if len(signs) == 2:
        events, fault = signs[0] == signs[1], "do not depend on each other as they must"
        if agreement.of_spread:
            event = "are both far out or both not"
        else:
            event = "are both high or both low"
    else:
        events, fault = signs[0], "does not follow its law"
        event = "is far out" if agreement.of_spread else "is high"
    drawn = enough_to_see(size, abs(agreement.z))
    lines = (
        f"yours = {YOURS}\n"
        f'print("How often is it true that {subject} {event}?")\n'
        f'print("Yours:", np.mean({" == ".join(conditions)}))\n'
        f'print("Right: about", {agreement.due:.3f})'
    )
    has_script = all(isinstance(code_of(law, str(name)), int) for name in agreement.between)
    return Symptom(
        Difference("dependent", subject),
        f"{subject} {fault}: {'they' if signs[1:] else 'it'} {event} in {agreement.seen:.1%} of"
        f" {size:,} draws, where {agreement.due:.1%} is right",
        running_total(f"{sample.call}: {subject}", "surplus so far", events - agreement.due),
        Script(drawn, lines, None) if has_script else None,
    )


def correlation(sample: Sample) -> Symptom | None:
    """The two coordinates of a normal vector whose correlation is plainly wrong, if any is."""
    view, draws = sample.law.view, sample.trial.draws(sample.case)
    if not isinstance(view, Whitened):
        return None
    sds = np.linalg.norm(view.colouring, axis=0)
    right, theirs = view.colouring.T @ view.colouring / np.outer(sds, sds), np.corrcoef(draws.T)
    z = np.nan_to_num(abs(np.arctanh(theirs) - np.arctanh(right)) * np.sqrt(len(draws)), posinf=1e3)
    i, j = np.unravel_index(np.argmax(np.triu(z * (abs(right) < 0.999), 1)), z.shape)
    if i == j or z[i, j] < 5:
        return None
    first, second = ((draws - view.mean) / sds)[:, [i, j]].T
    rest = (second - right[i, j] * first) / np.sqrt(1 - right[i, j] ** 2)
    one, other = ordinal(int(i)), ordinal(int(j))
    axes = f"{one} coordinate", f"{other}, given the {one}"
    name = f"the correlation between the {one} and {other} coordinates"
    script = (
        f"yours = {YOURS}\n"
        f'print("What is {name}?")\n'
        f'print("Yours:", np.corrcoef(yours[:, {i}], yours[:, {j}])[0, 1])\n'
        f'print("Right: about", {right[i, j]:.3f})'
    )
    return Symptom(
        Difference("too large" if theirs[i, j] > right[i, j] else "too small", name),
        f"{name} is {theirs[i, j]:.3f}, where {right[i, j]:.3f} is right",
        pairs_figure(sample.call, special.ndtr(first), special.ndtr(rest), axes),
        Script(enough_to_see(len(draws), z[i, j]), script, None),
    )
