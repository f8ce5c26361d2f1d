import csv
import hashlib
import subprocess
import sys
from base64 import urlsafe_b64decode
from importlib.metadata import PathDistribution, distribution
from pathlib import Path
from zipfile import Path as ZipPath
from zipfile import ZipFile

import msgspec
import pytest

from fairdraw.publish.wheel import build_wheel


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    return {s: build_wheel(tmp_path_factory.mktemp("wheel"), solutions=s) for s in (True, False)}


def described(wheel):
    return PathDistribution(next(p for p in ZipPath(wheel).iterdir() if "dist-info" in p.name))


def test_the_record_lists_every_file_with_its_digest(wheels):
    archive = ZipFile(wheels[True])
    *rows, own = csv.reader(described(wheels[True]).read_text("RECORD").splitlines())
    assert [row[0] for row in (*rows, own)] == archive.namelist()
    for name, digest, size in rows:
        data = archive.read(name)
        recorded = urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
        assert (recorded, int(size)) == (hashlib.sha256(data).digest(), len(data))
    assert not [name for name in archive.namelist() if "__pycache__" in name]


@pytest.mark.parametrize("solutions", [True, False])
def test_the_solutions_and_their_entry_point_come_and_go_together(wheels, solutions):
    parts = {name.split("/")[1] for name in ZipFile(wheels[solutions]).namelist()}
    assert {"reports", "cli"} <= parts
    assert parts & {"exercises", "reference"} == (
        {"exercises", "reference"} if solutions else set()
    )
    packed = described(wheels[solutions])
    groups = distribution("fairdraw").entry_points.groups
    assert packed.entry_points.groups == (groups if solutions else groups - {"fairdraw.exercises"})
    assert "\n\n" not in packed.read_text("METADATA")
    assert any(name.startswith("numpy") for name in packed.requires)
    assert any(name.startswith("matplotlib") for name in packed.requires)
    for library in "dulwich", "nbformat", "openpyxl":
        assert any(name.startswith(library) for name in packed.requires) == solutions
    assert not any(name.startswith("fairdraw") for name in packed.requires)
    assert "Permission is hereby granted" in packed.read_text("licenses/LICENSE")


def test_a_fairdraw_installed_from_the_wheel_packs_the_same_bytes(wheels, tmp_path):
    ZipFile(wheels[True]).extractall(tmp_path / "site")
    script = (
        "import sys, pathlib; sys.path[:0] = 'site', sys.argv[1]\n"
        "from fairdraw.publish.wheel import *\n"
        "for each in True, False: build_wheel(pathlib.Path(str(each)), solutions=each)"
    )
    subprocess.run(
        [sys.executable, "-S", "-c", script, Path(msgspec.__file__).parents[1]],
        cwd=tmp_path,
        check=True,
    )
    for solutions, wheel in wheels.items():
        assert (tmp_path / str(solutions) / wheel.name).read_bytes() == wheel.read_bytes()
