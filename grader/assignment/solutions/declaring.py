"""Makes one of the ordinary kinds of exercise from what the lecturer's solution was seen to do."""

import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.assignment.solutions.extra_case import may_be_out_of_range
from fairdraw.assignment.solutions.functions import (
    LecturersAnswer,
    LecturersSummary,
    OwnCheck,
    PassedFunction,
)
from fairdraw.assignment.solutions.observing import ExtraFunction, Observations
from fairdraw.assignment.solutions.options import SolutionOptions
from fairdraw.assignment.solutions.workers import SolutionFailed, Unsuitable
from fairdraw.checks.brief import AddedCase, listed
from fairdraw.checks.calls import show_value
from fairdraw.checks.estimators.exercise import estimator
from fairdraw.checks.estimators.quantities import Reading
from fairdraw.checks.exercise import Body, Exercise
from fairdraw.checks.kernels.exercise import kernel
from fairdraw.checks.sampling.exercise import sampler
from fairdraw.checks.sampling.readers import Reader, SummaryReader, as_records
from fairdraw.checks.seeds import stream
from fairdraw.checks.values.examples import as_answer
from fairdraw.checks.values.exercise import deterministic
from fairdraw.checks.variables.exercise import variable
from fairdraw.sandbox.attributes import attributes_of
from fairdraw.sandbox.runner import Arguments, Runner
from fairdraw.stats.budget import EFFECT
from fairdraw.stats.draws import Draws, WrongForm, as_floats, require_count

#: The shift that a pass rules out where each draw is costly, which takes a sixth of the draws.
_COSTLY_EFFECT = 0.05
#: A quantity that is the same in this many runs differs in fewer than one of 10, but for a chance
#: of one in a million. It is then right to about four digits.
_CONSTANT_RUNS = 132
_CONSTANT_SPREAD, _FOUR_DIGITS = 1e-5, 5e-4

FREE_STEP = (
    "A right kernel with another proposal fails. If students may choose theirs, add `target`, the"
    " name of a function of n that makes exact draws."
)


def declared(
    observed: Observations, options: SolutionOptions, id: str, secrets: Collection[str]
) -> Exercise:
    """`secrets` are the names of all the assignment's solutions, and of their helpers."""
    form, solution = observed.form, observed.solution
    vars(solution).update(__name__=id, __doc__=id)
    cases = {
        key: [_opened(case, secrets, options.given) for case in some]
        for key, some in observed.cases.items()
    }
    if cases["extreme"] and (form.kind != "values" or solution.is_variable):
        raise ValueError("only a deterministic function has extreme cases")
    if options.summary and form.kind == "values":
        raise ValueError("only a random exercise has a summary")
    names: tuple[str, ...] = ()
    if len(form.keys) > 1 and form.layout == "apart":
        names = tuple(key if isinstance(key, str) else "" for key in form.keys)

    common = {"cases": cases["cases"], "hidden": cases["hidden"], "globals": observed.given}
    exercise = _of_its_kind(observed, options, common, names)
    task = _statement(observed, options, id)
    brief = replace(exercise.brief, task=task, result_names=names, unchecked=unchecked(observed))
    is_confusable = {"size", "size_"} <= set(brief.parameters)
    brief = replace(brief, sheet_data=observed.sheet_data, added_case=_added_case(observed))
    exercise.brief = replace(brief, by_position=is_confusable)
    if cases["extreme"]:
        exercise = exercise.altered(extreme=cases["extreme"])
        exercise.original = exercise
    if solution.job.conversions:
        exercise.set_conversions(solution.job.conversions)
    for answer in observed.right_answers:
        exercise.also_correct(answer)
    for answer in observed.mistakes:
        exercise.mistake(answer)
    ours = {theirs: name for name, theirs in solution.names.items() if name != "rng"}
    for name in options.checks:
        extra = observed.extras[name]
        exercise.check(_as(OwnCheck, extra, extra.message, ours, names))
    return exercise


def _added_case(observed: Observations) -> AddedCase | None:
    if not observed.moves:
        return None
    ours = {theirs: name for name, theirs in observed.solution.names.items()}
    values = {ours[name]: value for name, value in observed.moves.items()}
    return AddedCase(values, may_be_out_of_range(observed.moves))


def _of_its_kind(
    observed: Observations, options: SolutionOptions, common: dict[str, Any], names: Sequence[str]
) -> Exercise:
    form, solution = observed.form, observed.solution
    summary: Body | None = form.chain
    if options.summary:
        extra = observed.extras[options.summary]
        summary = _as(LecturersSummary, extra, _case_names(extra, solution), names)
    if form.kind in ("estimator", "chain"):
        demands = options.demands
        if "within" not in demands and not ({"at_least", "at_most"} & demands.keys()):
            demands["within"] = partial(_where_constant, solution, summary, names)
        if solution.is_variable:
            return variable(**common, summary=summary, **demands)(solution)
        estimate = estimator(**common, summary=summary, **demands)(solution)
        estimate.demands = replace(estimate.demands, is_centred=True, is_chain=form.kind == "chain")
        return estimate
    if solution.is_variable and form.kind == "sampler":
        return variable(**common, law=partial(_law_of, solution), size=form.least)(solution)
    if solution.is_variable:
        return variable(**common)(solution)
    if form.kind == "values":
        return deterministic(**common)(solution)
    if options.target:
        return _invariant_kernel(observed, options, common)
    exercise = sampler(**common, effect=_COSTLY_EFFECT if form.is_costly else EFFECT)(solution)
    if isinstance(summary, LecturersSummary):
        exercise.reader = _SummarisedInWorker(form.is_sized, summary)
    elif form.is_uneven:
        exercise.reader = SummaryReader(False, partial(_each_number, names))
    return exercise


