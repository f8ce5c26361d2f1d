"""Checks one's own draws, samplers and kernels in this process: for pytest and notebooks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import name_of
from fairdraw.checks.exercise import Body
from fairdraw.checks.kernels.batches import BatchRunner
from fairdraw.checks.kernels.check import KernelSecrets
from fairdraw.checks.kernels.exercise import KERNEL_EFFECT, STEPS, KernelPlan
from fairdraw.checks.kernels.target import PILOT, Starts, Target
from fairdraw.checks.kernels.walks import ShadowRunner, Walker
from fairdraw.checks.pairing.partners import Batched
from fairdraw.checks.sampling import densities
from fairdraw.checks.sampling.check import SamplerCheck, SamplerSecrets
from fairdraw.checks.sampling.one_look import one_look
from fairdraw.checks.sampling.readers import Reader
from fairdraw.checks.seeds import derive, fresh_seed, stream
from fairdraw.reports.records import ExerciseResult
from fairdraw.reports.text import explain
from fairdraw.sandbox.runner import LocalRunner
from fairdraw.stats.budget import ALPHA, EFFECT, Schedule, check_alpha
from fairdraw.stats.draws import Malformed
from fairdraw.stats.laws import Law, Sample, compile_law
from fairdraw.stats.quadrature import Integrated
from fairdraw.stats.scipy_laws import draw_from, is_discrete, is_scipy_law
from fairdraw.stats.views import Quantities


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the check passed. It explains itself in pytest, and draws itself in Jupyter."""

    #: The words, the statistics and the evidence, as a report would have them.
    result: ExerciseResult
    #: Pass this to the same call to repeat it exactly.
    seed: int

    @property
    def passed(self) -> bool:
        return self.result.outcome == "passed"

    @property
    def draws(self) -> int:
        return self.result.draws

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return f"{explain(self.result)}\nRepeat this with seed={self.seed}."

    def __repr__(self) -> str:
        # pytest shows about 240 characters of this, on one line.
        words = " ".join(filter(None, [self.result.message, self.result.diagnosis]))
        return f"<{self.result.outcome}: {words} seed={self.seed}>"

    def _repr_html_(self) -> str:
        from fairdraw.reports.html.pages import exercise_fragment

        return exercise_fragment(self.result)


def check_draws(draws: Any, law: Any, alpha: float = ALPHA, seed: int | None = None) -> Verdict:
    """Test whether `draws`, one per row and in the order drawn, are independent and follow `law`.

    `law` is a SciPy distribution, or a trusted `sample(size, rng)`. Right draws fail with
    probability at most `alpha`. `seed` fixes the test's own randomness.
    """
    check_alpha(alpha)
    seed = fresh_seed() if seed is None else seed
    rng = stream(seed, "judge")
    try:
        size = len(draws)
    except TypeError:
        raise TypeError(
            f"draws must be an array with one draw per row, not {draws!r:.60}"
        ) from None
    if not size:
        raise ValueError("draws is empty")
    if np.ma.is_masked(draws):
        raise ValueError("draws has masked entries: pass draws.compressed() to leave them out")
    compiled = compile_law(law, max(4 * size, 10_000) if size < 250_000 else size + 750_000, rng)
    brief = Brief("draws", "", ())
    try:
        batch = compiled.read(draws, size)
    except Malformed as error:
        if error.symptom == "type":
            raise TypeError(f"draws must be numbers, not {draws!r:.60}") from None
        if error.symptom != "NaN":
            shape = "lists" if compiled.shape is None else f"shape {(size, *compiled.shape)}"
            raise ValueError(f"draws must have one draw per row, and so {shape}") from None
        return Verdict(brief.result("failed", "draws: some are NaN.", draws=size), seed)
    return Verdict(one_look(brief, "draws", batch, compiled, alpha, rng), seed)


