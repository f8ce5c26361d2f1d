"""Numbers and dates as people and spreadsheets spell them. The ambiguous raises a ValueError."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

DateOrder = Literal["day first", "month first"]

_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.I)
_GROUPED = re.compile(r"([-+]?\d{1,3}([., '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[年./-] ?(\d\d?) ?[月./-] ?(\d\d?)(?: ?日)?")


def parse_number(text: str, decimal_mark: str = ".") -> float:
    """Either mark may be the decimal one. Only `decimal_mark` is taken for it in 1.234 or 1,234."""
    spelt = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if (found := _THOUSANDS.fullmatch(spelt)) and found[1] != decimal_mark:
        large, small = spelt.replace(found[1], ""), spelt.replace(found[1], decimal_mark)
        raise ValueError(f"{text!r} is ambiguous: write {large} or {small}")
    if _PLAIN.fullmatch(spelt):
        return float(spelt.replace(",", "."))
    if found := _GROUPED.fullmatch(spelt):
        return float(f"{found[1].replace(found[2], '')}.{found[3] or 0}")
    raise ValueError(f"{text!r} is not a number")


def parse_time(text: str, order: DateOrder | None = None) -> datetime | date:
    """A date, or a datetime if the time of day is given, which has a zone only if the text does."""
    from dateutil import parser

    spelt = unicodedata.normalize("NFKC", text).strip()
    if found := _YEAR_FIRST.search(spelt):
        spelt = _with_iso_date(found, *map(int, found.groups()))
    elif found := _YEAR_LAST.search(spelt):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        order = _order(found) or order
        if order is None and first != second:
            raise ValueError(
                f"{text!r} is ambiguous, since either the day or the month may come first:"
                " write it as year-month-day"
            )
        day, month = (first, second) if order == "day first" else (second, first)
        spelt = _with_iso_date(found, year + 2000 if year < 100 else year, month, day)
    # dateutil follows POSIX, in which UTC+8 lies west of Greenwich.
    spelt = re.sub(r"(?i)\b(UTC|GMT) ?(?=[-+]\d)", "", spelt)
    try:
        # Whatever the text leaves out is taken from the default, so two defaults show what it is.
        one, other = (
            parser.parse(spelt, default=default, tzinfos=_zone)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1))
        )
    except (ValueError, OverflowError):
        one, other = datetime.min, datetime.max
    if one.date() != other.date():
        raise ValueError(
            f"{text!r} is not a whole date: write it as 2026-10-31, 2026-10-31 23:59"
            " or 2026-10-31 23:59+01:00"
        )
    return one if one.hour == other.hour else one.date()


@cache
def parse_local_time(text: str) -> datetime | None:
    """A time that a platform has written in its user's language. None if it is not clear."""
    with suppress(ValueError):
        english = parse_time(text)
        return english if isinstance(english, datetime) else None
    if _YEAR_LAST.search(text):  # It is in figures, and may have the day or the month first.
        return None
    time = _any_language().get_date_data(text).date_obj
    # The parser guesses at what it does not know, so the text must bear its answer out.
    numbers = {int(number) for number in re.findall(r"\d+", text)}
    return time if time and {time.year, time.day, time.minute} <= numbers else None


@cache
def _any_language() -> "DateDataParser":
    from dateparser.date import DateDataParser

    return DateDataParser(settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if some of these dates show it and none disagrees."""
    orders = {_order(found) for text in texts if (found := _YEAR_LAST.search(text))} - {None}
    return orders.pop() if len(orders) == 1 else None


def _order(found: re.Match[str]) -> DateOrder | None:
    if int(found[3]) > 12:
        return "month first"
    # Wherever dates are written with dots, the day comes first.
    return "day first" if int(found[1]) > 12 or found[2] == "." else None


def _with_iso_date(found: re.Match[str], year: int, month: int, day: int) -> str:
    before, after = found.string[: found.start()], found.string[found.end() :]
    # With no thirteenth month to offer it, dateutil cannot swap the month with the day.
    if month > 12:
        return ""
    return f"{before}{year}-{month:02}-{day:02} {after.removeprefix('T')}"


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(name)  # CST is both Chicago and China.
    return offset
