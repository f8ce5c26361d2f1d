"""The ways to hand an exercise's arguments to a function that has parameters of its own.

Each of the exercise's values goes to a parameter, to a global that the function reads, or nowhere.
Each parameter that is left then gets the value from one of the student's own calls, its default,
or something that the values imply, such as a length. Every choice has a score, and a beam search
keeps the best arrangements.

Names outrank behaviour. A function whose `mu` acts as an sd is wrong, so no arrangement may
cross two values whose names say which is which.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from fairdraw.judge.search.call_syntax import CALL_SYNTAX
from fairdraw.judge.search.clues import is_size, name_affinity
from fairdraw.sandbox.messages import Parameter, Signature
from fairdraw.sandbox.signatures import is_generator, variable
from fairdraw.submissions.program import Language
from fairdraw.submissions.statements import OwnCall

_MOST_OWN_CALLS = 4
_LONGEST_ARGUMENT = 500
_LONGEST_SPLIT = 3
#: The usual names of all that draws random numbers.
DRAWS = re.compile(
    r"rand|rng|rvs|unif|norm|sample|choice|seed|boot"
    r"|\br(exp|gamma|beta|n?binom|pois|chisq|cauchy|weibull|logis|geom|hyper|multinom|[tf]\()"
)
_NUMBER = re.compile(r"[-+]?[\d.][\d_.eE+\-^* L]*")
_COUNT = re.compile(r"\d[\d_]{2,}L?|\d+ ?(e|\^|\*\*) ?\+?\d+")
_MANY = re.compile(r"\d[\d_]{3,}L?|\d+ ?(e|\^|\*\*) ?\+?\d+")
_SMALL_NUMBER = re.compile(r"\d\d?L?")
_UNIFORMS = re.compile(r"runif|random|uniform")
_FUNCTION = re.compile(r"lambda\b|function\b|\\\(")


class Offer(NamedTuple):
    """Something that the exercise can hand to a function."""

    name: str
    source: str
    kind: Literal["size", "number", "array", "function"]
    #: It is the same in every case, so a function may have it built in.
    is_fixed: bool = False


@dataclass(frozen=True)
class Arrangement:
    score: float = 0.0
    #: The value for each parameter that gets one of the exercise's, and for each global.
    given: dict[str, Offer] = field(default_factory=dict)
    globals: dict[str, Offer] = field(default_factory=dict)
    #: The source for each other parameter that gets anything.
    filled: dict[str, str] = field(default_factory=dict)
    #: Whether the function is told how many draws to make.
    is_sized: bool = False
    #: How many of the exercise's values, which never change, it must have built in.
    built_in: int = 0
    #: Whether two values of one kind have changed places, though no name says that they should.
    is_reordered: bool = False
    #: What an instructor may want to look at.
    guesses: tuple[str, ...] = ()

    @property
    def names_the_size(self) -> bool:
        return any(value.kind == "size" and is_size(name) for name, value in self.given.items())

    @property
    def sources(self) -> dict[str, str]:
        return {name: value.source for name, value in self.given.items()} | self.filled

    @property
    def is_natural(self) -> bool:
        """Whether the function takes the exercise's values much as they are, with no guess."""
        return not self.guesses and self.score >= -0.9

    def scoring(self, points: float, guess: str = "", **changes: Any) -> "Arrangement":
        guesses = (*self.guesses, guess) if guess else self.guesses
        return replace(self, score=self.score + points, guesses=guesses, **changes)


@dataclass(frozen=True)
class Callee:
    """What is known of a student's function without calling it."""

    signature: Signature
    language: Language
    own_calls: Sequence[OwnCall]
    #: The globals that it reads, and whether each is a function.
    globals: Mapping[str, bool]
    #: The names of all the student's functions.
    functions: Collection[str]
    #: Whether its source, or a helper's, names anything that draws.
    may_draw: bool


