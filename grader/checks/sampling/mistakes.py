"""Names the mistake behind a failed sampler or kernel.

The explanations come from three places, and the sections below follow them.

1. Symptoms, such as reseeding or sorting, show in the draws themselves.
2. The author's declared mistakes are simulated when the exercise is compiled.
3. Slips, such as 1 / rate for rate, are simulated on demand, by giving the solution altered
   arguments.

A simulated mistake fits if the student's draws pass the battery with its law in place of the right
one. `diagnose` names a mistake only if nothing else fits, and never changes the verdict.
"""

import math
import warnings
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Protocol

import numpy as np
from numpy.random import PCG64, Generator

from fairdraw.checks.exercise import only
from fairdraw.checks.sampling.readers import DrawSource
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.budget import Schedule
from fairdraw.stats.draws import Draws, Malformed, shape_of
from fairdraw.stats.laws import Law, law_of_sample
from fairdraw.stats.sequential import Rival, estimate_rival
from fairdraw.stats.trial import Finding, Trial, is_far_off

# Symptoms

#: The symptom of draws that may well be independent, but come from another law.
ANOTHER_LAW = "another law"

#: The symptoms whose cause is plain enough to need no declared mistake.
ADVICE = {
    "reseeded": "Each call must draw afresh. Does your function set a seed or make a seeded"
    " generator? Leave that to the grader. Or nothing random may reach its result, as when it hands"
    " out a sample that was drawn outside it, or runs a chain that never moves.",
    "constant": "Every draw of a call is the same. Do you draw once and reuse the value, or set a"
    " seed before each draw?",
    "too even": "Your draws fill the quantiles evenly, as a grid or a stratified sample does. Each"
    " draw must be independent of the others.",
    "sorted": "Your draws come out sorted, so they are not independent. Keep the order of drawing.",
    "doubled": "Each value comes twice. Do you use one uniform, or one formula, for two draws?",
}


def symptom_of(trial: Trial, findings: list[Finding], twins: Iterable[tuple[Draws, Draws]]) -> str:
    """Classify how a trial fails. `twins` are pairs of results of the same call."""
    faults = {finding.test.fault for finding in findings if finding.rejects}
    # Dependence inflates the tests of the margins too, but not nearly as far as a wrong law does.
    margins_right = not trial.impossible and not is_far_off(findings)

    twins = list(twins)
    varies = any(len(np.unique(_flat(first))) > 1 for first, _ in twins)
    for first, second in twins:
        habit = habit_of(first, second, repeats="repeats" in faults)
        if habit == "constant" and varies:  # A wrong law may be a point at one edge of the range.
            continue
        if habit:
            return "growing" if habit == "sorted" and not margins_right else habit
    if any(law.shape != () for law in trial.laws):
        return ANOTHER_LAW  # Dependence within a vector is a matter of its law.
    if "repeats" in faults and margins_right:
        _, counts = np.unique(trial.draws(0), return_counts=True)
        return "doubled" if np.mean(counts == 2) > 0.9 else ANOTHER_LAW
    if faults & {"margin", "far"} or trial.impossible or not faults:
        return ANOTHER_LAW
    if "too even" in faults:
        return "too even"
    if "dependence" not in faults:
        return "lag" if "lag" in faults else ANOTHER_LAW
    test = max((f for f in findings if f.test.fault == "dependence"), key=lambda f: f.strength).test
    return f"{test.name} {np.sign(test.value)} of pairing {test.pairing}"


def habit_of(first: Draws, second: Draws, repeats: bool) -> str | None:
    """A fault that two equal calls show directly, beyond any doubt."""
    if len(first) < 64:
        return None
    a, b = _flat(first), _flat(second)
    counts = np.unique(a, return_counts=True)[1]
    if len(counts) == 1 and repeats:
        return "constant"
    if len(a) - counts.max(initial=0) < 32:  # So little varies that chance could do any of this.
        return None
    is_sorted = a is first and bool(np.all(a[1:] >= a[:-1]) or np.all(a[1:] <= a[:-1]))
    if np.array_equal(a, b) and not is_sorted:
        return "reseeded"
    if len(counts) > 64 and np.array_equal(np.sort(a), np.sort(b)):
        return "too even"
    return "sorted" if is_sorted else None


def _flat(draws: Draws) -> Draws:
    if draws.dtype == object:
        return np.concatenate([[], *draws[:4096]])
    if draws.dtype.names:
        return draws.view(float)
    return draws.ravel() if draws.ndim > 1 else draws


# Declared mistakes

