"""Matches an exercise's parameters to a student's: by name where names allow, else by position."""

import re
from collections.abc import Iterable, Mapping

_RNG_NAMES = {"rng", "gen", "generator", "random_generator", "random_state", "seed"}
_SIZE_NAMES = re.compile(r"(n|num)(samples|draws|sims?)|samplesize")


def match(theirs: Mapping[str, bool], ours: list[str], by_position: bool) -> dict[str, str]:
    """Our name for each of `theirs` that gets an argument. Those marked True are optional."""
    names = list(theirs)
    matches = {} if by_position else _by_name(names, ours)
    free = [name for name in names if name not in matches]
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
