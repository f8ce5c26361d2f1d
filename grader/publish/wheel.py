"""Packs the installed fairdraw as a wheel, which is how it reaches students and platforms.

It is on no index, and the machine that packs it may have neither a network nor the source tree.
"""

import hashlib
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from fairdraw.reports.files import write_atomically

_SOLUTIONS = "exercises", "reference"
#: An editable install keeps each of these in a folder of its own, outside the main package's.
_APART = "reports", *_SOLUTIONS
_FIELDS = "Name", "Version", "Summary", "License-Expression", "Requires-Python"
_WHEEL = "Wheel-Version: 1.0\nGenerator: fairdraw\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel(folder: Path, *, solutions: bool) -> Path:
    """Write the wheel into `folder`. The same code gives the same bytes, however it was installed.

    Without `solutions`, it holds neither the catalogue nor the reference library, and requires
    only what a student needs.
    """
    # A source tree's egg-info, which has no WHEEL, comes first when Python is started there.
    installed = next(each for each in distributions(name="fairdraw") if each.read_text("WHEEL"))
    stem = f"fairdraw-{installed.version}"
    files = dict(_package_files(solutions))
    for name, text in _metadata_files(installed, solutions):
        files[f"{stem}.dist-info/{name}"] = text.encode()
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[record] = "".join([*rows, f"{record},,\n"]).encode()
    path = folder / f"{stem}-py3-none-any.whl"
    write_atomically(path, zipped(files))
    return path


def zipped(files: Mapping[str, bytes]) -> bytes:
    """An archive that records neither the time nor the system. Scripts in it are executable."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = ZipInfo(name)
            entry.create_system = 3  # Unix, whose permissions follow.
            entry.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, data, ZIP_DEFLATED)
    return buffer.getvalue()


def _package_files(solutions: bool) -> Iterator[tuple[str, bytes]]:
    for name, path in _files_of("fairdraw"):
        if name.split("/")[1] not in _APART:
            yield name, path.read_bytes()
    for part in _APART:
        if solutions or part not in _SOLUTIONS:
            yield from ((name, path.read_bytes()) for name, path in _files_of(f"fairdraw.{part}"))


def _files_of(package: str) -> list[tuple[str, Path]]:
    """A package's files by their names in a wheel, without caches and editors' leavings."""
    spec = find_spec(package)
    if not spec or not spec.origin:
        return []
    root = Path(spec.origin).parent
    files = []
    for path in root.rglob("*"):
        name = path.relative_to(root)
        if path.is_file() and not any(map(_is_leftover, name.parts)):
            files.append((f"{package.replace('.', '/')}/{name.as_posix()}", path))
    return sorted(files)


def _is_leftover(name: str) -> bool:
    return name == "__pycache__" or name.startswith(".") or name.endswith("~")


def _metadata_files(installed: Distribution, solutions: bool) -> Iterator[tuple[str, str]]:
    # The README stays out, since it quotes solutions.
    lines = [f"{field}: {installed.metadata[field]}\n" for field in _FIELDS]
    lines += [f"Requires-Dist: {each}\n" for each in _requirements(installed, solutions)]
    if solutions:
        lines.append("Provides-Extra: instructor\n")
    yield "METADATA", "".join(["Metadata-Version: 2.4\n", *lines, "License-File: LICENSE\n"])
    yield "WHEEL", _WHEEL
    yield "licenses/LICENSE", installed.read_text("licenses/LICENSE") or ""
    points = installed.entry_points
    groups = sorted(points.groups if solutions else points.groups - {"fairdraw.exercises"})
    sections = []
    for group in groups:
        entries = [f"{point.name} = {point.value}\n" for point in points.select(group=group)]
        sections.append(f"[{group}]\n" + "".join(entries))
    yield "entry_points.txt", "\n".join(sections)


def _requirements(installed: Distribution, for_instructors: bool) -> list[str]:
    """What the wheel requires. Other extras would have pip look for fairdraw on an index."""
    declared = installed.requires or []
    required = [each for each in declared if "extra ==" not in each]
    instructors = [each for each in declared if re.search("extra == .instructor", each)]
    if for_instructors:
        return required + instructors
    spared = set(map(_name, instructors))
    return [each for each in required if _name(each) not in spared]


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def _digest(data: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
