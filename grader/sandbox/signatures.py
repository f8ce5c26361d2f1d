"""Writes calls of a student's function, given its signature."""

import re
from collections.abc import Collection, Mapping

from fairdraw.sandbox.messages import Parameter, Signature
from fairdraw.submissions.program import Language

_R_RESERVED = "function repeat next TRUE FALSE NULL Inf NaN NA".split()
#: What a Python function gets whose parameter is a `seed`, and not a generator.
FRESH_SEED = "int(rng.integers(2**32))"

_RNG_NAMES = {"rng", "gen", "generator", "random_generator", "random_state", "seed"}
_SIZE_NAMES = re.compile(r"(n|num)(samples|draws|sims?)|samplesize")
_NEVER_COUNTS = re.compile(
    r"rate|scale|mean|sd|cov|low|high|p|probs?|pmf|values|alpha|beta|lam(bda?)?|mu|sigma|theta"
)


class Mismatch(Exception):
    """The function cannot take the exercise's arguments. The message goes on from the call."""


def usual_call(
    function: str, signature: Signature, ours: list[str], by_position: bool, language: Language
) -> str:
    """The call that passes the exercise's arguments by name where names allow, else in order."""
    theirs = {parameter.name: parameter.is_optional for parameter in signature.parameters}
    listed = [*theirs, *(["..."] if signature.rest else [])]
    if language == "r":
        # R evaluates lazily, so a parameter such as `rng` does no harm by getting nothing.
        ours = [name for name in ours if name != "rng"]
        theirs = {name: theirs[name] for name in theirs if name != "rng"}
    matches = match(theirs, ours, by_position)
    rest = [name for name in ours if name not in matches.values()]
    is_unfilled = any(name not in matches and not theirs[name] for name in theirs)
    if (is_unfilled and language == "python") or (set(rest) - {"rng"} and not signature.rest):
        raise Mismatch(
            f"takes ({', '.join(listed):.1000}), but the exercise passes ({', '.join(ours)})"
        )
    sources = {name: variable(our, language) for name, our in matches.items()}
    if matches.get("seed") == "rng":
        sources["seed"] = FRESH_SEED
    further = [variable(name, language) for name in rest if signature.rest]
    if signature.rest == "names":
        further = [_keyword(source, source, language) for source in further]
    return written_call(function, signature, sources, ours, language, further)


def written_call(
    function: str,
    signature: Signature,
    sources: Mapping[str, str],
    ours: Collection[str],
    language: Language,
    further: Collection[str] = (),
) -> str:
    """A call in which each parameter gets its source, by position for as long as that works."""

    def listed(parameters: list[Parameter]) -> list[str]:
        arguments: list[str] = []
        for place, parameter in enumerate(parameters):
            if source := sources.get(parameter.name):
                is_in_place = place == len(arguments) and not parameter.by_name_only
                name = variable(parameter.name, language)
                arguments.append(source if is_in_place else _keyword(name, source, language))
        return arguments

    callee = variable(function, language)
    if function in ours:  # One of the exercise's arguments hides it.
        callee = f".GlobalEnv${callee}" if language == "r" else f"globals()[{function!r}]"
    taken = signature.parameters
    if signature.method and not signature.needs_no_object:
        callee += f"({', '.join(listed(taken[: signature.constructor_takes]))})"
        taken = taken[signature.constructor_takes :]
    if signature.method not in ("", "__call__"):
        callee += f".{signature.method}"
    return f"{callee}({', '.join([*listed(taken), *further])})"


def variable(name: str, language: Language) -> str:
    """A name as the language must spell it."""
    is_plain = re.fullmatch(r"[^\W\d_][\w.]*|\.[^\W\d][\w.]*", name) and name not in _R_RESERVED
    return name if is_plain or language == "python" else f"`{name}`"


def is_generator(name: str) -> bool:
    return name.lower() in _RNG_NAMES


def _keyword(name: str, source: str, language: Language) -> str:
    return f"{name} = {source}" if language == "r" else f"{name}={source}"


def match(theirs: Mapping[str, bool], ours: list[str], by_position: bool) -> dict[str, str]:
    """Our name for each of `theirs` that gets an argument. Those marked True are optional."""
    if by_position:
        return _completed({}, theirs, ours)
    named = _by_name(list(theirs), ours)
    matches = _completed(named, theirs, ours)
    # R's own samplers take n first. Yet n may be another count, as in `(n, m)` for `(df, size)`.
    placed = {our: name for name, our in matches.items() if name not in named}
    for our, name in placed.items():
        is_free_n = name.lower() == "n" and "size" in placed
        if is_free_n and any(map(_NEVER_COUNTS.fullmatch, (our, bare(placed["size"])))):
            return _completed(named | {name: "size"}, theirs, ours)
    return matches


def _completed(
    named: dict[str, str], theirs: Mapping[str, bool], ours: list[str]
) -> dict[str, str]:
    """The matches by name, and the rest by position."""
    matches = dict(named)
    free = [name for name in theirs if name not in matches]
    if "rng" in ours and "rng" not in matches:
        for name in [name for name in free if is_generator(name)][:1]:
            matches[name] = "rng"
            free.remove(name)
    wanted = [our for our in ours if our not in matches.values()]
    for name, our in zip(free, wanted, strict=False):
        # An optional parameter of their own is no place for the generator.
        if our != "rng" or not theirs[name]:
            matches[name] = our
    return matches


def _by_name(names: list[str], ours: list[str]) -> dict[str, str]:
    matches = {name: name for name in names if name in ours}
    for name in names:
        alike = [our for our in ours if bare(our) == bare(name) and our not in matches.values()]
        if _SIZE_NAMES.fullmatch(bare(name)) and "size" in {*ours} - {*matches.values()}:
            alike.append("size")
        if alike and name not in matches:
            matches[name] = alike[0]
    # In `sample_binomial(trials, p, n)`, n is the size, although the exercise has an n of its own.
    if "size" in ours and "size" not in matches.values() and ours.index("size") < len(names):
        in_its_place = names[ours.index("size")]
        if in_its_place.lower() == "n":
            matches.pop(in_its_place, None)
    return matches


def bare(name: str) -> str:
    """`step_size`, `step.size` and `stepSize` are one name."""
    return name.lower().replace("_", "").replace(".", "")
