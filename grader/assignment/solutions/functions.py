"""Stand-ins for a lecturer's functions, which the checks call as they would any of Python's."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from msgspec import structs
from numpy.random import Generator

from fairdraw.assignment.solutions.helper_calls import (
    OURS,
    decoded,
    global_named,
    helper,
    identifier,
    literal,
    mapping,
    named,
    with_helpers,
)
from fairdraw.assignment.solutions.workers import (
    ANY_WORK,
    LecturersJob,
    SolutionFailed,
    failure,
    loaded,
)
from fairdraw.checks.brief import Brief
from fairdraw.reports.records import Location
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.runner import Arguments, Chains, RemoteFunction, Stopped, TimedOut
from fairdraw.sandbox.signatures import FRESH_SEED, variable
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.program import Language, Program, Snippet

#: A part of a result, by name or by position. None is the whole of it.
Key = str | int | None
#: How they are read: each by itself, as it is or as "numbers", or as the columns of one array.
Layout = Literal["apart", "numbers", "columns", "transposed"]

#: No more draws are asked for at once, since a loop that grows a vector slows down as it goes.
_AT_ONCE = 5000
#: The seconds for a call, and for each of its draws, on arguments that may make no sense.
_SLIP_SECONDS, _SLIP_SECONDS_EACH = 0.2, 1e-4


@dataclass(eq=False)
class LecturersCode:
    """A function or a variable of the document's, in the program that defines it."""

    job: LecturersJob
    name: str
    location: Location
    #: Whether a release may hold its program.
    is_public: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        vars(self).update(__name__=identifier(self.name), __doc__=None)

    @property
    def language(self) -> Language:
        return self.job.program.language

    def evaluate(
        self,
        expression: str,
        arguments: Arguments,
        seed: int | None = None,
        *,
        seconds: float | None = None,
        **options: Any,
    ) -> Any:
        """An expression's value in the worker. With a `seed`, its random numbers start again."""
        seconds = seconds or self.job.limits.cpu_seconds
        # This worker is the lecturer's own, so it may see every function's source.
        opened = {n: v.opened() for n, v in arguments.items() if isinstance(v, PassedFunction)}
        with loaded(self.job) as runner:
            try:
                if seed is not None and self.language == "python":
                    restart = Snippet(helper("restart", "python", str(seed)), OURS)
                    runner.amend([restart], ANY_WORK, seed)
                elif seed is not None:
                    # R hardly scrambles a seed: its streams from 0 and 1 share many numbers.
                    runner.amend([], ANY_WORK, _seed(np.random.default_rng(seed)))
                runner.binding, runner.patience = expression, seconds
                return runner.call({**arguments, **opened}, **options)
            except Stopped as error:
                if "rng" in arguments:  # It may be the tape's doing, and only ends the pairing.
                    raise
                raise self._failure(error, seconds) from None

    def _failure(self, error: Stopped, seconds: float) -> SolutionFailed:
        where = error.location if error.location and error.location.file != OURS else self.location
        if not isinstance(error, TimedOut):
            return failure(where, f"`{self.name}`", error)
        advice = "If it needs longer, raise `cpu_seconds` in the assignment"
        return failure(where, f"`{self.name}`", f"was still running after {seconds:g} s. {advice}")

    def _take(self, parameters: Sequence[str]) -> None:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        vars(self)["__signature__"] = inspect.Signature(
            [inspect.Parameter(name, kind) for name in parameters]
        )