def check_sampler(
    sample: Sample,
    law: Any = None,
    alpha: float = ALPHA,
    seed: int | None = None,
    *,
    log_density: Body | None = None,
    effect: float = EFFECT,
) -> Verdict:
    """Test whether `sample(size, rng)` gives independent draws from `law`, drawing as needed.

    `law` is a SciPy distribution, or a trusted `sample(size, rng)`. In its place, `log_density(x)`
    may give the log-density of one point, up to a constant. A right sampler fails with probability
    at most `alpha`. A shift or scale error of `effect` in the normal scores is caught at least 95%
    of the time; halving it takes four times the draws.
    """
    if not callable(sample):
        raise TypeError(f"sample must be a function sample(size, rng), not {sample!r:.60}")
    if (law is None) == (log_density is None):
        raise TypeError("check_sampler needs either a law or a log_density")
    if not (log_density is None or callable(log_density)):
        raise TypeError(f"log_density must be a function of one point, not {log_density!r:.60}")
    schedule = Schedule.plan(alpha, effect)
    seed = fresh_seed() if seed is None else seed
    brief = Brief(name_of(sample, "sample"), "", ("size", "rng"))
    names = getattr(sample, "__globals__", None)
    runner = LocalRunner(lambda size, rng: sample(size, rng), stream(seed, "sample"), names)
    if log_density is None:
        return Verdict(_against_law(runner, brief, law, schedule, seed), seed)
    return Verdict(_against_density(runner, brief, log_density, schedule, seed), seed)


def _against_law(
    runner: LocalRunner, brief: Brief, law: Any, schedule: Schedule, seed: int
) -> ExerciseResult:
    rng = stream(seed, "judge")
    laws = [compile_law(law, schedule.looks[-1], rng)]
    check = SamplerCheck(brief, Reader(sized=True), [{}], laws, [1], schedule)
    partners = [partner] if (partner := _partner(law, laws[0])) else []
    check = check.paired_with(partners, derive(seed, "pairs"), trusts_library=False)
    return check.judge(runner, rng, SamplerSecrets(right_answers=partners))


def _against_density(
    runner: LocalRunner, brief: Brief, log_density: Body, schedule: Schedule, seed: int
) -> ExerciseResult:
    rng = stream(seed, "density")
    try:
        pilot = densities.as_pilot(runner.call({"size": densities.PILOT_SIZE}))
        target = densities.target_of(log_density, pilot, rng)
    except Malformed as error:
        return brief.result("failed", f"{brief.id}(size={densities.PILOT_SIZE}) {error}.")
    if isinstance(target, Integrated):
        result = _against_law(runner, brief, target, schedule, seed)
        ruled_out = f"{result.ruled_out} {densities.UNSEEN_BY_QUADRATURE}"
    else:
        # Only the first coordinate could hold a pass back, so all get the draws of a full run.
        schedule = replace(schedule, earliest_pass=schedule.looks[-1])
        reader = densities.SpokesReader(True, target)
        result = SamplerCheck(brief, reader, [{}], [target.law], [1], schedule).judge(
            runner, rng, None
        )
        ruled_out = densities.ruled_out_by_spokes(target, pilot, schedule.effect, rng)
    return structs.replace(result, ruled_out=ruled_out) if result.outcome == "passed" else result


def _partner(law: Any, compiled: Law) -> Body | None:
    """A right sampler of the law, for a paired test."""
    if not is_scipy_law(law):
        return lambda size, rng: law(size, rng)
    if compiled.shape or compiled.pools:
        return partial(draw_from, law)
    if not is_discrete(law):
        return partial(_by_inversion, law)
    table = compiled.tables[compiled.primary]
    if (values := table.likely) is None:
        return None
    below = table.double.cumulative[table.double.locate(values[1:])]
    return lambda size, rng: values[np.searchsorted(below, rng.random(size))]


def _by_inversion(law: Any, size: int, rng: Generator) -> Any:
    uniforms = rng.random(size)
    draws = law.ppf(uniforms) if hasattr(law, "ppf") else law.icdf(uniforms)
    if not np.allclose(law.cdf(draws), uniforms, rtol=0, atol=1e-6):
        raise ValueError("the quantile function is too rough to stand for the law")
    return draws


