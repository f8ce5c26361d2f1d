"""Reads the TOML files that instructors type."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from fairdraw.errors import InputError, did_you_mean, require_file
from fairdraw.submissions.text import decode

LARGEST_FILE = 2**20

Table = TypeVar("Table", bound=Struct)


@contextmanager
def reading_toml(path: Path) -> Iterator[dict[str, Any]]:
    """The file's document. Whatever is found wrong within the context is blamed on the file."""
    if require_file(path).stat().st_size > LARGEST_FILE:
        raise InputError(f"{path}: such a file may have at most 1 MB.")
    try:
        # Text copied from a web page has no-break spaces, which no editor shows.
        yield tomllib.loads(decode(path.read_bytes()).replace("\N{NO-BREAK SPACE}", " "))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: it is not valid TOML: {error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def convert(table: dict[str, Any], kind: type[Table], name: str = "") -> Table:
    within = f" for {name}" if name else ""
    valid = kind.__struct_fields__
    refuse_repeats([key.lower() for key in table], "it sets")
    for key in table:
        if key.lower() not in valid:
            hint = did_you_mean(key, valid) or f" The keys are {', '.join(valid)}."
            raise InputError(f"unknown key {key!r}{within}.{hint}")
    try:
        return msgspec.convert({k.lower(): v for k, v in table.items()}, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, key = re.sub("[`$]", "", str(error)).partition(" - at .")
        if not key:
            raise InputError(f"the key {cause.split()[-1]!r} is missing{within}.") from None
        cause = cause.replace("float", "a number").replace("got str", "got text").lower()
        raise InputError(f"{key}{within}: {cause}.") from None


def refuse_repeats(names: list[str], where: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise InputError(f"{where} {name!r} twice.")
        seen.add(name)