@dataclass(eq=False)
class LecturersAnswer(LecturersCode, RemoteFunction):
    """The solution, another right answer or a mistake. It takes the exercise's arguments."""

    #: The lecturer's name for each of the exercise's parameters that it takes, in order.
    names: Mapping[str, str]
    #: The parts of its result that are judged.
    keys: Sequence[Key] = (None,)
    layout: Layout = "apart"
    is_random: bool = True
    #: Whether it returns `size` independent draws.
    is_sized: bool = False
    fingerprint: str = ""
    #: Its own statement, and then the others that work it out.
    cells: Sequence[Cell] = ()
    #: The exercise's parameters for which a mistake has no use.
    ignored: Sequence[str] = ()
    #: For a mistake: what a student who makes it will read.
    message: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["__doc__"] = self.message
        taken = [name for name in self.names if name != "rng"]
        self._take([*taken, "rng"] if self.is_random else taken)

    @property
    def is_variable(self) -> bool:
        return self.job.program.script_start is not None

    @property
    def call(self) -> str:
        """The expression for its whole result."""
        language, callee = self.language, global_named(self.name, self.language)
        if self.is_variable:
            return callee
        names = {ours: theirs for ours, theirs in self.names.items() if ours not in self.ignored}
        sources = {theirs: variable(ours, language) for ours, theirs in names.items()}
        if names.get("rng", "").lower() == "seed":
            sources[names["rng"]] = FRESH_SEED
        return f"{callee}({named(sources, language)})"

    @property
    def binding(self) -> str:
        """The expression for what is judged of its result."""
        language = self.language
        if list(self.keys) == [None] and self.layout == "apart":
            return self.call
        keys = ", ".join(literal(key, language) for key in self.keys)
        keys = f"base::list({keys})" if language == "r" else f"[{keys}]"
        return helper("read", language, self.call, keys, literal(self.layout, language))

    def __call__(self, *, rng: Generator | None = None, **arguments: Any) -> Any:
        return self.run(arguments, rng, None, None)

    def run(
        self, arguments: Arguments, rng: Generator | None, repeat: int | None, chains: Chains | None
    ) -> Any:
        size = arguments.get("size") if self.is_sized else None
        if "rng" not in arguments and not chains:
            if size == 1:  # R drops a matrix's only row, and no lecturer tries that size.
                pairs = self.run({**arguments, "size": 2}, rng, repeat, None)
                return [pair[:1] for pair in pairs] if repeat else pairs[:1]
            if repeat and repeat > _AT_ONCE:
                return _joined([self.run(arguments, rng, n, None) for n in _batches(repeat)])
            if size and size > _AT_ONCE and not repeat:
                return _joined([self(**{**arguments, "size": n}, rng=rng) for n in _batches(size)])
        seconds = None
        if hasattr(rng, "uses_left"):  # It is a slip's, whose altered arguments may never finish.
            seconds = _SLIP_SECONDS + _SLIP_SECONDS_EACH * (size or 1) * (repeat or 1)
        result = self.evaluate(
            self.binding, arguments, _seed(rng), seconds=seconds, repeat=repeat, chains=chains
        )
        is_several = len(self.keys) > 1 and self.layout == "apart"
        return tuple(result) if is_several and not (repeat or chains) else result

    def as_submission(self, brief: Brief, fixed: Arguments) -> Program:
        """A program in which it has the name and the form that students are asked for."""
        language, program = self.language, self.job.program
        id = variable(f"{brief.id}_answer", language)
        if self.is_variable:
            source = f"{id} = {self.binding}"
        else:
            values = {**fixed, "size": 1} if brief.one_draw else fixed
            taken = [n for n in brief.parameters if n != "rng" or language == "python"]
            lines = [f"{n} = {literal(v, language)}" for n, v in values.items() if not callable(v)]
            result = self.binding + "[0]" * (brief.one_draw and language == "python")
            if language == "r":
                source = f"{id} = function({', '.join(taken)}) {{{'; '.join([*lines, result])}}}"
            else:
                source = f"def {id}({', '.join(taken)}): {'; '.join([*lines, f'return {result}'])}"
        snippets = [*program.snippets, Snippet(source, OURS, line=2)]
        return structs.replace(program, function=f"{brief.id}_answer", snippets=snippets)


def _seed(rng: Generator | None) -> int | None:
    """R's seeds have 31 bits."""
    return None if rng is None else int(rng.integers(2**31 - 1))


def _batches(count: int) -> list[int]:
    return [min(_AT_ONCE, count - done) for done in range(0, count, _AT_ONCE)]


def _joined(batches: list[Any]) -> Any:
    if all(isinstance(batch, np.ndarray) for batch in batches):
        with suppress(ValueError):  # The draws differ in length.
            return np.concatenate(batches)
    return [draw for batch in batches for draw in batch]


