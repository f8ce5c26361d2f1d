"""Blackboard.

Its download has `<title>_<username>_<"attempt", translated>_<time>_<original name>`, and a receipt
for each attempt. The receipt's labels are translated too, so only its layout is relied on. Its
gradebook heads a column `<title> [Total Pts: <maximum> <how it is shown>] |<column id>`.
"""

import re
from collections import defaultdict
from datetime import datetime
from itertools import pairwise, takewhile

from fairdraw.lms.numbers_and_dates import parse_number
from fairdraw.lms.platforms.base import Claimed, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.sheets import GradeSheet, UnknownScale
from fairdraw.lms.tables import Table
from fairdraw.reports.records import Person

_FILE = re.compile(
    r"(?P<head>[^_]*_.+?)_(?P<word>[^_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<original>.+))",
    re.S,
)
_SENDER = re.compile(r"[^:：]*[:：]\s*(?P<name>.*?)\s*[(（](?P<username>[^()（）]+)[)）]\s*")
_HEADING = re.compile(r"(?P<title>.*?) *(\[(?P<worth>[^\[\]]*)\])? *\|\d+")
_WORTH = re.compile(r"(?P<number>\d+([.,]\d+)*)\s*(?P<display>.*)")
#: What a column that is shown as points says after its maximum. Of any other, one must ask.
_AS_POINTS = "", "score", "points", "分数"

#: An attempt's files by their original names. The receipt has None.
_AttemptFiles = dict[str | None, DownloadedFile]


class Blackboard(Platform):
    name = "blackboard"

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        by_head: dict[str, dict[datetime, _AttemptFiles]] = defaultdict(lambda: defaultdict(dict))
        others = []
        for file in files:
            if (parts := _FILE.fullmatch(file.name)) and (time := _time(parts["time"])):
                by_head[parts["head"]][time][parts["original"]] = file
            else:
                others.append(file)
        title = _title(list(by_head))
        if not title or len(others) * 2 > len(files):
            return [], files

        found = []
        for head, attempts in by_head.items():
            sender = _sender(head, title, attempts)
            for count, time in enumerate(sorted(attempts), 1):
                upload = self.upload(
                    sender.id, [sender], sender.id, time=time.isoformat(), attempts=count
                )
                found.append(UploadFiles(upload, _with_own_names(attempts[time])))
        return found, others


def _time(stamp: str) -> datetime | None:
    try:
        return datetime.strptime(stamp, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None


def _title(heads: list[str]) -> str:
    """What all the names begin with. Both a title and a username may hold underscores."""
    columns = zip(*(head.split("_")[:-1] for head in heads), strict=False)
    return "".join(f"{same[0]}_" for same in takewhile(lambda c: len(set(c)) == 1, columns))


def _sender(head: str, title: str, attempts: dict[datetime, _AttemptFiles]) -> Person:
    """Whose attempts these are. A receipt's first line has their name and username."""
    for time in sorted(attempts, reverse=True):
        lines = _receipt(attempts[time])
        if lines and (named := _SENDER.fullmatch(lines[0][:500])):
            is_theirs = head.endswith(f"_{named['username']}")
            username = named["username"] if is_theirs else head.removeprefix(title)
            return Person(id=username, name=named["name"])
    return Person(id=head.removeprefix(title))


def _receipt(files: _AttemptFiles) -> list[str]:
    return files[None].text().splitlines() if None in files else []


def _with_own_names(files: _AttemptFiles) -> list[tuple[str, DownloadedFile]]:
    """Blackboard mangles some names. The receipt gives each true one on the line above."""
    values = [re.split("[:：]", line, maxsplit=1)[-1].strip() for line in _receipt(files)]
    true_names = {below: above for above, below in pairwise(values) if _is_file_name(above)}
    named = [(true_names.get(file.name, name), file) for name, file in files.items() if name]
    return named or [("receipt.txt", files[None])]


def _is_file_name(text: str) -> bool:
    return re.fullmatch(r"[^/\\:\0]+\.\w+", text) is not None


class BlackboardGradebook(GradeSheet):
    @classmethod
    def fits(cls, table: Table) -> bool:
        return any(map(_HEADING.fullmatch, table.header))

    def maximum(self, column: int) -> float:
        heading = _HEADING.fullmatch(self.table.header[column])
        worth = _WORTH.search(heading["worth"] or "") if heading else None
        if not worth:
            return super().maximum(column)
        try:
            maximum = parse_number(worth["number"], self.table.dialect.decimal_mark)
        except ValueError:
            raise UnknownScale("its maximum is ambiguous") from None
        # A column that is out of 100 holds the same numbers as points and as percentages.
        if worth["display"].casefold() not in _AS_POINTS and maximum != 100:
            raise UnknownScale(
                f"it is shown as {worth['display']!r}, so it may hold percentages and not points"
            )
        return maximum

    def _titles(self, column: int) -> list[str]:
        heading = _HEADING.fullmatch(self.table.header[column])
        return [heading["title"]] if heading else super()._titles(column)
