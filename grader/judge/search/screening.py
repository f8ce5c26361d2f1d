"""Tries one function on several exercises with small calls, and scores each way to call it.

Nothing here is a verdict. A call that looks right is judged afterwards, on streams of its own, so
trying many calls does not help a wrong answer.
"""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from fairdraw.assignment.tasks import Task
from fairdraw.checks.compiled import SmallCall
from fairdraw.checks.likeness import KNOWN_MISTAKE
from fairdraw.checks.seeds import stream
from fairdraw.judge.running import ProgramJudge
from fairdraw.judge.search.arrangements import (
    DRAWS,
    Arrangement,
    Callee,
    Offer,
    arrangements,
    values_of,
)
from fairdraw.judge.search.call_syntax import CALL, CALL_SYNTAX, with_globals
from fairdraw.judge.search.clues import SOME_CLUE, names_the_answer
from fairdraw.judge.search.forms import Form, Forms
from fairdraw.reports.records import Location, Need
from fairdraw.sandbox.messages import Signature
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.sandbox.runner import Stopped, TimedOut, Undefined
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.sandbox.signatures import is_generator, written_call
from fairdraw.submissions.program import Language, Program

#: How many arrangements are tried for a function and an exercise, and how many more if their names
#: agree. They are tried until one looks right.
_ARRANGEMENTS = 12
_FOR_A_CLUE = 48
#: The first round has only so many, all of them natural.
_NATURAL = 4
#: Once so many calls of a function have run out of patience, it is tried only where names agree.
_MOST_TIMEOUTS = 3
#: Once a function has used this multiple of the patience, it is scored only where names agree.
_ALLOWANCE = 10
#: Scoring a call takes many calls, so it gets this multiple of the patience for one.
_SCORING_PATIENCE = 2
#: The CPU seconds for each batch of a closer look. What is slower than that is judged instead.
_CLOSER_LOOK = 0.04
#: The likeness from which a mixture of a result's parts counts as draws of one law.
_ONE_LAW = 0.45
#: The likeness from which a wrong part may be the answer: if names suggest it, and if they do not.
_SOMEWHAT_NEAR = 0.3
_VERY_NEAR = 0.72


#: Which arrangements are tried: the natural ones, the others, any, or any that keep to the
#: statement, for a function that has the exercise's name.
Round = Literal["natural", "guessed", "all", "named"]


class OutOfSearchTime(Exception):
    """The search of a submission has used all its time."""