def values_of(
    arguments: Mapping[str, Any], fixed: Collection[str], language: Language
) -> list[list[Offer]]:
    """The exercise's values as they are, with a short vector split, and with numbers joined."""
    syntax = CALL_SYNTAX[language]
    plain = [
        Offer(name, variable(name, language), _kind(name, value), name in fixed)
        for name, value in arguments.items()
    ]
    variants = [plain]
    for place, value in enumerate(plain):
        entries = arguments[value.name]
        is_short = value.kind == "array" and 1 < len(entries) <= _LONGEST_SPLIT
        if is_short and all(_kind("", entry) == "number" for entry in entries):
            indices = range(syntax.first_index, syntax.first_index + len(entries))
            sources = [syntax.element.format(value.source, index) for index in indices]
            split = [Offer("", source, "number", value.is_fixed) for source in sources]
            variants.append([*plain[:place], *split, *plain[place + 1 :]])
    numbers = [value for value in plain if value.kind == "number"]
    if len(numbers) > 1:
        vector = syntax.vector.format(", ".join(value.source for value in numbers))
        others = [value for value in plain if value not in numbers]
        variants.append([Offer("theta", vector, "array"), *others])
    return variants


def arrangements(callee: Callee, variants: list[list[Offer]], most: int) -> list[Arrangement]:
    """The best arrangements, the likeliest first."""
    found: dict[object, Arrangement] = {}
    for turn, own in enumerate(_own_arguments(callee)):
        for values in variants:
            start = Arrangement(-0.05 * turn - 0.6 * (values is not variants[0]))
            beam = [start]
            for value in values:
                beam = _best([new for a in beam for new in _placed(value, a, callee, own)], most)
            beam = [each for each in beam if not _is_crossed(each)]
            for parameter in callee.signature.parameters:
                fills = [new for a in beam for new in _filled(parameter, a, callee, own, values)]
                beam = _best(fills, most)
            for each in beam:
                key = str(sorted(each.sources.items())), str(each.globals)
                if key not in found or each.score > found[key].score:
                    found[key] = each
    return _best(list(found.values()), most)


def _best(found: list[Arrangement], most: int) -> list[Arrangement]:
    return sorted(found, key=lambda each: -each.score)[:most]


def _kind(name: str, value: Any) -> Literal["size", "number", "array", "function"]:
    if callable(value):
        return "function"
    if isinstance(value, list | tuple | dict) or np.ndim(value):
        return "array"
    return "size" if name == "size" else "number"


def _own_arguments(callee: Callee) -> list[dict[str, str]]:
    """What each of the student's own calls gave each parameter."""
    names = [parameter.name for parameter in callee.signature.parameters]
    found: list[dict[str, str]] = []
    for call in callee.own_calls:
        own = {}
        for keyword, source in call.arguments:
            # R takes the start of a name for the whole.
            fits = [name for name in names if keyword and name.startswith(keyword)]
            own.update({min(fits, key=len): source} if fits else {})
        in_order = (source for keyword, source in call.arguments if not keyword)
        own |= zip([name for name in names if name not in own], in_order, strict=False)
        own = {name: source for name, source in own.items() if 0 < len(source) <= _LONGEST_ARGUMENT}
        if own not in found:
            found.append(own)
    return found[:_MOST_OWN_CALLS] or [{}]


def _placed(
    value: Offer, so_far: Arrangement, callee: Callee, own: dict[str, str]
) -> Iterator[Arrangement]:
    """Each place for one more of the exercise's values."""
    names = [parameter.name for parameter in callee.signature.parameters]
    taken = {name: other for name, other in so_far.given.items() if other.kind != "size"}
    for place, name in enumerate(names):
        if name in so_far.given or (is_generator(name) and not name_affinity(name, value.name)):
            continue
        points = name_affinity(name, value.name) + _fit_with_own(value, own.get(name), callee)
        placed = replace(so_far, given=so_far.given | {name: value})
        if value.kind == "size":
            yield placed.scoring(points, is_sized=True)
            continue
        passed_over = [other for other in names[place:] if other in taken]
        for other in passed_over:
            is_named = name_affinity(name, value.name) or name_affinity(other, taken[other].name)
            if taken[other].kind == value.kind and not is_named:
                placed = replace(placed, is_reordered=True)
        yield placed.scoring(points - 0.15 * len(passed_over) - 0.01 * place)

    if value.kind == "size":
        yield so_far.scoring(-0.3)
    elif value.is_fixed:
        yield so_far.scoring(-0.3, built_in=so_far.built_in + 1)
    elif value.name and value.name not in names:
        yield so_far.scoring(-1.5, f"It is not given `{value.name}`.")
    # To read a global where there is a parameter for it is a bug, which a call must not mend.
    has_a_parameter = any(
        name_affinity(name, value.name) for name in names if name not in so_far.given
    )
    if value.kind != "size" and value.name and not has_a_parameter:
        for name, is_function in callee.globals.items():
            is_free = name not in so_far.globals and name not in own.values()
            if is_free and is_function == (value.kind == "function"):
                guess = f"It gets `{value.name}` through its global `{name}`."
                points = 0.5 * name_affinity(name, value.name) - 1.2
                yield so_far.scoring(points, guess, globals=so_far.globals | {name: value})