@dataclass(eq=False)
class LecturersSummary(LecturersCode):
    """Reduces a result to named numbers. After the result, it may take a case's arguments."""

    names: Mapping[str, str]
    result_names: Sequence[str]

    def __call__(self, result: Any, /, **case: Any) -> dict[str, float]:
        return self.of_each([result], case)[0]

    def of_each(self, results: Sequence[Any], case: Arguments) -> list[dict[str, float]]:
        sent: Any = [_with_names(result, self.result_names) for result in results]
        if not self.result_names:
            with suppress(ValueError):  # One array travels faster than many.
                sent = np.array(sent, float)
        language = self.language
        sources = {theirs: variable(ours, language) for ours, theirs in self.names.items()}
        callee, others = global_named(self.name, language), mapping(sources, language)
        expression = helper("summaries", language, callee, "all_results", others)
        arguments = {name: case[name] for name in self.names}
        names, rows = decoded(self.evaluate(expression, {**arguments, "all_results": sent}, 0))
        width = rows.shape[1]
        if len(set(names) - {""}) < width:
            names = [f"value {place + 1} of the summary" for place in range(width)]
        return [dict(zip(names, row, strict=True)) for row in rows.tolist()]


def _with_names(result: Any, names: Sequence[str]) -> Any:
    is_sequence = isinstance(result, list | tuple) or np.ndim(result) > 0
    if names and all(names) and is_sequence and len(result) == len(names):
        return dict(zip(names, result, strict=True))
    return result


@dataclass(eq=False)
class OwnCheck(LecturersCode):
    """A function that is handed the student's, and raises an error if that is wrong."""

    message: str
    #: The exercise's name for each of the lecturer's parameters.
    ours: Mapping[str, str]
    result_names: Sequence[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["__doc__"] = self.message
        self._take(["function", "rng"])

    def __call__(self, function: Callable[..., Any], rng: Generator) -> bool:
        #: What stopped the student's function. The worker hears only that something did.
        errors: list[Exception] = []

        def answer(*args: Any, **kwargs: Any) -> Any:
            try:
                result = function(*args, **{self.ours.get(n, n): v for n, v in kwargs.items()})
            except Exception as error:
                errors.append(error)
                raise
            return _with_names(result, self.result_names)

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        taken = [inspect.Parameter(identifier(name), kind) for name in self.ours]
        vars(answer)["__signature__"] = inspect.Signature(taken)
        expression = f"{global_named(self.name, self.language)}(their_answer)"
        try:
            held = self.evaluate(expression, {"their_answer": answer}, _seed(rng))
        except SolutionFailed as error:
            raise errors[-1] if errors else AssertionError(str(error)) from None
        return not (isinstance(held, bool | np.bool_ | np.integer) and not held)


@dataclass(eq=False)
class PassedFunction(LecturersCode):
    """A function that a case passes, or that students are given.

    A worker in its own language gets its source, which spares two round trips for each call. If it
    is secret, or in the other language, the worker calls back.
    """

    parameters: Sequence[str]
    #: The document's names whose values went into its source.
    uses: frozenset[str]
    is_secret: bool = True

    @classmethod
    def of(
        cls, fields: Mapping[str, Any], language: Language, where: Location, limits: Limits
    ) -> "PassedFunction":
        """From what the helpers make of a function."""
        program = Program("passed", [Snippet(fields["source"], OURS)], language=language)
        job = LecturersJob(with_helpers(program), limits, role="passed")
        name = next(iter(fields["names"]), "a_function")
        return cls(job, name, where, fields["parameters"], frozenset(fields["uses"]))

    def __post_init__(self) -> None:
        super().__post_init__()
        taken = [name for name in map(identifier, self.parameters) if name != "rng"]
        kinds = inspect.Parameter
        vars(self)["__signature__"] = inspect.Signature(
            [
                *(kinds(name, kinds.POSITIONAL_OR_KEYWORD) for name in taken),
                kinds("others_", kinds.VAR_POSITIONAL),
                kinds("rng", kinds.KEYWORD_ONLY, default=None),
            ]
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PassedFunction) and self._source == other._source

    def __hash__(self) -> int:
        return hash(self._source)

    def __call__(self, *args: Any, rng: Generator | None = None) -> Any:
        arguments = {f"value_{place}": value for place, value in enumerate(args)}
        return self.evaluate(f"passed({', '.join(arguments)})", arguments, _seed(rng))

    @property
    def __code__(self) -> Any:
        """By this a runner sees that it takes the judge's `rng`."""
        return PassedFunction.__call__.__code__

    @property
    def sources(self) -> dict[Language, str]:
        return {} if self.is_secret else {self.language: self._source}

    def opened(self) -> "PassedFunction":
        return replace(self, is_secret=False)

    def given(self) -> "PassedFunction":
        """Python's goes as bytecode, which a student's own Python may not run."""
        return replace(self, is_secret=False, is_public=self.language == "r")

    @property
    def _source(self) -> str:
        return self.job.program.snippets[-1].source