def check_kernel(
    step: Body,
    sample_target: Any,
    alpha: float = ALPHA,
    seed: int | None = None,
    *,
    simulate: Body | None = None,
    summary: Body | None = None,
    steps: int = STEPS,
    mixing: float | None = None,
    shadow: Body | None = None,
    effect: float = KERNEL_EFFECT,
) -> Verdict:
    """Test whether the chain of `step(x, rng)` converges to the target.

    A valid kernel fails with probability at most `alpha`, however slowly it mixes. An error of
    `effect` in a long-run mean (in sd) or sd is caught at least 95% of the time, unless the pass
    says that the chain mixes too slowly for that. Its chains have at least `steps` steps.

    `sample_target` is a SciPy distribution, or an exact `sample(size, rng)`. States may be numbers,
    arrays, strings, or dictionaries, tuples and dataclasses of those. For any other kind, or to
    choose what is tested, `summary(x)` gives a dictionary of named numbers.

    With `simulate(x, rng)`, the target is a prior and `step(x, data, rng)` must keep the posterior
    given that data; `summary` then takes the data too, and should include the log-likelihood. A
    posterior sampler that ignores x is such a step, which makes this simulation-based calibration.

    `mixing` also requires the first quantity to cross its median within `steps` steps with at least
    this probability. `mixing=0` admits a kernel that never moves some coordinate.
    `shadow(states, rng)`, a vectorised reference, requires the very same kernel.
    """
    if not callable(step):
        raise TypeError(f"step must be a function step(x, rng), not {step!r:.60}")
    draw_states = _sampler(sample_target)
    seed = fresh_seed() if seed is None else seed
    rng = stream(seed, "judge")

    def drawn(size: int, rng: Generator) -> dict[str, Any]:
        states = _listed(draw_states(max(size, 2), rng))[:size]  # A lone draw often loses its axis.
        if not simulate:
            return {"x": states}
        return {"x": states, "data": [simulate(state, rng) for state in states]}

    # One large sample settles what states and data are, so that no small batch seems otherwise.
    pilot = drawn(PILOT, rng)
    types = {name: _type_of(values) for name, values in pilot.items()}

    def as_starts(named: dict[str, Any]) -> Starts:
        return {name: _rows(values, types[name]) for name, values in named.items()}

    def summarise(states: np.ndarray, **data: np.ndarray) -> Quantities:
        assert summary
        rows = [summary(*row) for row in zip(states, *data.values(), strict=True)]
        if not isinstance(rows[0], Mapping):
            raise TypeError(f"summary must return a dictionary of numbers, not {rows[0]!r:.60}")
        return {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}

    target = Target(
        {},
        "x",
        lambda size, rng: as_starts(drawn(size, rng)),
        summary and summarise,
        residuals=True,
        support=_support(sample_target),
    )
    plan = KernelPlan([target], steps, None, shadow, mixing, alpha, effect)
    check = plan.compile(Brief(name_of(step, "step"), "", ()), rng, [as_starts(pilot)])
    partners = [Batched(partial(_one_step, shadow), partial(BatchRunner, shadow))] if shadow else []
    if shadow:
        references = [Walker(ShadowRunner(shadow, rng), check.targets[0], rng)]
        check = check.paired_with(partners, references, derive(seed, "pairs"), trusts_library=False)
    runner = LocalRunner(
        lambda x, rng, **data: step(x, *data.values(), rng),
        stream(seed, "step"),
        getattr(step, "__globals__", None),
    )
    result = check.judge(runner, rng, KernelSecrets(right_answers=partners))
    if simulate and not summary and result.outcome == "passed":
        result = structs.replace(result, message=f"{result.message} {_NO_SUMMARY}")
    return Verdict(result, seed)


_NO_SUMMARY = "A sampler that misreads the data may show only in a summary with the log-likelihood."


def _one_step(shadow: Body, x: Any, rng: Generator, **data: Any) -> Any:
    return shadow(np.array([x]), rng, **{name: np.array([data[name]]) for name in data})[0]


def _sampler(target: Any) -> Body:
    if is_scipy_law(target):
        return partial(draw_from, target)
    if not callable(target):
        raise TypeError(
            "sample_target must be a SciPy distribution or a function sample(size, rng),"
            f" not {target!r:.60}"
        )
    function: Body = target
    return function


def _support(target: Any) -> tuple[float, float]:
    limits = np.ravel(target.support() if hasattr(target, "support") else [])
    return (float(limits[0]), float(limits[1])) if len(limits) == 2 else (-np.inf, np.inf)


def _listed(states: Any) -> Any:
    if not hasattr(states, "__len__") or isinstance(states, Mapping) or not len(states):
        raise ValueError(f"sample_target must return `size` states, not {states!r:.60}")
    if hasattr(states, "__array__") and np.asarray(states).dtype.kind in "biuf":
        return np.asarray(states)
    return list(states)


def _type_of(values: Any) -> np.dtype[Any]:
    """The type of an array that can hold such values: one of numbers, or else of objects."""
    if isinstance(values, np.ndarray):
        return np.dtype(values.dtype)
    numeric = int | float | np.number | np.bool_ | np.ndarray
    if all(isinstance(v, numeric) and np.shape(v) == np.shape(values[0]) for v in values):
        return np.result_type(np.array(values))
    return np.dtype(object)


def _rows(values: Any, dtype: np.dtype[Any]) -> np.ndarray:
    if dtype.kind == "O":
        return np.fromiter(values, dtype=object, count=len(values))
    return np.asarray(values, dtype=dtype)