def _fit_with_own(value: Offer, own: str | None, callee: Callee) -> float:
    """How well a value suits a parameter to which the student passed `own`."""
    if own is None:
        return 0.0
    if own == value.name:
        return 0.5
    if own in callee.functions or _FUNCTION.match(own):
        return 0.5 if value.kind == "function" else -3.0
    if _NUMBER.fullmatch(own):
        if value.kind == "size":
            return 0.5 if _COUNT.fullmatch(own) else -0.5
        return {"number": 0.0, "array": -1.0, "function": -3.0}[value.kind]
    return 0.0


def _is_crossed(arrangement: Arrangement) -> bool:
    """Whether swapping two values would suit the parameters' names better. The size may be any."""
    named = [
        (name, value.name) for name, value in arrangement.given.items() if value.kind != "size"
    ]
    return any(
        name_affinity(one, other_value) + name_affinity(other, value)
        > name_affinity(one, value) + name_affinity(other, other_value)
        for (one, value), (other, other_value) in combinations(named, 2)
    )


def _filled(
    parameter: Parameter,
    so_far: Arrangement,
    callee: Callee,
    own: dict[str, str],
    values: list[Offer],
) -> Iterator[Arrangement]:
    """Each way to fill a parameter that got none of the exercise's values."""
    name, syntax = parameter.name, CALL_SYNTAX[callee.language]
    if name in so_far.given:
        yield so_far
        return
    # A sampler must honour its size. Only a student's own small `n` shows it to be something else.
    is_sampler = any(value.kind == "size" for value in values)
    is_told = any(value.kind == "size" for value in so_far.given.values())
    is_small = _SMALL_NUMBER.fullmatch(own.get(name, ""))
    looks_like_size = is_size(name) or _MANY.fullmatch(own.get(name, ""))
    if is_sampler and looks_like_size and not is_told and not is_small:
        return

    def fill(source: str, points: float, **changes: Any) -> Arrangement:
        return so_far.scoring(points, filled=so_far.filled | {name: source}, **changes)

    if name == "seed":
        yield fill(syntax.seed, 0.0)
    elif is_generator(name) and callee.language == "python":
        yield fill("rng", 0.0)
    elif name in own:
        # The student's own number of draws or steps is seldom the exercise's, and may be huge.
        is_huge = name_affinity(name, "size") and _COUNT.fullmatch(own[name]) is not None
        yield fill(own[name], -1.0 if is_huge else -0.2)
    if parameter.is_optional:
        yield so_far.scoring(-0.25)
    elif callee.language == "r":  # It does no harm there, if the function never reads it.
        yield so_far.scoring(-1.5)
    if parameter.is_optional and name not in own:
        return
    is_count = name_affinity(name, "size") or name_affinity(name, "dimension")
    for value in values:
        if value.kind == "array":
            yield fill(syntax.length.format(value.source), -0.1 if is_count else -1.2)
    if not is_sampler:
        if is_count:  # One draw, or one step, which may come after the start.
            yield from (fill("1", -0.4), fill("2", -0.5))
    elif not is_told:
        # Many write only the transformation, and make the uniforms where they call it.
        is_shown = _UNIFORMS.search(own.get(name, ""))
        may_be_uniform = name in own or len(name) <= 2 or re.search("uni|rand|prob", name.lower())
        if not is_shown and (_NUMBER.fullmatch(own.get(name, "")) or not may_be_uniform):
            return
        points = 0.0 if is_shown else -0.7
        if syntax.uniform not in so_far.filled.values():
            yield fill(syntax.uniforms, points, is_sized=True)
        if not so_far.is_sized:
            yield fill(syntax.uniform, points - 0.1)
