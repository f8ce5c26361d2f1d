"""What is wrong with failed draws: each fault as a sentence, a picture and a few lines of code.

All three come from the same counts. They describe the draws, and never guess at a cause: that is
for `mistakes.py`. None of them speaks of a test, or of the uniforms that the battery sees.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from fairdraw.checks.sampling.mistakes import habit_of
from fairdraw.checks.sampling.ranges import (
    Bins,
    Range,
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
    has_code,
    name_of,
)
from fairdraw.checks.snippets import literal
from fairdraw.reports.differences import ordinal
from fairdraw.reports.records import (
    Curves,
    Difference,
    DifferenceKind,
    Dots,
    Evidence,
    MassFunction,
    Pairs,
    Surplus,
)
from fairdraw.stats.agreements import Agreement
from fairdraw.stats.battery import Fault
from fairdraw.stats.draws import Draws, FloatArray, IntArray
from fairdraw.stats.laws import Law
from fairdraw.stats.table import MODULUS
from fairdraw.stats.tally import PAIRINGS
from fairdraw.stats.trial import Finding, Trial
from fairdraw.stats.views import DRAWS, REMAINDER, StickBreaking, Whitened

_MOST_DOTS = 60
_BEYOND_CHANCE = 20
#: A call for this many draws holds many pairs at any lag that is tested.
_ROOM_FOR_LAGS = 5000
#: A histogram shows a fault that has moved this share of the draws.
_PLAIN_IN_A_HISTOGRAM = 0.1


class Symptom(NamedTuple):
    difference: Difference
    #: It goes on from the call: "the draws are too large: …".
    words: str
    #: None where the histogram shows it best.
    figure: Evidence | None
    script: Script | None


@dataclass(frozen=True)
class Sample:
    """One quantity of all the draws of one case."""

    call: str
    trial: Trial
    case: int
    quantity: str
    #: The results of making one call twice, if that was done.
    twins: tuple[Draws, Draws] | None = None

    @property
    def law(self) -> Law:
        return self.trial.laws[self.case]

    def of(self, draws: Draws) -> FloatArray:
        with np.errstate(all="ignore"):
            return self.law.view.quantities(draws, self.trial.rng)[self.quantity]

    @cached_property
    def batches(self) -> list[FloatArray]:
        return [self.of(batch) for batch in self.trial.batches[self.case]]

    @cached_property
    def values(self) -> FloatArray:
        return np.concatenate(self.batches)

    @property
    def code(self) -> str | int:
        """How a script names the quantity."""
        return code_of(self.law, self.quantity)

    @property
    def name(self) -> str:
        return name_of(self.law, self.quantity)

    @property
    def noun(self) -> str:
        return DRAWS if self.quantity == DRAWS else f"the values of {self.name}"

    @property
    def subject(self) -> str:
        return self.call if self.quantity == DRAWS else f"{self.call}: {self.name}"

    def difference(self, kind: DifferenceKind) -> Difference:
        return Difference(kind, "" if self.quantity == DRAWS else self.name)

    def script(self, size: int, *lines: str) -> Script:
        return Script(size, "\n".join(lines), self.code)


# Which fault to show

# One fault trips other tests too: wrong margins make pairs look uneven. The root cause comes first.
_ROOTS_FIRST: tuple[Fault, ...] = (
    "repeats",
    "margin",
    "far",
    "too even",
    "dependence",
    "lag",
    "joint",
)


def clearest(findings: list[Finding], laws: Sequence[Law]) -> Finding:
    """The single case's finding that best shows why these findings reject."""
    rejections = [finding for finding in findings if finding.rejects]
    # Draws that crowd into a few values repeat too, but the crowding is what to mend.
    distances = [f.test.p_value for f in findings if f.test.name == "Kolmogorov–Smirnov"]
    if min(distances) < 1e-15:
        rejections = [f for f in rejections if f.test.fault != "repeats"] or rejections
    fault = min((finding.test.fault for finding in rejections), key=_ROOTS_FIRST.index)
    rejections = [finding for finding in rejections if finding.test.fault == fault]
    # A quantity that a student can compute is easier to reason about than one derived from several.
    plain = [f for f in rejections if has_code(code_of(laws[f.stream[0] or 0], f.stream[1]))]
    quantity = max(plain or rejections, key=lambda finding: finding.strength).stream[1]
    return max(
        (f for f in findings if f.stream[0] is not None and f.stream[1] == quantity),
        key=lambda f: (f.test.fault == fault, f.strength),
    )