#: The level at which draws must pass under a wrong law. The battery's true size is well below it.
_FIT_LEVEL = 0.005
_GLANCE = 256


class WrongLaw(Protocol):
    """A law that a failed sampler may be drawing from, with its explanation."""

    @property
    def message(self) -> str: ...

    def laws(self, size: int) -> Sequence[Law] | None:
        """Each case's law, sharp enough to judge `size` draws; None if it has no such laws."""


@dataclass(frozen=True)
class DeclaredMistake:
    """A declared mistake, known by what it drew."""

    message: str
    #: How it fails: a trial's symptom, or a way of being malformed.
    symptom: str
    samples: list[Draws]
    #: Whether it may pass more than one time in twenty, so that a pass does not rule it out.
    is_faint: bool = False
    #: The case in which it gave NaN or overflowed, if it did.
    overflows_in: int | None = None
    _laws: list[Law] = field(default_factory=list)

    def laws(self, size: int) -> Sequence[Law] | None:
        # A pool is costly to sort, and most runs never need it.
        if not self._laws:
            self._laws.extend(law_of_sample(s, np.random.default_rng(0)) for s in self._draws())
        return self._laws or None

    def packed(self) -> "DeclaredMistake":
        """A copy with half the draws, which compresses well. It only names a failure."""
        samples = [_packed(sample[: len(sample) // 2]) for sample in self.samples]
        return _PackedMistake(self.message, self.symptom, samples, self.is_faint, self.overflows_in)

    def _draws(self) -> list[Draws]:
        return self.samples


class _PackedMistake(DeclaredMistake):
    def _draws(self) -> list[Draws]:
        return [np.random.default_rng(0).permutation(sample) for sample in self.samples]


def _packed(draws: Draws) -> Draws:
    """Rounded to single precision's digits, but not to its range. Plain numbers are sorted."""
    if draws.dtype.hasobject or draws.dtype.kind not in "fV" or draws.itemsize % 8:
        return draws
    fractions, exponents = np.frexp(np.ascontiguousarray(draws).view(float))
    rounded = np.ldexp(fractions.astype(np.float32).astype(float), exponents).view(draws.dtype)
    return np.sort(rounded) if rounded.ndim == 1 else rounded


def fits(wrong: WrongLaw, draws: Sequence[Draws], rng: Generator) -> bool:
    """Whether the draws pass the battery under a wrong law. A few draws rule most out."""
    glanced = (wrong.in_first_case if isinstance(wrong, Slip) else wrong).laws(_GLANCE)
    if not glanced or not passes([draws[0][:_GLANCE]], glanced[:1], rng, level=1e-4):
        return False
    laws = wrong.laws(max(map(len, draws)))
    return laws is not None and passes(draws, laws, rng)


def passes(
    draws: Sequence[Draws], laws: Sequence[Law], rng: Generator, level: float = _FIT_LEVEL
) -> bool:
    shapes = [shape_of(batch) for batch in draws]
    return shapes == [law.shape for law in laws] and Trial.of(draws, laws, rng).passes(level)


#: Evidence against the right law, in nats. About 20 reject, so with the first amount a mistake's
#: likelihood ratio is known far better than any verdict needs. With less than the second, it is
#: mostly noise.
_ENOUGH_EVIDENCE = 400
_LEAST_EVIDENCE = 30
#: A mistake that is due to give this much before it could pass is nearly always caught.
_SURE_EVIDENCE = 45


def draws_to_simulate(size: int, shares: Sequence[float], case: int) -> int:
    """`size`, or fewer from a case with a small share: it is costly, and students give few."""
    return min(size, max(32, round(4 * size * shares[case] / max(shares))))


def simulate_mistake(
    message: str, source: DrawSource, schedule: Schedule, shares: Sequence[float]
) -> tuple[DeclaredMistake, Rival | None]:
    """Draw from a mistake until it is known from the right law.

    The rival is for a mistake so faint that a pass must wait until it is ruled out.
    """
    trial, cases = Trial(source.laws, source.rng), range(len(source.cases))
    most = schedule.looks[-1]
    for size in most // 8, most // 2, most * 3 // 2:
        try:
            with np.errstate(all="ignore"):
                for case in cases:
                    # Some mistakes show only at odd sizes.
                    trial.add(case, source(case, draws_to_simulate(size, shares, case) | 1, look=1))
        except Malformed as error:
            where = source.latest_case if error.symptom == "NaN" else None
            return DeclaredMistake(message, error.symptom, [], trial.size > most, where), None
        except ArithmeticError:
            return DeclaredMistake(message, "overflow", [], overflows_in=source.latest_case), None
        findings = trial.examine(schedule.alpha)
        symptom = symptom_of(trial, findings, source.twins.values())
        least_p = max(min(finding.test.p_value for finding in findings), 1e-300)
        per_draw = -math.log(least_p) / trial.size
        is_faint = per_draw * min(schedule.earliest_pass, trial.size) < _SURE_EVIDENCE
        if symptom != ANOTHER_LAW:
            return DeclaredMistake(message, symptom, [], is_faint), None
        rival, evidence = estimate_rival(trial.tallies)
        if least_p < 1e-100 or evidence >= _ENOUGH_EVIDENCE:
            break
    # A glaring mistake fails long before any pass, and a faint one would only delay it.
    needs_ruling_out = (is_faint or least_p >= 1e-100) and evidence > _LEAST_EVIDENCE
    if needs_ruling_out:  # It holds the pass back to the last look, if need be.
        if not any(law.pools for law in source.laws):
            per_draw = max(per_draw, evidence / trial.size)
        is_faint = per_draw * min(most, trial.size) < _SURE_EVIDENCE
    declared = DeclaredMistake(message, symptom, [trial.draws(case) for case in cases], is_faint)
    return declared, rival if needs_ruling_out else None


# Slips

#: Compiles a law from a case's number and its altered arguments, sharp enough for a number of
#: draws. It may raise anything.
LawOf = Callable[[int, Arguments, int], Law]

#: Enough to name a glaring slip, which is found in the first 2,000 draws or so.
_RECORDED_DRAWS = 4096

_OF_NUMBERS: list[tuple[Callable[[float], float], str, str]] = [
    (lambda x: 1 / x, "1 / `{0}` in place of `{0}`", "Did you mix up a rate and a scale?"),
    (math.sqrt, "the square root of `{0}` in its place", "Did you mix up a variance and an sd?"),
    (lambda x: x * x, "the square of `{0}` in its place", "Did you mix up a variance and an sd?"),
    (lambda x: x - 1, "`{0}` - 1 in place of `{0}`", "Does a loop or a formula stop one short?"),
    (lambda x: x + 1, "`{0}` + 1 in place of `{0}`", "Does a loop or a formula go one too far?"),
    (lambda x: 1 - x, "1 - `{0}` in place of `{0}`", "Is a comparison the wrong way round?"),
    (lambda x: -x, "-`{0}` in place of `{0}`", "Check its sign."),
    (lambda x: type(x)(1), "`{0}` = 1, whatever is passed", "Is `{0}` unused or overwritten?"),
    (lambda x: type(x)(0), "`{0}` = 0, whatever is passed", "Is `{0}` unused or overwritten?"),
]


@dataclass(frozen=True)
class Slip:
    """The solution, run on altered arguments."""

    message: str
    cases: Sequence[Arguments]
    law_of: LawOf
    #: The one argument that it alters, if it alters only one.
    argument: str = ""
    _laws: dict[int, list[Law] | None] = field(default_factory=dict)

    @cached_property
    def in_first_case(self) -> "Slip":
        """The slip on the first case alone, for a first look: others may be costly."""
        return Slip(self.message, self.cases[:1], self.law_of)

    def laws(self, size: int) -> Sequence[Law] | None:
        size = 4 ** math.ceil(math.log(size, 4))  # A few sizes serve a whole class.
        if size not in self._laws:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._laws[size] = [self.law_of(*case, size) for case in enumerate(self.cases)]
            except Exception:  # The altered arguments make no sense, so no one made this slip.
                self._laws[size] = None
        return self._laws[size]

    def recorded(self) -> "RecordedSlip | None":
        """The slip without the solution. Only laws of one number are small enough to hand out."""
        for slip in self.in_first_case, self:
            glanced = slip.laws(_GLANCE)
            if not glanced or any(law.shape != () and len(law.tables) > 1 for law in glanced):
                return None
        assert glanced
        laws = self.laws(_RECORDED_DRAWS) if any(law.pools for law in glanced) else glanced
        if laws:
            return RecordedSlip(self.message, laws, self.cases, self.argument)
        return None


@dataclass(frozen=True)
class RecordedSlip:
    """A slip whose laws were computed in advance, for a release."""

    message: str
    known: Sequence[Law]
    cases: Sequence[Arguments] = ()
    argument: str = ""

    def laws(self, size: int) -> Sequence[Law] | None:
        too_many = size > _RECORDED_DRAWS and any(law.pools for law in self.known)
        return None if too_many else self.known


class _LimitedGenerator(Generator):
    uses_left: int

    def __getattribute__(self, name: str) -> Any:
        state = object.__getattribute__(self, "__dict__")
        state["uses_left"] -= 1
        if state["uses_left"] < 0:
            raise TimeoutError
        return super().__getattribute__(name)


def limited_generator(seed: int, size: int) -> Generator:
    """A generator that can be used only so often, since altered arguments may never finish."""
    rng = _LimitedGenerator(PCG64(seed))
    rng.uses_left = 300 * (size + 1000)
    return rng


def slips(cases: Sequence[Arguments], fixed: Container[str], law_of: LawOf) -> list[Slip]:
    """Every slip that changes the cases, less those that change them as an earlier one does."""
    found: list[Slip] = []
    seen = [_numbers(cases)]
    for change, hint, altered in alterations(cases, fixed):
        if _numbers(altered) not in seen:
            seen.append(_numbers(altered))
            names = _altered_names(cases, altered)
            argument = names.pop() if len(names) == 1 else ""
            found.append(Slip(f"Your draws match {change}. {hint}", altered, law_of, argument))
    return found


def unseen_slips(cases: Sequence[Arguments], fixed: Container[str]) -> list[str]:
    """The slips that leave every case as it is, such as 1 / rate when the only rate is 1."""
    return [
        change
        for change, _, altered in alterations(cases, fixed)
        if _numbers(altered) == _numbers(cases)
    ]


def alterations(
    cases: Sequence[Arguments], fixed: Container[str]
) -> Iterator[tuple[str, str, Sequence[Arguments]]]:
    """Each slip: the change in words, a hint at its cause, and the altered cases."""
    passed = [name for name in cases[0] if name not in fixed]
    names = [name for name in passed if all(_is_number(case[name]) for case in cases)]
    for name in names:
        for alter, change, hint in _OF_NUMBERS:
            try:
                altered = [{**case, name: alter(case[name])} for case in cases]
            except (ValueError, ZeroDivisionError):
                continue
            yield change.format(name), hint.format(name), altered
    for a, b in combinations(names, 2):
        swapped = [{**case, a: case[b], b: case[a]} for case in cases]
        yield f"`{a}` and `{b}` the other way round", "Check the order of the arguments.", swapped


def _altered_names(cases: Sequence[Arguments], altered: Sequence[Arguments]) -> set[str]:
    pairs = zip(cases, altered, strict=True)
    return {name for case, other in pairs for name in case if case[name] is not other[name]}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def _numbers(cases: Sequence[Arguments]) -> list[list[Any]]:
    return [[value for value in case.values() if _is_number(value)] for case in cases]


# The diagnosis

#: With fewer draws than this, too many unlisted mistakes look like listed ones.
LEAST_DRAWS = 2000

_OFF_BY_ONE = "Every draw is 1 too {}. Check where your count starts, and when it stops."


def diagnose(
    trial: Trial,
    findings: list[Finding],
    twins: Iterable[tuple[Draws, Draws]],
    declared: Sequence[DeclaredMistake],
    slips: Sequence[WrongLaw],
) -> str | None:
    """The one explanation that fits a failed trial, or None."""
    symptom = symptom_of(trial, findings, twins)
    if symptom != ANOTHER_LAW:
        return by_symptom(symptom, declared) or ADVICE.get(symptom)
    if trial.size < LEAST_DRAWS:
        return None

    draws = [trial.draws(case) for case in range(len(trial.laws))]
    # A declared mistake is often a slip too, and then has the better words.
    if named := [m.message for m in declared if m.symptom == symptom and fits(m, draws, trial.rng)]:
        return only(named)
    named = [slip.message for slip in slips if fits(slip, draws, trial.rng)]
    if all(law.shape == () and law.tables[law.primary].likely is not None for law in trial.laws):
        for shift, word in (1, "small"), (-1, "large"):
            if passes([batch + shift for batch in draws], trial.laws, trial.rng):
                named.append(_OFF_BY_ONE.format(word))
    return only(named)


def by_overflow(case: int, declared: Sequence[DeclaredMistake]) -> str | None:
    """The mistake that overflows first in the very case in which the student's code first did."""
    return only([mistake.message for mistake in declared if mistake.overflows_in == case])


def by_symptom(symptom: str, declared: Sequence[DeclaredMistake]) -> str | None:
    return only([mistake.message for mistake in declared if mistake.symptom == symptom])