class SearchTime:
    """The CPU time of a search: the judge's own and its workers'."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.spent = 0.0


class Wanted:
    """An exercise, as the search sees it."""

    def __init__(self, judge: ProgramJudge, task: Task) -> None:
        self.task, self.brief, self._seed = task, task.exercise.brief, judge.seed
        self.check = judge.parts_of(task)[0].compiled.public
        with judge.in_folder_of(task):
            self.call: SmallCall = self.check.small_calls(self.stream())[0]
            self._inputs = self.check.inputs()

    def stream(self) -> np.random.Generator:
        return stream(self._seed, self.brief.id, "search")

    def values(self, language: Language) -> list[list[Offer]]:
        return values_of(self.call.arguments, self._fixed, language)

    @cached_property
    def _fixed(self) -> set[str]:
        first, *others = self._inputs
        # A kernel's state is drawn afresh for its small call, and so differs from any case's.
        return {
            name
            for name, value in first.items()
            if all(_is_same(value, case.get(name)) for case in [*others, self.call.arguments])
        }


@dataclass(frozen=True)
class Candidate:
    """One way to call a function for one exercise."""

    call: str
    #: As `Check.likeness` gives it. None if that took too long to find out.
    likeness: float | None
    arrangement: Arrangement
    #: What an instructor may want to look at.
    guesses: tuple[str, ...] = ()
    #: Whether its result has the form of an answer.
    has_the_form: bool = False
    #: The call for another part of its result, which is wrong and may as well be the answer.
    rival: str = ""

    @property
    def merit(self) -> float:
        """Ranks the calls of one function. Of those that fail, the most natural shows the fault."""
        if self.likeness == 1:
            return 10 + 0.01 * self.arrangement.score
        score = 0.3 if self.likeness is None else self.likeness
        return score + 0.3 * self.has_the_form + 0.2 * self.arrangement.score


@dataclass
class Screening:
    """Screens one function of one program, and starts a new worker whenever one dies."""

    judge: ProgramJudge
    sandbox: Sandbox
    program: Program
    #: Its signature is a blank, which the worker fills in.
    callee: Callee
    patience: float
    budget: SearchTime
    #: The top-level statements that are too slow to run. Those that turn out so are added.
    skip: list[Location]

    #: What the calls have shown of the function.
    has_returned: bool = False
    has_timed_out: bool = False
    lacks_a_name: bool = False
    needs: list[Need] = field(default_factory=list)
    _timeouts: int = 0
    _loading: float = 0.0
    #: Whether names say that the function may be meant for the exercise in hand.
    _is_likely: bool = False
    _runner: RemoteRunner | None = None
    _stack: ExitStack = field(default_factory=ExitStack)
    _task: Task | None = None

    def __enter__(self) -> "Screening":
        self._started = time.thread_time()
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        self.budget.spent += time.thread_time() - self._started

    def candidates(
        self, wanted: Wanted, clue: float, round: Round, earlier: Sequence[Candidate]
    ) -> list[Candidate]:
        """The ways to call the function that were tried, with those of an `earlier` round."""
        found = list(earlier)
        self._is_likely = clue >= SOME_CLUE or round == "named"
        with self.judge.in_folder_of(wanted.task):
            for tried, (call, arrangement) in enumerate(self._calls(wanted, clue, round)):
                # A function that takes a size must honour it, and not be called until it has.
                if not arrangement.is_sized and any(map(_takes_a_size, found)):
                    continue
                if self._timeouts >= _MOST_TIMEOUTS and (clue < SOME_CLUE or tried >= 2):
                    found.append(self._as_it_is(wanted, call, arrangement, None))
                    break
                try:
                    found += self._forms(wanted, call, arrangement, round == "named")
                except Stopped as error:
                    self._note(error)
                    self._timeouts += isinstance(error, TimedOut)
                    score = None if isinstance(error, TimedOut) else 0.0
                    found.append(self._as_it_is(wanted, call, arrangement, score))
                if any(each.likeness == 1 for each in found):
                    break
        return found

    def _calls(self, wanted: Wanted, clue: float, round: Round) -> list[tuple[str, Arrangement]]:
        try:
            signatures = self._runner_for(wanted).signatures()
        except Stopped as error:
            self._note(error)
            return []
        if len(signatures) > 1:  # A class is no answer by itself, but its methods may be.
            signatures = signatures[1:]
        language, most = self.callee.language, _ARRANGEMENTS + int(_FOR_A_CLUE * clue)
        found: list[tuple[Signature, Arrangement]] = []
        for signature in signatures:
            callee = replace(self.callee, signature=signature)
            found += [(signature, a) for a in arrangements(callee, wanted.values(language), most)]
        if round == "named":
            found = [pair for pair in found if _keeps_to_the_statement(*pair, wanted)]
        found.sort(key=lambda pair: -pair[1].score)
        natural = [pair for pair in found if pair[1].is_natural][:_NATURAL]
        if round == "natural":
            found = natural
        elif round == "guessed":
            found = [pair for pair in found if pair not in natural]
        ours = [*wanted.call.arguments, "rng"]
        return [
            (written_call(self.program.function, signature, each.sources, ours, language), each)
            for signature, each in found[:most]
        ]

    def _forms(
        self, wanted: Wanted, call: str, arrangement: Arrangement, is_named: bool
    ) -> list[Candidate]:
        """A candidate for each way to read the call's result as an answer."""
        small = wanted.call
        runner = self._aimed(wanted, self._binding(CALL, call, arrangement), self.patience)
        returned = runner.parts(small.arguments)
        self.has_returned = True
        # A density has the form of a draw, and would take many more calls to rule out.
        may_draw = self.callee.may_draw or any(map(callable, small.arguments.values()))
        needs_chance = "rng" in wanted.brief.parameters and not (may_draw or DRAWS.search(call))
        if needs_chance and _is_same(returned, runner.parts(small.arguments)):
            return [self._as_it_is(wanted, call, arrangement, 0.0)]
        forms = Forms(small, self.callee.language)
        scored = [
            (form, self._candidate(wanted, form, call, arrangement))
            for form in forms.of(returned, arrangement.is_sized, is_named)
        ]
        if not scored:
            return [self._as_it_is(wanted, call, arrangement, 0.0)]
        # One part may hide a fault in another, so all that are draws of one law are the answer.
        are_numbers = "size" in small.arguments and np.ndim(small.like) == 1
        alike = [form.part for form, each in scored if form.part and _resembles(each)]
        if are_numbers and len(alike) > 1:
            together = self._candidate(wanted, forms.together(alike), call, arrangement)
            if together.likeness == 1:
                return [together]
            # A part of another kind, such as the uniforms, takes the mixture far from the law.
            if together.likeness is None or together.likeness >= _ONE_LAW:
                guess = "Several parts of its result look like draws, and were judged together."
                return [replace(together, guesses=(*together.guesses, guess))]
        parts = {form.part.key: each for form, each in scored if form.part}
        return [_beside(each, parts, wanted.brief.id, is_named) for _, each in scored]

    def _candidate(
        self, wanted: Wanted, form: Form, call: str, arrangement: Arrangement
    ) -> Candidate:
        binding = self._binding(form.template, call, arrangement)
        guesses = arrangement.guesses + form.guesses
        if arrangement.is_reordered:
            guesses += ("It takes its arguments in another order, which no name confirms.",)
        if not form.mended:
            return Candidate(binding, self._likeness(wanted, binding), arrangement, guesses, True)
        # The wrong number of draws is a fault, unless the instructor says otherwise.
        mended = self._binding(form.mended, call, arrangement)
        score = self._likeness(wanted, mended)
        if score == 1:
            guesses += (f"It gives another number of draws, but {mended} may pass.",)
        return Candidate(binding, score and min(score, KNOWN_MISTAKE), arrangement, guesses, True)

    def _likeness(self, wanted: Wanted, binding: str) -> float | None:
        is_dear = self._used() > _ALLOWANCE * self.patience and not self._is_likely
        if is_dear or self._timeouts >= 2 * _MOST_TIMEOUTS:
            return None
        runner = self._aimed(wanted, binding, _SCORING_PATIENCE * self.patience)
        score = None
        try:
            with np.errstate(all="ignore"):
                score = wanted.check.likeness(runner, wanted.stream())
                if score == 1:
                    runner.patience = _CLOSER_LOOK
                    score = wanted.check.likeness(runner, wanted.stream(), effort=1)
        except TimedOut:
            self._timeouts += score is None
        except Stopped:
            return 0.0
        return score

    def _as_it_is(
        self, wanted: Wanted, call: str, arrangement: Arrangement, score: float | None
    ) -> Candidate:
        """A call whose result was of no use. It shows the fault, if names say that it is meant."""
        is_one_draw = "size" in wanted.call.arguments and not arrangement.is_sized
        template = CALL_SYNTAX[self.callee.language].replicated if is_one_draw else CALL
        binding = self._binding(template, call, arrangement)
        return Candidate(binding, score, arrangement, arrangement.guesses)

    def _binding(self, template: str, call: str, arrangement: Arrangement) -> str:
        values = {name: value.source for name, value in arrangement.globals.items()}
        return with_globals(template, values, self.callee.language).replace(CALL, call)

    def _aimed(self, wanted: Wanted, binding: str, patience: float) -> RemoteRunner:
        runner = self._runner_for(wanted)
        if self.budget.spent + self._used() > self.budget.seconds:
            raise OutOfSearchTime
        brief = wanted.brief
        runner.aim(binding, brief.indices, brief.result_names, brief.conversions)
        runner.patience = patience
        return runner

    def _used(self) -> float:
        """The CPU time so far: the judge's, and that of the worker's calls."""
        calls = self._runner.seconds - self._loading if self._runner else 0.0
        return time.thread_time() - self._started + calls

    def _runner_for(self, wanted: Wanted) -> RemoteRunner:
        if self._runner and self._task:
            has_other_globals = not _is_same(
                self._task.exercise.brief.globals, wanted.brief.globals
            )
            if self._runner.is_dead or has_other_globals:
                self._close()
        if not self._runner:
            opening = self.judge.screening_runner(
                wanted.task, self.program, self.sandbox, [*self.skip]
            )
            self._runner, self._task = self._stack.enter_context(opening), wanted.task
            self._runner.patience = self.patience
            with suppress(Stopped):  # The first call meets the same error.
                self._runner.signatures()
            self._loading = self._runner.seconds
        return self._runner

    def _note(self, error: Stopped) -> None:
        self.has_timed_out |= isinstance(error, TimedOut)
        self.lacks_a_name |= isinstance(error, Undefined)

    def _close(self) -> None:
        self._stack.close()
        if runner := self._runner:
            self.budget.spent += runner.seconds
            self.needs += [need for need in runner.needs if need not in self.needs]
            self.has_timed_out |= len(runner.skipped) > len(self.skip)
            self.skip[:] = runner.skipped
            self._runner = None


