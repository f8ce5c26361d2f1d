"""What a release gives every student, and so is nobody's own work."""

from pathlib import Path

from fairdraw.assignment.tasks import Assignment
from fairdraw.publish.release.bundle import Bundle
from fairdraw.publish.release.documents import starter_files


def handouts(assignment: Assignment) -> dict[str, str]:
    """The text of each starter file, in either language."""
    bundle = Bundle(Path("any.whl"))
    python = starter_files(assignment, bundle, "python")
    r = starter_files(assignment, bundle, "r")
    return python | {f"r/{name}": text for name, text in r.items()}
