"""`results.json`, in both directions. docs/results.md describes it.

Neither direction builds a second copy of the records, which for a large class fill much memory.
"""

import codecs
import io
import mmap
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from fairdraw.reports.records import (
    FORMAT,
    Evidence,
    ExerciseResult,
    Results,
    Statistic,
    SubmissionResult,
)

#: The depth of a figure or a statistic, each of which takes one line.
_ONE_LINE = 6
#: JSON has no infinity or NaN, so a statistic that is not finite is written as null.
_NOT_FINITE = re.compile(rb'value"\s*:\s*null')


_EVIDENCE = "statistics", "evidence", "output", "withheld"


class _Versioned(msgspec.Struct):
    format: int


class _BareResult(
    ExerciseResult,
    frozen=True,
    kw_only=True,
    gc=False,
    rename={name: f"unread {name}" for name in _EVIDENCE},
):
    """A result whose bulky fields go by keys that no file has, so that the decoder skips them."""

    statistics: list[Statistic] = []  # noqa: RUF012
    evidence: list[Evidence] = []  # noqa: RUF012
    output: str = ""
    withheld: ExerciseResult | None = None


class _BareSubmission(SubmissionResult, frozen=True, kw_only=True):
    exercises: list[_BareResult]  # type: ignore[assignment]


class _BareResults(Results, frozen=True, kw_only=True):
    submissions: list[_BareSubmission]  # type: ignore[assignment]


def to_json(results: Results) -> bytes:
    file = io.BytesIO()
    _lay_out(results, 0, file.write)
    file.write(b"\n")
    return file.getvalue()


def from_json(data: bytes | memoryview, *, evidence: bool = True) -> Results:
    """Read what `to_json` wrote, or raise a ValueError that says what is wrong with it.

    Without `evidence`, each result's figures, statistics, output and hidden result stay unread.
    They are nearly all of a file. Such records are for their scores: do not write them back.
    """
    if data[:3] == codecs.BOM_UTF8:
        data = data[3:]
    kind = Results if evidence else _BareResults
    try:
        results = msgspec.json.decode(data, type=kind)
    except (ValueError, RecursionError):
        return _decode_with_care(data, kind)
    _require_known_format(results.format)
    return results


def read_results(path: Path, *, evidence: bool = True) -> Results:
    """`from_json` for a file, which is not copied into memory first."""
    if not path.stat().st_size:
        return from_json(b"")
    with path.open("rb") as file:
        # It closes with its last reference, which a traceback may hold.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return from_json(memoryview(content), evidence=evidence)


def compact(value: Any) -> bytes:
    """Any record, or any nest of them, on one line."""
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except UnicodeEncodeError:
        return compact(_without_surrogates(msgspec.to_builtins(value, enc_hook=_plain)))


def _decode_with_care(data: bytes | memoryview, kind: type[Results]) -> Results:
    """The slower way, which reads statistics that are not finite, and names what is wrong."""
    _require_known_format(_version(data))
    try:
        data = _NOT_FINITE.sub(b'value":"nan"', data)
        return msgspec.json.decode(data, type=kind, strict=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is damaged ({error})") from None


def _require_known_format(version: int) -> None:
    if version < 1:
        raise ValueError('it is not a file of results (it has no "format" number)')
    if version > FORMAT:
        raise ValueError(
            f"it has format {version}, and this fairdraw reads up to format {FORMAT}: "
            "upgrade fairdraw"
        )


def _version(data: bytes | memoryview) -> int:
    try:
        return msgspec.json.decode(
            msgspec.json.decode(data, type=msgspec.Raw), type=_Versioned
        ).format
    except msgspec.ValidationError:
        return 0
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is damaged, and not valid JSON ({error})") from None


def _lay_out(value: Any, depth: int, write: Callable[[bytes], object]) -> None:
    if not isinstance(value, msgspec.Struct | dict | list) or not value or depth == _ONE_LINE:
        write(compact(value))
        return
    if isinstance(value, list):
        brackets, items = b"[]", [(b"", item) for item in value]
    else:
        fields = value if isinstance(value, dict) else msgspec.structs.asdict(value)
        brackets, items = b"{}", [(compact(key) + b": ", item) for key, item in fields.items()]
    indent, lead = b"\n" + b"  " * depth, brackets[:1]
    for label, item in items:
        write(b"%b%b  %b" % (lead, indent, label))
        _lay_out(item, depth + 1, write)
        lead = b","
    write(indent + brackets[1:])


def _plain(scalar: Any) -> Any:
    """A NumPy scalar that strayed into one record must not cost a class its results."""
    return scalar.item()


def _without_surrogates(value: Any) -> Any:
    """Spell out lone surrogates, which undecodable file names hold and strict readers refuse."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return dict(map(_without_surrogates, value.items()))
    if isinstance(value, list | tuple):
        return list(map(_without_surrogates, value))
    return value