def _as(kind: Callable[..., Any], extra: ExtraFunction, *more: Any) -> Any:
    code = extra.code
    return kind(code.job, code.name, code.location, *more, is_public=code.is_public)


def _case_names(extra: ExtraFunction, solution: LecturersAnswer) -> dict[str, str]:
    """Those of the solution's parameters that a function takes after its first."""
    names = solution.names.items()
    return {ours: name for ours, name in names if name in extra.parameters[1:] and ours != "rng"}


def _opened(values: Arguments, secrets: Collection[str], given: Collection[str]) -> dict[str, Any]:
    """The values, among which a function may travel as source unless it holds a solution."""
    opened = dict(values)
    for name, value in values.items():
        if isinstance(value, PassedFunction) and value.name in given:
            opened[name] = value.given()
        elif isinstance(value, PassedFunction) and value.uses.isdisjoint(secrets):
            opened[name] = value.opened()
    return opened


def _invariant_kernel(
    observed: Observations, options: SolutionOptions, common: dict[str, Any]
) -> Exercise:
    """Any kernel passes that keeps the target and moves."""
    solution, extra = observed.solution, observed.extras[options.target or ""]
    ours = {theirs: name for name, theirs in solution.names.items()}
    state = ours.get(options.state or next(iter(ours), ""))
    if not (state and extra.parameters):
        raise ValueError("state must name a parameter, and target must take the number of draws")
    if any(attributes_of(case.get(state)) for case in common["cases"]):
        raise ValueError(
            f"`{solution.names[state]}` has names, which the states that `target` draws would lack."
            " Pass it without names, on the sheet too, or leave `target` out"
        )
    names = {"size": extra.parameters[0], **_case_names(extra, solution)}
    if "rng" in extra.parameters and solution.language == "python":
        names["rng"] = "rng"
    draws = _as(LecturersAnswer, extra, names)
    for key in "cases", "hidden":
        common[key] = [{n: v for n, v in case.items() if n != state} for case in common[key]]
    target = partial(_exact_draws, draws)
    return kernel(**common, target=target, state=state, steps=5, mixing=0.02)(solution)


def _exact_draws(target: LecturersAnswer, size: int, rng: Generator, **case: Any) -> Any:
    return np.asarray(target(**case, size=max(size, 2), rng=rng), float)[:size]


def _law_of(solution: LecturersAnswer, **case: Any) -> Callable[[int, Generator], Any]:
    """The law of a variable's draws, known by the draws of several runs."""

    def sample(size: int, rng: Generator) -> Any:
        runs: list[np.ndarray] = []
        while sum(map(len, runs)) < size:
            run = np.squeeze(solution(**case, rng=rng))
            runs.append(run.T if run.ndim == 2 and len(run) < run.shape[1] else run)
        return np.concatenate(runs)[:size]

    return sample


def _where_constant(
    solution: LecturersAnswer, summary: Body | None, names: Sequence[str], /, **case: Any
) -> dict[str, Any] | None:
    """A tolerance for the quantities of a random result that hardly vary, and so show none."""
    rng, reading = stream(0, "constant"), Reading(case, summary, names, ())
    first = reading.quantities(as_answer(solution(**case, rng=rng)))
    constant = set(first)
    for _ in range(_CONSTANT_RUNS):
        run = reading.quantities(as_answer(solution(**case, rng=rng)))
        constant = {n for n in constant if np.allclose(run[n], first[n], _CONSTANT_SPREAD, 1e-12)}
        if not constant:
            return None
    if len(constant) == len(first) and not any(first[name].any() for name in constant):
        raise Unsuitable(
            f"{solution.location}: `{solution.name}` gave 0 in every run, so it does not show what"
            " is right. Give it more draws, or give `truth` and `within`."
        )
    return {name: _FOUR_DIGITS * abs(first[name]) + 1e-9 for name in constant}


def _each_number(names: Sequence[str], draw: Any, /, **case: Any) -> dict[str, float]:
    numbers = {}
    for place, (name, part) in enumerate(zip(names, draw, strict=True)):
        for entry, number in enumerate(np.ravel(part)):
            whole = name or f"value {place + 1}"
            numbers[f"entry {entry + 1} of {whole}" if np.size(part) > 1 else whole] = number
    return numbers


