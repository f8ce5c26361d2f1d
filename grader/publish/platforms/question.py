"""A PrairieLearn question's own two files. Exporting again keeps the instructor's edits to them."""

import json
import re
import uuid
from pathlib import Path
from typing import Any

from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.errors import InputError
from fairdraw.publish.platforms.contents import script
from fairdraw.reports.text import worth

_ENTRYPOINT = [
    *("/opt/fairdraw/bin/python", "-I", "-m", "fairdraw.publish.platforms"),
    *("/grade/tests", "/grade/student", "/grade/results/results.json"),
]
_STATEMENTS = re.compile(
    r"(\{\{! fairdraw rewrites from here \}\}).*(\{\{! to here \}\})", re.DOTALL
)


def info(path: Path, title: str, image: str | None, minutes: int) -> bytes:
    """`info.json`. PrairieLearn knows a question by its UUID, so that is drawn only once."""
    new = {"uuid": str(uuid.uuid4()), "type": "v3", "title": title, "topic": "Programming"}
    document: dict[str, Any] = new | {"singleVariant": True, "showCorrectAnswer": False}
    if path.exists():
        try:
            document = dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: it is not a JSON object ({error}).") from None
    options = document.get("externalGradingOptions", {})
    if not (image := image or options.get("image")):
        raise InputError(
            "PrairieLearn grades in a Docker image, which you build from this export."
            " Give the name that it will have, as in --image yourname/fairdraw."
        )
    options |= {"image": image, "entrypoint": _ENTRYPOINT, "timeout": 60 * minutes}
    document |= {"gradingMethod": "External", "externalGradingOptions": options}
    return (json.dumps(document, indent=2) + "\n").encode()


def page(path: Path, assignment: Assignment) -> bytes:
    """`question.html`, with the statements between its two marks."""
    around = path.read_bytes() if path.exists() else script("question.html")
    text = "\n\n".join(map(_statement, assignment.tasks)).replace("markdown>", "markdown#>")
    # The page is a Mustache template, and formulas have double braces of their own.
    block = "\n{{=<%fd fd%>=}}\n<markdown>\n" + text + "\n</markdown>\n<%fd={{ }}=fd%>\n"
    rewritten = _STATEMENTS.sub(
        lambda found: found[1] + block + found[2], around.decode(errors="surrogateescape")
    )
    return rewritten.encode(errors="surrogateescape")


def _statement(task: Task) -> str:
    brief = task.exercise.brief
    signature = f"{brief.id}({', '.join(brief.parameters)})"
    return f"### `{signature}` ({worth(task.points)})\n\n{brief.statement}"
