"""The filters and the histogram of a table of students, on the class page and in the gradebook."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from fairdraw.reports.text import points, round_step


class Filter(NamedTuple):
    """An entry of the table's menu. It shows the rows with these ids."""

    menu: str
    label: str
    ids: list[str]
    #: The columns that it is about, which are brought into view.
    columns: Sequence[str] = ()


class Band(NamedTuple):
    """The rows whose total is at least `low`, and below `high`."""

    low: float
    high: float
    ids: list[str]


def distribution(totals: Mapping[str, float], most: float) -> list[Band]:
    """At most 21 bands of a round width, from zero to full marks."""
    if not totals:
        return []
    step = float(round_step(Decimal(str(most or 20)) / 20))
    if most >= 4:
        step = max(step, 1.0)

    def place(total: float) -> int:
        return math.floor(round(min(max(total, 0), most) / step, 6))

    bands = [Band(k * step, (k + 1) * step, []) for k in range(place(most) + 1)]
    for id, total in totals.items():
        bands[place(total)].ids.append(id)
    return bands


def table_context(filters: Mapping[str, Filter], bands: list[Band]) -> dict[str, object]:
    """What `templates/table.html` needs. Each row carries the tags of the filters that show it."""
    menu = dict(filters)
    for number, band in enumerate(bands):
        menu[f"b{number}"] = Filter("Total", f"Total from {points(band.low)}", band.ids)
    menu = {tag: each for tag, each in menu.items() if each.ids}
    tags = defaultdict(list)
    for tag, each in menu.items():
        for id in each.ids:
            tags[id].append(tag)
    return {"filters": menu, "tags": tags, "bands": bands}
