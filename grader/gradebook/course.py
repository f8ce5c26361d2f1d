"""Reads a course file: what counts, for how much, by when, and on what conditions."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from msgspec import Meta, Struct

from fairdraw.assignment.toml import convert, reading_toml, refuse_repeats
from fairdraw.errors import InputError, did_you_mean
from fairdraw.lms.numbers_and_dates import DateOrder, date_order, parse_time
from fairdraw.lms.tables import heading_key
from fairdraw.reports.text import points

MOST_ITEMS = 200
MOST_DAYS = 366
END_OF_DAY = time(23, 59)

Percent = Annotated[float, Meta(ge=0, le=100)]
Days = Annotated[int, Meta(ge=0, le=MOST_DAYS)]


class Late(Struct, frozen=True):
    #: For the course, each student's allowance. For an item, the most that it may take of that.
    free_days: Days = 0
    percent_per_day: Percent = 0
    percent_of: Literal["score", "maximum"] = "score"
    #: Later work is not accepted, whether or not free days would cover it.
    most_days: Days | None = None
    grace_minutes: Annotated[int, Meta(ge=0, le=1440)] = 0
    #: Whether work is on time when nothing says when it came.
    assume_on_time: bool = False


class CourseItem(Struct, kw_only=True):
    weight: Percent
    title: str = ""
    #: Its scores come from a folder that `grade` wrote, or from a table. With neither, it waits.
    results: str = ""
    marks: str = ""
    out_of: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    due: Any = None
    late: dict[str, Any] = {}
    #: The items of a category share the weight of an excused one.
    category: str = ""
    #: A file of teams, or true for those of the roster.
    teams: str | bool = False
    team_size: Annotated[int, Meta(ge=1)] | None = None
    #: The percent from which it is acceptable. By default, anything above 0 is.
    pass_mark: Percent | None = None
    #: Unless these are all acceptable, it is forfeited, or the student is not admitted to it.
    requires: list[str] = []
    admission: list[str] = []
    #: The title of its column on the platform, and what that is out of if the platform is silent.
    lms_column: str = ""
    lms_out_of: Annotated[float, Meta(gt=0, le=1e6)] | None = None


class _CourseFile(Struct):
    roster: str
    items: dict[str, Any]
    title: str = ""
    time_zone: str = ""
    adjustments: str = ""
    ignore: list[str | int] = []
    late: dict[str, Any] | None = None
    grades: dict[str, Percent] = {}


@dataclass(frozen=True)
class Course:
    path: Path
    title: str
    zone: ZoneInfo
    roster: Path
    adjustments: Path | None
    #: Those whose work is left out, such as a student who has withdrawn.
    ignore: list[str]
    free_days: int
    items: dict[str, CourseItem]
    #: By item.
    due: dict[str, datetime]
    late: dict[str, Late]
    #: The least total for each grade, highest first.
    grades: dict[str, float]

    @cached_property
    def has_admission(self) -> bool:
        return any(item.admission for item in self.items.values())

    def beside(self, name: str) -> Path:
        return _beside(self.path, name)

    def item_called(self, name: str) -> str | None:
        return _item_called(name, self.items)


def read_course(path: Path) -> Course:
    if path.is_dir():
        path = path / "course.toml"
    with reading_toml(path) as document:
        if "exercises" in document:
            raise InputError("it is an assignment file, and a course file is needed.")
        file = convert(document, _CourseFile)
        items = _items(file.items)
        zone = _zone(file.time_zone, needed=any(item.due for item in items.values()))
        order = date_order(str(item.due) for item in items.values())
        rules = {key.lower(): value for key, value in (file.late or {}).items()}
        for id, item in items.items():
            if item.due and file.late is None and not item.late:
                raise InputError(f"{id} has a deadline, so add [late] to say what lateness costs.")
        return Course(
            path=path,
            title=file.title or path.stem,
            zone=zone,
            roster=_beside(path, file.roster),
            adjustments=_beside(path, file.adjustments) if file.adjustments else None,
            ignore=list(map(str, file.ignore)),
            free_days=_allowance(_late(rules, {}, "[late]"), items),
            items=items,
            due={id: _due(id, item.due, zone, order) for id, item in items.items() if item.due},
            late={id: _late(rules, item.late, f"{id}.late") for id, item in items.items()},
            grades=dict(sorted(file.grades.items(), key=lambda grade: -grade[1])),
        )


def moment(when: datetime | date, zone: ZoneInfo) -> datetime:
    """A time on the course's clock. A bare date stands for the end of that day."""
    if not isinstance(when, datetime):
        return datetime.combine(when, END_OF_DAY, zone)
    return when.astimezone(zone) if when.tzinfo else when.replace(tzinfo=zone)