def _resembles(candidate: Candidate) -> bool:
    return (candidate.likeness or 0.0) >= 0.5


def _takes_a_size(candidate: Candidate) -> bool:
    if candidate.has_the_form and candidate.arrangement.names_the_size:
        return True
    return _resembles(candidate) and candidate.arrangement.is_sized


def _beside(
    candidate: Candidate, parts: Mapping[str | int, Candidate], id: str, is_named: bool
) -> Candidate:
    """A part that looks right may stand beside the real answer, as a library's result often does.

    A function that `is_named` as the exercise was asked for one thing, so any other is a doubt.
    """
    labelled = [each for key, each in parts.items() if names_the_answer(str(key), id)]
    if candidate.likeness != 1 or candidate not in parts.values() or candidate in labelled:
        return candidate
    for other in parts.values():
        likeness = other.likeness or 0.0
        least = _SOMEWHAT_NEAR if other in labelled else _VERY_NEAR
        if least <= likeness < 1:
            return replace(candidate, rival=other.call)
    least = 0.0 if is_named else _SOMEWHAT_NEAR
    if any(least <= (other.likeness or 0.0) < 1 for other in parts.values()):
        guess = "Another part of its result has the form of the answer too, and was not judged."
        return replace(candidate, guesses=(*candidate.guesses, guess))
    return candidate


def _keeps_to_the_statement(signature: Signature, each: Arrangement, wanted: Wanted) -> bool:
    """A parameter with the statement's name gets that value, and only names change the order."""
    has_spare_parameter = any(not is_generator(name) for name in each.filled)
    if each.is_reordered or (each.globals and has_spare_parameter):
        return False
    names = [parameter.name for parameter in signature.parameters]
    given = {name: each.given[name].name for name in names if name in each.given}
    if wanted.brief.by_position:
        stated = [name for name in wanted.brief.parameters if name in wanted.call.arguments]
        return list(given.items()) == list(zip(names, stated, strict=False))
    return all(
        given.get(name) == name for name in names if name in wanted.call.arguments and name != "n"
    )


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return one is other or bool(np.array_equal(one, other))  # type: ignore[arg-type]
