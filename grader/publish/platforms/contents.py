"""The parts that exports are made of, each as files by their names."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from fairdraw.assignment.packing import PINNED, files_of
from fairdraw.assignment.tasks import Assignment
from fairdraw.errors import InputError, require_file
from fairdraw.publish.platforms.autograder import SETTINGS, Autograder
from fairdraw.publish.wheel import build_wheel
from fairdraw.reports.files import write_atomically
from fairdraw.submissions.litter import is_litter

Files = dict[str, bytes]


def script(name: str) -> bytes:
    """One of `scripts/`, with the line endings of Linux wherever it was checked out."""
    text = (resources.files(__package__) / "scripts" / name).read_text("utf-8")
    return text.encode()


def one_a_line(packages: Iterable[str]) -> bytes:
    return "".join(f"{package}\n" for package in packages).encode()


def installer(packages: Sequence[str], r_packages: Sequence[str]) -> Files:
    """What makes a Debian or Ubuntu image able to grade. It holds nothing of the course's."""
    with tempfile.TemporaryDirectory() as folder:
        wheel = build_wheel(Path(folder), solutions=True)
        return {
            "setup.sh": script("setup.sh"),
            "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
            "r-packages.txt": one_a_line(r_packages),
            "requirements.txt": one_a_line([*(f"{p}=={version(p)}" for p in PINNED), *packages]),
            wheel.name: wheel.read_bytes(),
        }


def course_files(assignment: Assignment, included: Sequence[Path]) -> tuple[str, Files]:
    """The assignment file's new name, and all that it needs, laid out as the instructor has it."""
    extra = [path for top in included for path in _tree(require_file(top))]
    files = {f"course/{name}": path for name, path in files_of(assignment, extra).items()}
    return next(iter(files)), {name: files[name].read_bytes() for name in sorted(files)}


def _tree(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for entry in path.iterdir() if not is_litter(entry.name) for file in _tree(entry)]


def try_elsewhere(autograder: Autograder, course: Files) -> None:
    """Load the copy in a fresh Python, away from the files that it may have left behind."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), course | {SETTINGS: autograder.encoded()})
        command = [sys.executable, "-X", "utf8", "-P", "-m", __package__, "."]
        trial = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if trial.returncode:
        cause = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(
            f"the exported assignment would not load ({cause.removesuffix('.')})."
            " If it needs another file or folder, add --include PATH."
        )


def inside(folder: str, files: Mapping[str, bytes]) -> Files:
    return {f"{folder}/{name}": data for name, data in files.items()}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        write_atomically(folder / name, data)


def read_files(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
