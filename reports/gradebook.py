"""A gradebook as a table, as pages, and in the terminal."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from fairdraw.reports.files import file_names, write_atomically
from fairdraw.reports.html.pages import render, table_page
from fairdraw.reports.html.table import Filter, distribution, table_context
from fairdraw.reports.records import SUPERSEDED, UNTIMED, Gradebook, ItemScore, Person, Standing
from fairdraw.reports.spreadsheet import as_score, as_text, to_csv
from fairdraw.reports.text import counted, id_and_name, points, some_of

_TOTALS = "totals.csv"
_points = lru_cache(4096)(points)
#: What the instructor can do about a wait, where its reason does not say.
_ADVICE = {
    UNTIMED: (
        'Enter it under "handed in" in the adjustments file. If the download has no times, and you'
        " have entered the late ones, set assume_on_time = true under [late]."
    ),
    SUPERSEDED: (
        'Enter the earlier attempt\'s "score" in the adjustments file, or "days late" to refuse it.'
    ),
}


class Wait(NamedTuple):
    """One reason why an item has no score yet, and the students whom it holds up."""

    item: str
    reason: str
    students: list[Person]

    @property
    def advice(self) -> str:
        return _ADVICE.get(self.reason, "")


def write_gradebook(book: Gradebook, out: Path) -> None:
    names = file_names(standing.person.id for standing in book.standings)
    write_atomically(out / "index.html", _class_page(book, names) + _stamp("index.html"))
    write_atomically(out / _TOTALS, totals_csv(book))
    for standing in book.standings:
        name = names[standing.person.id]
        _update(out / "students" / name, (standing_page(book, standing) + _stamp(name)).encode())
    current = set(names.values())
    for left in list(out.glob("students/*.html")):
        if left.name not in current and _is_ours(left):
            left.unlink()


def foreign_file(out: Path) -> Path | None:
    """What stands in the way in `out`, unless it is an earlier gradebook."""
    if out.is_file():
        return out
    if _is_ours(out / "index.html"):
        return None
    return next(filter(Path.exists, (out / "index.html", out / _TOTALS, out / "students")), None)


def standing_page(book: Gradebook, standing: Standing) -> str:
    # The template is not given the book, so it cannot show anyone else.
    return render(
        "standing.html",
        title=book.title,
        items=book.items,
        free_days=book.free_days,
        standing=standing,
    )


def totals_csv(book: Gradebook) -> bytes:
    header = ["id", "name", *map(as_text, book.items), *_last_columns(book, book.standings[0])]
    rows = []
    for standing in book.standings:
        person = [as_text(standing.person.id), as_text(standing.person.name)]
        scores = [as_score(entry.score, entry.state) for entry in standing.entries]
        rows.append([*person, *scores, *_last_columns(book, standing).values()])
    return to_csv([header, *rows])


def waits(book: Gradebook) -> list[Wait]:
    held_up: dict[tuple[str, str], list[Person]] = defaultdict(list)
    for number, item in enumerate(book.items):
        for standing in book.standings:
            if reason := standing.entries[number].awaits:
                held_up[item, reason].append(standing.person)
    return [Wait(*cause, students) for cause, students in held_up.items()]


def summary(book: Gradebook, most: int = 10) -> Iterator[str]:
    counts = Counter(standing.status for standing in book.standings)
    tally = ", ".join(f"{number:,} {status}" for status, number in sorted(counts.items()))
    yield f"{book.title}: {counted(len(book.standings), 'student')}, {tally}."
    waiting = waits(book)
    for wait in waiting[:most]:
        names = [id_and_name(person) for person in wait.students]
        yield f"  {book.items[wait.item]}, {some_of(names)}: {wait.reason}"
    if waiting[most:]:
        yield f"  And {len(waiting) - most} more."
    yield from dict.fromkeys(wait.advice for wait in waiting if wait.advice)


def _last_columns(book: Gradebook, standing: Standing) -> dict[str, str]:
    """The columns after the items', each only if the course has a use for it."""
    cells = {"total": as_score(standing.total, standing.status)}
    if book.has_grades:
        cells["grade"] = as_text(standing.grade)
    cells["so far"] = as_score(standing.so_far, "pending")
    if book.has_admission:
        cells["admitted"] = {True: "yes", False: "no", None: "pending"}[standing.admitted]
    if book.free_days:
        cells["free days left"] = str(book.free_days - standing.free_days_spent)
    return cells | {"explanation": as_text(" | ".join(map(_explanation, standing.entries)))}