def _beside(course: Path, name: str) -> Path:
    return course.parent / name.replace("\\", "/")


def _items(tables: dict[str, Any]) -> dict[str, CourseItem]:
    if not 0 < len(tables) <= MOST_ITEMS:
        raise InputError(f"it needs from 1 to {MOST_ITEMS} tables such as [items.exam].")
    refuse_repeats(list(map(heading_key, tables)), "[items] lists")
    items: dict[str, CourseItem] = {}
    for id, table in tables.items():
        if not isinstance(table, dict):
            raise InputError(f"{id} must be a table: write [items.{id}], and its weight below.")
        item = convert(table, CourseItem, id)
        if item.results and item.marks:
            raise InputError(f"{id} has both results and marks. Make two items of it.")
        if item.marks and not item.out_of:
            raise InputError(f"{id} needs out_of, the most that its marks can be.")
        if item.results and item.out_of:
            raise InputError(f"{id} takes its maximum from its results, so remove out_of.")
        item.title, item.category = item.title or id, heading_key(item.category)
        item.requires = [_earlier(name, items, id) for name in item.requires]
        item.admission = [_earlier(name, items, id) for name in item.admission]
        items[id] = item
    # Thirds may be written as 33.33.
    if abs((total := sum(item.weight for item in items.values())) - 100) > 0.05:
        raise InputError(f"the weights add up to {points(total)}, not to 100.")
    return items


def _earlier(name: str, above: dict[str, CourseItem], id: str) -> str:
    """The id of an item that `id` depends on, which must stand above it."""
    if (found := _item_called(name, above)) is None:
        raise InputError(
            f"{id} depends on {name!r}, which is no item above it.{did_you_mean(name, above)}"
        )
    return found


def _item_called(name: str, items: dict[str, CourseItem]) -> str | None:
    if name in items:
        return name
    titles = {heading_key(item.title): id for id, item in items.items()}
    return (titles | {heading_key(id): id for id in items}).get(heading_key(name))


def _late(course: dict[str, Any], own: dict[str, Any], name: str) -> Late:
    """The course's rules for lateness, with an item's `own` laid over them."""
    return convert(course | {key.lower(): value for key, value in own.items()}, Late, name)


def _allowance(course: Late, items: dict[str, CourseItem]) -> int:
    """Each student's free days. No one item may allow more."""
    for id, item in items.items():
        if _late({}, item.late, f"{id}.late").free_days > course.free_days:
            raise InputError(f"{id} allows more free days than the {course.free_days} of [late].")
    return course.free_days


def _zone(name: str, *, needed: bool) -> ZoneInfo:
    advice = 'Write a city, such as time_zone = "Europe/Oslo".'
    if needed and not name:
        raise InputError(f"deadlines need a time zone. {advice}")
    with suppress(LookupError, ValueError, OSError):  # Listing every zone takes a while.
        return ZoneInfo(name or "UTC")
    zones = {zone.lower(): zone for zone in available_timezones()}
    if (zone := zones.get(name.strip().lower().replace(" ", "_") or "utc")) is None:
        hint = did_you_mean(name, zones.values()) or f" {advice}"
        raise InputError(f"there is no time zone {name!r}.{hint}")
    return ZoneInfo(zone)


def _due(id: str, value: object, zone: ZoneInfo, order: DateOrder | None) -> datetime:
    try:
        return moment(value if isinstance(value, date) else parse_time(str(value), order), zone)
    except (ValueError, OverflowError) as error:
        raise InputError(f"due for {id}: {error}.") from None
