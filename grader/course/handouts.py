"""What a release gives every student, and so is nobody's own work."""

from pathlib import Path

from fairdraw.course.release.bundle import Bundle
from fairdraw.course.release.documents import starter_files
from fairdraw.course.tasks import Assignment


def handouts(assignment: Assignment) -> dict[str, str]:
    """The text of each starter file, in either language."""
    bundle = Bundle(Path("any.whl"))
    python = starter_files(assignment, bundle, "python")
    r = starter_files(assignment, bundle, "r")
    return python | {f"r/{name}": text for name, text in r.items()}
