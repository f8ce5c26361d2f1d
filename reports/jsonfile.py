"""`results.json`, in both directions. docs/results.md describes it.

Neither direction builds a second copy of the records, which for a large class fill much memory.
"""

import codecs
import io
import re
from collections.abc import Callable
from typing import Any

import msgspec

from fairdraw.reports.records import FORMAT, Results

#: The depth of a figure or a statistic, each of which takes one line.
_ONE_LINE = 6
#: JSON has no infinity or NaN, so a statistic that is not finite is written as null.
_NOT_FINITE = re.compile(rb'value"\s*:\s*null')


class _Versioned(msgspec.Struct):
    format: int


def to_json(results: Results) -> bytes:
    file = io.BytesIO()
    _lay_out(results, 0, file.write)
    file.write(b"\n")
    return file.getvalue()


def from_json(data: bytes) -> Results:
    """Read what `to_json` wrote, or raise a ValueError that says what is wrong with it."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if (version := _version(data)) < 1:
        raise ValueError('it is not a file of results (it has no "format" number)')
    if version > FORMAT:
        raise ValueError(
            f"it has format {version}, and this fairdraw reads up to format {FORMAT}: "
            "upgrade fairdraw"
        )
    try:
        data = _NOT_FINITE.sub(b'value":"nan"', data)
        return msgspec.json.decode(data, type=Results, strict=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is damaged ({error})") from None


def compact(value: Any) -> bytes:
    """Any record, or any nest of them, on one line."""
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except UnicodeEncodeError:
        return compact(_without_surrogates(msgspec.to_builtins(value, enc_hook=_plain)))


def _version(data: bytes) -> int:
    try:
        return msgspec.json.decode(
            msgspec.json.decode(data, type=msgspec.Raw), type=_Versioned
        ).format
    except msgspec.ValidationError:
        return 0
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from None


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