@dataclass(frozen=True)
class _SummarisedInWorker(SummaryReader):
    """Sends a whole batch of draws to the lecturer's summary, where one each would be slow."""

    summary: LecturersSummary

    def draw(self, runner: Runner, case: Arguments, size: int, rng: Generator) -> Draws:
        rows = []
        unusable = WrongForm("gave a draw that does not have the form that is asked", "form")
        for start in range(0, size, self.at_once):
            count = min(self.at_once, size - start)
            draws = require_count(Reader.draw(self, runner, case, count, rng), count)
            try:
                rows += self.summary.of_each([_numbers(draw) for draw in draws], case)
            except SolutionFailed as error:
                raise unusable from error
        return as_records(rows, unusable)


def _numbers(draw: Any) -> Any:
    return [_numbers(part) for part in draw] if isinstance(draw, list | tuple) else as_floats(draw)


def unchecked(observed: Observations) -> str:
    """The parts of the result that no check looks at."""
    others = observed.form.others
    parts = [f"`{key}`" if isinstance(key, str) else f"value {(key or 0) + 1}" for key in others]
    return f"{listed(parts)} in its result" if parts else ""


def assumptions(observed: Observations) -> list[str]:
    """What the default check takes for granted about the sheet, and what to do if it is wrong."""
    form, kind, found = observed.form, observed.form.kind, []
    if len(form.keys) > 1 and isinstance(form.keys[0], str):
        parts = listed([f"`{key}`" for key in form.keys])
        found.append(
            f"Right answers agree in {parts}. If one of those only shows the work, as a trace or a"
            " count does, name the others in `returns`."
        )
    elif form.has_whole_number:
        found.append(
            "The whole number in its result is part of the draw. If it counts tries, a right answer"
            " with another envelope fails: name a `summary` that leaves it out."
        )
    if observed.moves:
        values = listed([_moved(name, value) for name, value in observed.moves.items()])
        found.append(
            f"Answers also work for {values}, which was added as a case, since your calls try only"
            " one value. If the sheet rules that out, write your own `cases`."
        )
    if observed.unvaried:
        names = listed([f"`{name}`" for name in observed.unvaried])
        found.append(
            f"One value of {names} is enough, since no other was safe to add. An answer that"
            " ignores an argument passes, unless you write `cases` that vary it."
        )
    if observed.sheet_data and observed.sheet_data.must_be_used:
        names = listed([f"`{name}`" for name in observed.sheet_data.values])
        found.append(
            f"Students' code works it out from {names}, so a value that is typed in fails. If it"
            " may be worked out by hand, add by_hand = true."
        )
    if form.looks_independent:
        found.append(
            "Its draws look independent, but no argument says just how many there are, so only"
            " their moments and quantiles are judged. To test the whole law, return n for any n."
        )
    if observed.own_draws:
        names = listed([f"`{name}`" for name in observed.own_draws])
        found.append(
            f"Students draw {names} themselves. If that is data, set a seed above it and move it"
            " outside the solution's markers."
        )
    if kind == "kernel":
        found.append(f"The sheet fixes the step. {FREE_STEP}")
    elif kind in ("estimator", "chain") and observed.solution.is_variable:
        found.append(
            "Students' methods are about as precise as yours: an answer must land within 12"
            " sds of your own runs. If they may use a noisier method or fewer draws, set `within`."
        )
    elif kind == "chain" and not form.looks_independent:
        found.append(
            "Students' chains mix about as well as yours. A bias below some 4 sds of your own runs"
            " may pass: to catch a smaller one, give it more steps in `cases`."
        )
    return found


def _moved(name: str, value: Any) -> str:
    shown = show_value(value)
    return f"{name} = {shown}" if len(shown) <= 50 else f"other values of `{name}`"


def _statement(observed: Observations, options: SolutionOptions, id: str) -> str:
    """It quotes nothing of the document but a heading, since comments may give the answer away."""
    form, solution = observed.form, observed.solution
    under = f" under “{observed.heading}”" if observed.heading else ""
    verb = "Work out" if solution.is_variable else "Write"
    task = inspect.cleandoc(options.statement or "") or f"{verb} `{id}` as the sheet asks{under}."
    rules = []
    if len(form.keys) > 1 and isinstance(form.keys[0], str):
        rules.append(f"The result has the parts {listed([f'`{key}`' for key in form.keys])}.")
    if form.is_sized:
        rules.append(f"It returns {_count(solution.names)} independent draws.")
    elif form.least:
        rules.append(f"It holds at least {form.least:,} independent draws.")
    elif options.target:
        rules.append("Any kernel passes that leaves the target invariant and moves.")
    elif form.kind == "kernel":
        rules.append("Each call is one step, which must have the very law that the sheet gives it.")
    elif form.kind == "sampler":
        rules.append("The result of each call is one draw, whose law is judged.")
    elif form.kind == "chain" and not options.summary:
        rules.append("It is judged by where its values lie, after the first quarter of them.")
    elif form.kind != "values":
        rules.append("Any method passes whose result lands near enough to the right one.")
    return "\n\n".join([task, *([textwrap.fill(" ".join(rules), 92)] if rules else [])])


def _count(names: Mapping[str, str]) -> str:
    return "`size`" if names["size"] == "size" else f"`size` (the sheet's `{names['size']}`)"