@np.errstate(all="ignore")  # Wrong draws may be as large as floats go.
def symptom_in(sample: Sample, findings: list[Finding]) -> Symptom:
    """`findings` are those of all the streams."""
    has_repeats = any(f.rejects and f.test.fault == "repeats" for f in findings)
    if sample.trial.impossible:
        return _impossible(sample, sample.trial.impossible.reason)
    if (pair := sample.twins) and (habit := habit_of(*pair, has_repeats)) in _HABITS:
        return _HABITS[habit](sample, *map(sample.of, pair))
    finding = clearest(findings, sample.trial.laws)
    own = [each for each in findings if each.stream == finding.stream]
    fault, agreement = finding.test.fault, finding.test.agreement
    if fault == "repeats":
        return _repeats(sample)
    if fault == "too even":
        return _too_even(sample)
    if sample.quantity == REMAINDER and fault == "margin":
        return _remainders(sample)
    if fault == "far":
        symptom = _far(sample)
    elif fault == "joint" and agreement:
        symptom = _joint(sample, agreement)
    elif fault == "lag" and agreement:
        symptom = _dependent(sample, _at_a_lag(agreement))
    elif fault == "dependence":
        symptom = _dependent(sample, [_telling_grouping(own)])
    else:
        symptom = _margin(sample, own)
    if isinstance(sample.law.view, Whitened | StickBreaking) and isinstance(sample.code, str):
        words = "the coordinates do not vary together as they should"
        if fault in ("margin", "joint"):
            return _correlation(sample) or symptom._replace(words=words)
    return symptom


# A wrong law

_TRENDS: dict[Trend, str] = {
    "too large": "are too large",
    "too small": "are too small",
    "too wide": "are too spread out",
    "too narrow": "are not spread out enough",
    "shape": "have the wrong shape",
}


def _margin(sample: Sample, findings: list[Finding]) -> Symptom:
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
    count = f"{seen:,} of {size:,} were {worst.words}, where {_about(due)} should be"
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
    script = counting(worst, enough_to_see(size, _deviations(seen, due, size)), sample.code)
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


def _impossible(sample: Sample, reason: str) -> Symptom:
    values, support = sample.values, sample.law.tables[sample.quantity].support
    difference = sample.difference("impossible")
    tests = {
        f"yours < {support.low!r}": (values < support.low, f"below {support.low:.8g}"),
        f"yours > {support.high!r}": (values > support.high, f"above {support.high:.8g}"),
    }
    if support.lattice == 0:
        tests["yours % 1 > 0"] = values % 1 > 0, "not whole numbers"
    condition, (strays, words) = max(tests.items(), key=lambda test: test[1][0].sum())
    if not strays.any() and support.atoms is not None and len(support.atoms) <= _MOST_DOTS:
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


def _far(sample: Sample) -> Symptom:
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
        start = max(int(strays.argmax()) - _MOST_DOTS // 2, 0)
        shown = slice(start, start + _MOST_DOTS)
        marked = np.flatnonzero(strays[shown]).tolist()
        note = f"A right sampler gives none of the orange draws. In all, {count}."
        figure = Dots(sample.subject, _short(values[shown]), note, marked)
    drawn = enough_to_see(len(values), 2 * np.sqrt(strays.sum()))
    script = sample.script(
        drawn,
        f"yours = {YOURS}",
        f'print("How many of {drawn:,} are {words}?")',
        f'print("Yours:", np.sum({condition}))',
        _right(0),
    )
    words = f"{sample.noun} reach too far: {count}, where almost none should be"
    return Symptom(sample.difference("impossible"), words, figure, script)


def _remainders(sample: Sample) -> Symptom:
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
    drawn = enough_to_see(size, _deviations(seen[worst], due[worst], size))
    lines = (
        f'print("How many of {drawn:,} {words}?")\n'
        f'print("Yours:", np.sum({YOURS} % {divisor} == {worst}))\n'
        + _right(due[worst] * drawn / size)
    )
    subject = f"{sample.call}: the remainder on division by {divisor}"
    return Symptom(
        Difference("shape", "remainders", divisor),
        f"the draws favour some remainders: {seen[worst]:,} of {size:,} {words}, where"
        f" {_about(due[worst])} should",
        MassFunction(subject, [*map(float, range(divisor))], seen.tolist(), due.tolist(), 0),
        Script(drawn, lines),
    )


def _joint(sample: Sample, agreement: Agreement) -> Symptom:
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
        event = (
            "are both far out or both not" if agreement.of_spread else "are both high or both low"
        )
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
        _running_total(f"{sample.call}: {subject}", "surplus so far", events - agreement.due),
        Script(drawn, lines, None) if has_script else None,
    )


