"""From a class's files to the records of the similarity report."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fairdraw.assignment.tasks import Assignment
from fairdraw.errors import InputError, require_file
from fairdraw.lms.matching import match
from fairdraw.lms.roster import Roster
from fairdraw.lms.uploads import LocatedUpload
from fairdraw.reports.records import Excerpt, Likeness, Location, Shade, Side, Similarity
from fairdraw.similarity.matching import Index, Match, SimilarPair
from fairdraw.similarity.passages import Passage, passages_of
from fairdraw.similarity.sources import code_in, given_cells, solution_cells
from fairdraw.submissions.documents import Cell

_SOLUTIONS = "The solutions"


def compare_class(
    assignment: Assignment,
    found: Mapping[str, LocatedUpload],
    *,
    templates: Sequence[Path] = (),
    roster: Roster | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Similarity:
    solutions = passages_of(solution_cells(assignment))
    given = passages_of(chain(given_cells(assignment), *map(_template, templates)))
    works, unread = {}, {}
    for done, (id, each) in enumerate(found.items(), 1):
        cells, problems = code_in(each.path)
        if cells:
            works[id] = passages_of(cells)
        if problems:
            unread[id] = " ".join(problems)
        progress(done, len(found))

    ids, index = list(works), Index(list(works.values()), solutions, given)
    owners = match([found[id].upload for id in ids], roster)
    # Those who share a grade may share their code.
    teams = []
    for id in ids:
        teams.append({student.id for student in owners[found[id].upload].students})
    authors = [(_name(id, found[id]), works[id]) for id in ids]
    pairs = [pair for pair in index.among_themselves() if not teams[pair.left] & teams[pair.right]]
    groups = []
    for group in _groups(pairs):
        groups.append([_likeness(pair, authors[pair.left], authors[pair.right]) for pair in group])
    return Similarity(
        title=assignment.title,
        compared=len(works),
        groups=groups,
        with_solutions=[
            _likeness(pair, authors[pair.left], (_SOLUTIONS, solutions))
            for pair in _heaviest_first(index.with_solutions())
        ],
        unread=unread,
    )


def _template(path: Path) -> list[Cell]:
    cells, problems = code_in(require_file(path))
    if problems:
        raise InputError(problems[0])
    return cells


def _name(id: str, found: LocatedUpload) -> str:
    names = ", ".join(person.name for person in found.upload.people if person.name)
    return f"{names} ({id})" if names and names != id else id


def _heaviest_first(pairs: Iterable[SimilarPair]) -> list[SimilarPair]:
    return sorted(pairs, key=lambda pair: (-round(pair.weight, 6), pair.left, pair.right))


def _groups(pairs: list[SimilarPair]) -> list[list[SimilarPair]]:
    """The heaviest pairs that join each group, so that 30 copies make 29 pairs and not 435."""
    joined = DisjointSet(member for pair in pairs for member in (pair.left, pair.right))
    links = [pair for pair in _heaviest_first(pairs) if joined.merge(pair.left, pair.right)]
    groups = defaultdict(list)
    for link in links:
        groups[joined[link.left]].append(link)
    return list(groups.values())


def _likeness(pair: SimilarPair, *authors: tuple[str, list[Passage]]) -> Likeness:
    """The record of a pair: for each side, how much of its code is shared, and where."""
    sides = []
    for place, (name, work) in enumerate(authors):
        own = [(each.right if place else each.left, each) for each in pair.matches]
        covered: dict[Passage, np.ndarray] = {}
        for passage, shared in own:
            covered[passage] = passage.covered(shared.prints) | covered.get(passage, False)
        marked = sum(int(tokens.sum()) for tokens in covered.values())
        total = sum(len(passage.spans) for passage in work)
        sides.append(Side(name, marked / total, [_excerpt(*each) for each in own]))
    return Likeness(round(pair.weight), *sides)


def _excerpt(passage: Passage, alike: Match) -> Excerpt:
    """The passage's text, in runs that count, that are shared but discounted, or that differ."""
    shades: list[Shade] = ["own", "common", "match"]
    shared = passage.covered(np.intersect1d(alike.left.prints, alike.right.prints))
    levels = shared.astype(int) + passage.covered(alike.prints)
    cell, (start, end) = passage.cell, passage.extent
    location = Location(cell.file, cell.number, cell.line + cell.text.count("\n", 0, start))
    runs: list[tuple[Shade, str]] = []
    # What lies between tokens was not compared, so a mark spans nothing there but spaces.
    gaps = [bool(cell.text[a:b].strip(" ")) for (_, a), (b, _) in pairwise(passage.spans.tolist())]
    cuts = np.flatnonzero(np.diff(levels) | gaps) + 1
    for tokens in np.split(np.arange(len(levels)), cuts):
        first, last = passage.spans[tokens[0], 0], passage.spans[tokens[-1], 1]
        runs += [
            ("own", cell.text[start:first]),
            (shades[levels[tokens[0]]], cell.text[first:last]),
        ]
        start = last
    # R's closing braces are no tokens, but a function would look cut short without them.
    tail = re.match(r"(?:\s*})*", cell.text[end:])
    return Excerpt(location, [*runs, ("own", cell.text[start:end] + (tail[0] if tail else ""))])
