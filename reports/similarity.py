"""The similarity report: its records, its page, and what the terminal says of it."""

from typing import Literal, NamedTuple

from fairdraw.reports.html import render
from fairdraw.reports.records import Location
from fairdraw.reports.text import counted

#: Shared and counted, shared but discounted, or not shared.
Shade = Literal["match", "common", "own"]


class Excerpt(NamedTuple):
    location: Location
    runs: list[tuple[Shade, str]]


class Side(NamedTuple):
    name: str
    #: How much of all its code is in the matches.
    share: float
    excerpts: list[Excerpt]


class Likeness(NamedTuple):
    """Two bodies of code. Each excerpt on the left matches the same one on the right."""

    #: The shared runs of tokens, each weighed by how few others have it.
    weight: int
    left: Side
    right: Side


class Similarity(NamedTuple):
    title: str
    compared: int
    #: For each group of like submissions, the heaviest pairs that join it.
    groups: list[list[Likeness]]
    with_solutions: list[Likeness]
    #: Why some or all of a submission could not be compared, by id.
    unread: dict[str, str]


def similarity_page(report: Similarity) -> str:
    return render("similarity.html", report=report)


def summary(report: Similarity) -> str:
    members = sum(len(group) + 1 for group in report.groups)
    groups = f", in {counted(len(report.groups), 'group')}" if report.groups else ""
    unread = f" {len(report.unread):,} could not be read in full." if report.unread else ""
    return (
        f"Compared {counted(report.compared, 'submission')}. Like another: {members:,}{groups}."
        f" Like the solutions: {len(report.with_solutions):,}.{unread}"
    )