def _running_total(subject: str, quantity: str, terms: np.ndarray, due: float = 0) -> Curves:
    """A total over the draws, beside one that grows with the number of pairs until it is `due`."""
    steps = np.linspace(1, len(terms), 60).astype(int)
    theirs, right = np.cumsum(terms)[steps - 1], due * (steps / len(terms)) ** 2
    returned, expected = (
        list(zip(steps.tolist(), _short(y), strict=True)) for y in (theirs, right)
    )
    return Curves(subject, quantity, False, returned, expected, "draws")


def _correlation(sample: Sample) -> Symptom | None:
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
        _pairs(sample.call, special.ndtr(first), special.ndtr(rest), axes),
        Script(enough_to_see(len(draws), z[i, j]), script, None),
    )


# Draws that are not independent


def _reseeded(sample: Sample, first: FloatArray, second: FloatArray) -> Symptom:
    note = "The second call lies exactly on the first. Those of a right sampler differ."
    return Symptom(
        Difference("repeats", "calls"),
        f"{len(first):,} draws, asked for a second time, came back exactly as before",
        Dots(sample.subject, _short(first[:25]), note, again=_short(second[:25])),
        sample.script(
            5,
            f'print("Yours:", {YOURS})',
            f'print("And again:", {YOURS})',
            'print("Right: different draws each time")',
        ),
    )


def _constant(sample: Sample, first: FloatArray, second: FloatArray) -> Symptom:
    return Symptom(
        Difference("repeats", "one value"),
        f"all {len(first):,} draws of one call were {first[0]:.6g}",
        Dots(sample.subject, _short(first[:_MOST_DOTS]), "Random draws would scatter."),
        sample.script(5, f'print("Yours:", {YOURS})', 'print("Right: draws that differ")'),
    )


def _sorted(sample: Sample, first: FloatArray, second: FloatArray) -> Symptom:
    order = "increasing" if first[0] < first[-1] else "decreasing"
    every = 1 + len(first) // 100
    note = f"One in every {every} draws of a call. Independent draws would scatter, with no trend."
    return Symptom(
        Difference("dependent", "order"),
        f"all {len(first):,} draws of one call came in {order} order",
        Dots(sample.subject, _short(first[::every]), note, every=every),
        sample.script(12, f'print("Yours:", {YOURS})', 'print("Right: draws in no order")'),
    )


_HABITS: dict[str | None, Callable[[Sample, FloatArray, FloatArray], Symptom]] = {
    "reseeded": _reseeded,
    "constant": _constant,
    "sorted": _sorted,
    "too even": lambda sample, *_: _too_even(sample),
}


def _repeats(sample: Sample) -> Symptom:
    values, size = sample.values, len(sample.values)
    is_repeat = np.ones(size, dtype=bool)
    is_repeat[np.unique(values, return_index=True)[1]] = False
    table = sample.law.tables[sample.quantity]
    chance = 0 if table.support.lattice is None else table.double.point_mass / 2
    figure: Evidence
    if is_repeat[-_MOST_DOTS:].sum() > 5 and len(np.unique(values[-30:])) < 25:
        shown = values[-30:]
        marked = [i for i, value in enumerate(shown) if value in shown[:i]]
        note = "Each orange draw is exactly equal to an earlier one."
        figure = Dots(sample.subject, _short(shown), note, marked)
    else:
        figure = _running_total(sample.subject, "repeats so far", is_repeat, chance * size**2)
    drawn = enough_to_see(size, np.sqrt(is_repeat.sum()) / 2)
    if chance:  # Repeats grow with the square of the draws, by chance too.
        drawn = min(drawn, size)
    return Symptom(
        sample.difference("repeats"),
        f"{sample.noun} repeat: {is_repeat.sum():,} of {size:,} exactly equal an earlier one, far"
        " more than chance gives",
        figure,
        sample.script(
            drawn,
            f'print("How many of {drawn:,} are different?")',
            f'print("Yours:", np.size(np.unique({YOURS})))',
            _right(max(drawn - chance * drawn**2, 0)),
        ),
    )