def _explanation(entry: ItemScore) -> str:
    if entry.score is None:
        return " ".join([f"{entry.item}:", *entry.notes])
    figures = entry.score, entry.max_score, entry.weight, entry.share or 0
    score, most, weight, share = map(_points, figures)
    earned = "" if entry.earned in (None, entry.score) else f" (earned {points(entry.earned or 0)})"
    sum_up = f"{entry.item}: {score}{earned} of {most} × {weight}% = {share}."
    return " ".join([sum_up, *entry.notes])


def _class_page(book: Gradebook, page_names: dict[str, str]) -> str:
    waiting = waits(book)
    filters = {}
    for number, wait in enumerate(waiting):
        label, ids = f"To settle: {book.items[wait.item]}", [each.id for each in wait.students]
        filters[f"w{number}"] = Filter("Still to settle", label, ids, [wait.item])
    grades = _grade_filters(book)
    filters |= _status_filters(book) | grades | _item_filters(book)

    # Until everyone has a total, all are charted by what is settled so far.
    is_unsettled = any(standing.status == "incomplete" for standing in book.standings)
    totals = {}
    for standing in book.standings:
        total = standing.so_far if is_unsettled else standing.total
        if total is not None:
            totals[standing.person.id] = total
    return table_page(
        "gradebook.html",
        book=book,
        links={id: f"students/{quote(name)}" for id, name in page_names.items()},
        tiles=_tiles(book),
        waits=waiting,
        grades=grades,
        is_unsettled=is_unsettled,
        **table_context(filters, distribution(totals, 100)),
    )


def _status_filters(book: Gradebook) -> dict[str, Filter]:
    ids = defaultdict(list)
    for standing in book.standings:
        ids[standing.status.capitalize()].append(standing.person.id)
    return {f"s{n}": Filter("Status", status, ids[status]) for n, status in enumerate(sorted(ids))}


def _grade_filters(book: Gradebook) -> dict[str, Filter]:
    """A filter for each grade that was given, the best first."""
    ids = defaultdict(list)
    for standing in sorted(book.standings, key=lambda each: each.total or 0, reverse=True):
        if standing.grade:
            ids[standing.grade].append(standing.person.id)
    return {f"g{n}": Filter("Grade", f"Grade {grade}", ids[grade]) for n, grade in enumerate(ids)}


def _item_filters(book: Gradebook) -> dict[str, Filter]:
    """For each item: who was late, and who is in each state that is settled but not counted."""
    filters: dict[str, Filter] = {}
    for number, (item, title) in enumerate(book.items.items()):
        ids = defaultdict(list)
        for standing in book.standings:
            entry = standing.entries[number]
            if entry.state not in ("counted", "pending"):
                ids[entry.state.capitalize()].append(standing.person.id)
            elif entry.days_late:
                ids["Late"].append(standing.person.id)
        for state in sorted(ids):
            filters[f"i{len(filters)}"] = Filter(title, f"{state}: {title}", ids[state], [item])
    return filters


def _tiles(book: Gradebook) -> dict[str, str]:
    counts = Counter(standing.status for standing in book.standings)
    tiles = {status.capitalize(): f"{number:,}" for status, number in sorted(counts.items())}
    if totals := [standing.total for standing in book.standings if standing.total is not None]:
        tiles["Mean total"] = f"{statistics.fmean(totals):.1f}"
        tiles["Median total"] = f"{statistics.median(totals):.1f}"
    return tiles


def _update(page: Path, content: bytes) -> None:
    """Write a page, unless it already has this content.

    Replacing a file makes some file systems wait for the disk, and reading one does not.
    """
    if not (page.is_file() and page.read_bytes() == content):
        write_atomically(page, content)


def _is_ours(page: Path) -> bool:
    return page.is_file() and page.read_bytes().endswith(_stamp(page.name).encode())


def _stamp(name: str) -> str:
    """A page's last line. It holds the name, so a copy under another name is the user's own."""
    return f"<!-- fairdraw gradebook wrote {quote(name, errors='replace')} -->\n"
