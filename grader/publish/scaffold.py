"""Writes a new course folder, which works at once."""

import tomllib
from importlib.resources import files
from pathlib import Path

from fairdraw.errors import InputError
from fairdraw.reports.files import write_atomically


def write_course(folder: Path) -> None:
    if folder.is_file() or any(entry.name != ".git" for entry in folder.glob("*")):
        raise InputError(f"{folder}: it is there already. Choose another name.")
    contents = tomllib.loads((files(__package__) / "scaffold.toml").read_text("utf-8"))
    for name, text in contents.items():
        write_atomically(folder / name, text)
