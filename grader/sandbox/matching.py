"""Matches an exercise's parameters to a student's: by name where names allow, else by position."""

import re
from collections.abc import Iterable, Mapping

_RNG_NAMES = {"rng", "gen", "generator", "random_generator", "random_state", "seed"}
_SIZE_NAMES = re.compile(r"(n|num)(samples|draws|sims?)|samplesize")
_NEVER_COUNTS = re.compile(
    r"rate|scale|mean|sd|cov|low|high|p|probs?|pmf|values|alpha|beta|lam(bda?)?|mu|sigma|theta"
)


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
        if is_free_n and any(map(_NEVER_COUNTS.fullmatch, (our, _bare(placed["size"])))):
            return _completed(named | {name: "size"}, theirs, ours)
    return matches


def _completed(
    named: dict[str, str], theirs: Mapping[str, bool], ours: list[str]
) -> dict[str, str]:
    """The matches by name, and the rest by position."""
    matches = dict(named)
    free = [name for name in theirs if name not in matches]
    if "rng" in ours and "rng" not in matches:
        for name in [name for name in free if name.lower() in _RNG_NAMES][:1]:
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
        alike = [our for our in ours if _bare(our) == _bare(name) and our not in matches.values()]
        if _SIZE_NAMES.fullmatch(_bare(name)) and "size" in {*ours} - {*matches.values()}:
            alike.append("size")
        if alike and name not in matches:
            matches[name] = alike[0]
    # In `sample_binomial(trials, p, n)`, n is the size, although the exercise has an n of its own.
    if "size" in ours and "size" not in matches.values() and ours.index("size") < len(names):
        in_its_place = names[ours.index("size")]
        if in_its_place.lower() == "n":
            matches.pop(in_its_place, None)
    return matches


def mismatch(theirs: Iterable[str], ours: list[str]) -> str:
    return f"takes ({', '.join(theirs):.1000}), but the exercise passes ({', '.join(ours)})"


def _bare(name: str) -> str:
    """`step_size`, `step.size` and `stepSize` are one name."""
    return name.lower().replace("_", "").replace(".", "")
