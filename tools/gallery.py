"""The catalogue as a page of the manual. Run this module on a path to write it there."""

import sys
from pathlib import Path

from fairdraw.assignment.catalogue import topics
from fairdraw.assignment.file import read_assignment, ready_made
from fairdraw.reports.files import write_atomically

_HEADING = """\
# The catalogue

`fairdraw show ID` prints an exercise's whole statement, and with `--language r` the one
[for R](r.md). The solutions are in
[`reference/`](../reference), which is a library in its own right (`fairdraw.reference`).
This page is generated, by `make generated`.
"""

_ASSIGNMENTS = """\
## Ready-made assignments

These follow NTNU's TMA4300 and Peking University's Statistical Models and Computing Methods, by
topic or [task by task](sheets.md), in our own words. Give a name in place of an assignment file,
as in `fairdraw grade ntnu-1-simulation submissions/ --out report/`, or copy the file and edit it.

| Name | Title | Exercises | Points |
| --- | --- | --- | --- |"""


def gallery() -> str:
    lines = [_HEADING, _ASSIGNMENTS]
    for name, path in ready_made().items():
        sheet = read_assignment(path)
        link, points = f"../exercises/assignments/{path.name}", sum(t.points for t in sheet.tasks)
        lines.append(f"| [{name}]({link}) | {sheet.title} | {len(sheet.tasks)} | {points:g} |")
    for topic in topics():
        lines += [
            f"\n## {topic.title}\n",
            f"Template: [{topic.name}.py](../exercises/templates/{topic.name}.py)\n",
            "| Exercise | Task | Known mistakes |\n| --- | --- | --- |",
        ]
        for exercise in topic.exercises:
            summary = exercise.brief.summary.replace("|", r"\|")
            lines.append(f"| `{exercise.id}` | {summary} | {len(exercise.mistakes)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    write_atomically(Path(sys.argv[1]), gallery())