def _too_even(sample: Sample) -> Symptom:
    size = len(sample.values)
    bins = Bins.at(np.arange(1, 32) / 32, sample.law, sample.quantity)
    observed, expected = bins.counts(sample.values), bins.masses * size
    example = sample.trial.rng.multinomial(size, bins.masses / bins.masses.sum())
    theirs = np.sqrt(np.mean((observed - expected) ** 2))
    chance = np.sqrt(np.mean(expected * (1 - bins.masses)))
    count = (
        f"with {size:,} of them in {len(observed)} ranges, the counts miss their averages by about"
        f" {theirs:.2g}, where chance misses by about {chance:.2g}"
    )
    middle = bins.cuts[len(bins.cuts) // 2]
    sd = np.sqrt(1000 * middle.below * (1 - middle.below))
    return Symptom(
        sample.difference("too even"),
        f"{sample.noun} are too evenly spread to be random: {count}",
        Surplus(
            sample.subject,
            [cut.text for cut in bins.cuts],
            observed.tolist(),
            expected.round(3).tolist(),
            [],
            "Random draws miss by more than yours, as the grey bars of a right sampler do.",
            example=example.tolist(),
        ),
        sample.script(
            1000,
            f'print("In each of 8 calls, how many of 1,000 are at most {middle.text}?")',
            f'print("Yours:", np.array([np.sum({YOURS} <= {middle.text}) for _ in range(8)]))',
            f'print("Right: counts that vary by about", {sd:.0f})',
        ),
    )


class _Grouping(NamedTuple):
    """A way to take a call's draws two or three at a time."""

    groups: str
    #: What each member of a group is called, and where the members lie among so many draws.
    members: tuple[str, ...]
    slices: Callable[[int], list[slice]]
    #: Whether the last member's slice is of the draws in reverse.
    is_folded: bool = False
    #: Whether it depends on where a call begins and ends.
    is_by_place: bool = False

    def columns(self, batches: Sequence[FloatArray]) -> list[FloatArray]:
        parts = []
        for batch in batches:
            *others, last = self.slices(len(batch))
            source = batch[::-1] if self.is_folded else batch
            parts.append([*(batch[each] for each in others), source[last]])
        return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _in_steps(offset: int, length: int) -> Callable[[int], list[slice]]:
    def slices(size: int) -> list[slice]:
        end = offset + (size - offset) // length * length
        return [slice(offset + place, end, length) for place in range(length)]

    return slices


_NEXT = "a draw", "the next"
_TRIPLES = _Grouping("runs of three draws", (*_NEXT, "the one after"), _in_steps(0, 3))
_PAIRINGS = dict(
    zip(
        PAIRINGS,
        [
            _Grouping("pairs of neighbours", _NEXT, _in_steps(0, 2)),
            _Grouping("pairs of neighbours", _NEXT, _in_steps(1, 2)),
            _Grouping(
                "pairs that lie half a call apart",
                ("a draw", "the one half a call later"),
                lambda size: [slice(0, size // 2, 1), slice(size // 2, size // 2 * 2, 1)],
                is_by_place=True,
            ),
        ],
        strict=True,
    )
)


def _telling_grouping(findings: list[Finding]) -> _Grouping:
    dependent = [finding for finding in findings if finding.test.fault == "dependence"]
    paired = [f for f in dependent if f.test.pairing is not None and f.rejects]
    test = max(paired or dependent, key=lambda finding: finding.strength).test
    return _TRIPLES if test.pairing is None else _PAIRINGS[PAIRINGS[test.pairing]]


def _at_a_lag(agreement: Agreement) -> list[_Grouping]:
    """The pairs at its lag or, if it has none, each way to fold a call's draws in half."""

    def apart(lag: int, size: int) -> list[slice]:
        return [slice(0, max(size - lag, 0), 1), slice(lag, size, 1)]

    def folded(first: int, last: int, size: int) -> list[slice]:
        half = max(size - first - last, 0) // 2
        return [slice(first, first + half, 1), slice(last, last + half, 1)]

    if agreement.between:
        lag = int(agreement.between[0])
        members = "a draw", f"the one {lag:,} later"
        return [_Grouping(f"pairs of draws {lag:,} apart", members, partial(apart, lag))]
    groups, members = "pairs that lie equally far from a call's two ends", ("a draw", "its mirror")
    folds = (0, 0), (0, 1), (1, 0), (0, 2), (2, 0)
    return [_Grouping(groups, members, partial(folded, *fold), True, True) for fold in folds]


def _dependent(sample: Sample, groupings: Sequence[_Grouping]) -> Symptom:
    """The most surprising count of pairs or triples, by any of these groupings."""
    # A batch may hold several calls, so places within a call are truest in the twins.
    sources = [sample.batches]
    if sample.twins and groupings[0].is_by_place:
        sources.insert(0, [sample.of(twin) for twin in sample.twins])
    for batches in sources:
        cells = [(*_worst_cell(sample, each.columns(batches)), each) for each in groupings]
        score, ranges, grouping = max(cells, key=lambda cell: cell[0])
        if score > _BEYOND_CHANCE:
            break
    columns = grouping.columns(batches)
    size = len(columns[0])
    held = [each.holds(column) for each, column in zip(ranges, columns, strict=True)]
    seen, mass = int(np.all(held, axis=0).sum()), float(np.prod([each.mass for each in ranges]))
    names = "first", "second", "third"
    *others, last = (f"the {name} {each.words}" for name, each in zip(names, ranges, strict=False))
    cell = f"{', '.join(others)} and {last}"

    drawn = enough_to_see(len(sample.values), _deviations(seen, mass * size, size))
    drawn = max(drawn, _ROOM_FOR_LAGS)
    slices = grouping.slices(drawn)
    lines = [
        f"{name} = yours[{each.start}:{each.stop}:{each.step}]"
        for name, each in zip(names, slices, strict=False)
    ]
    if grouping.is_folded:
        lines[-1] = lines[-1].replace("yours", "np.flip(yours)")
    conditions = [f"({each.condition(name)})" for name, each in zip(names, ranges, strict=False)]
    script = sample.script(
        drawn,
        f"yours = {YOURS}",
        *lines,
        f'print("How many {grouping.groups} have {cell}?")',
        f'print("Yours:", np.sum({" & ".join(conditions)}))',
        _right(mass * len(range(drawn)[slices[0]])),
    )
    # Of three, the last two are drawn for those runs whose first lies in the cell.
    table, kept = sample.law.tables[sample.quantity], held[0] | (len(columns) == 2)
    first, second = (table.uniforms(column[kept], sample.trial.rng) for column in columns[-2:])
    subject = sample.subject + (f", after a draw {ranges[0].words}" if columns[2:] else "")
    return Symptom(
        Difference("dependent", grouping.groups),
        f"{sample.noun} are not independent: {seen:,} of {size:,} {grouping.groups} had {cell},"
        f" where {_about(mass * size)} should",
        _pairs(subject, first, second, (grouping.members[-2], grouping.members[-1])),
        script,
    )


def _worst_cell(sample: Sample, columns: Sequence[FloatArray]) -> tuple[float, list[Range]]:
    """A range for each column, in all of which the rows lie most surprisingly often or seldom."""
    best: tuple[float, list[Range]] = -1.0, []
    for count in 2, 4, 8, 16:
        bins = Bins.at(np.arange(1, count) / count, sample.law, sample.quantity)
        shape = (len(bins.masses),) * len(columns)
        cells = np.ravel_multi_index([bins.locate(column) for column in columns], shape)
        due = reduce(np.multiply.outer, [bins.masses] * len(columns)).ravel() * len(cells)
        scores = surprise(np.bincount(cells, minlength=len(due)), due)
        # The worst of many cells is bad by chance alone.
        score = scores.max() - 2 * np.log(len(due))
        if score > best[0] or not best[1]:
            places = map(int, np.unravel_index(scores.argmax(), shape))
            best = score, [Range(bins, place, place + 1) for place in places]
    return best


def _pairs(subject: str, first: FloatArray, second: FloatArray, axes: tuple[str, str]) -> Pairs:
    """Pairs of uniforms, on the grid on which they are most plainly uneven."""

    def counted(side: int) -> IntArray:
        return np.histogram2d(first, second, side, [[0, 1], [0, 1]])[0].astype(np.intp)

    def score(counts: IntArray) -> float:
        return unevenness(counts, np.full(counts.shape, counts.mean()))

    grids = [counted(side) for side in (2, 4, 8, 16)]
    # The finest says most, so long as it stands well clear of chance.
    plain = [counts for counts in grids if score(counts) > 15]
    return Pairs(subject, (plain[-1] if plain else max(grids, key=score)).tolist(), axes)


def _deviations(seen: int, due: float, size: int) -> float:
    """How far a count is from what is due, in standard deviations of the larger of the two."""
    variance = max(count * (1 - count / size) for count in (seen, due))
    return abs(seen - due) / float(np.sqrt(max(variance, 1e-9)))


def _about(expected: float) -> str:
    return "almost none" if expected < 1.5 else f"about {expected:,.0f}"


def _right(expected: float) -> str:
    return f'print("Right: about", {expected:.0f})'


def _short(values: FloatArray) -> list[float]:
    return [float(f"{value:.7g}") for value in np.clip(values, -1e300, 1e300)]
