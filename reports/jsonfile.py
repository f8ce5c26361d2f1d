"""`results.json`, in both directions. docs/results.md describes it."""

import json
import math
from typing import Any

import msgspec

from fairdraw.reports.records import FORMAT, Results

#: The depth of a figure or a statistic, each of which takes one line.
_ONE_LINE = 6


def to_json(results: Results) -> bytes:
    # A NumPy scalar that strayed into one record must not cost a class its results.
    document = msgspec.to_builtins(results, enc_hook=lambda scalar: scalar.item())
    return _laid_out(document, 0) + b"\n"


def from_json(data: bytes) -> Results:
    """Read what `to_json` wrote, or raise a ValueError that says what is wrong with it."""
    try:
        document = json.loads(data, object_hook=_restore_nan)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    version = document.get("format") if isinstance(document, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError('it is not a file of results (it has no "format" number)')
    if version > FORMAT:
        raise ValueError(
            f"it has format {version}, and this fairdraw reads up to format {FORMAT}: "
            "upgrade fairdraw"
        )
    try:
        return msgspec.convert(document, Results)
    except msgspec.ValidationError as error:
        raise ValueError(f"it is damaged ({error})") from None


def _laid_out(value: Any, depth: int) -> bytes:
    if not value or not isinstance(value, dict | list) or depth == _ONE_LINE:
        return _compact(value)
    if isinstance(value, dict):
        items = [_compact(key) + b": " + _laid_out(item, depth + 1) for key, item in value.items()]
        shape = b"{%b%b%b}"
    else:
        items = [_laid_out(item, depth + 1) for item in value]
        shape = b"[%b%b%b]"
    outer = b"\n" + b"  " * depth
    inner = outer + b"  "
    return shape % (inner, (b"," + inner).join(items), outer)


def _compact(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return msgspec.json.encode(_without_surrogates(value))


def _without_surrogates(value: Any) -> Any:
    """Spell out lone surrogates, which undecodable file names hold and strict readers refuse."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return dict(map(_without_surrogates, value.items()))
    if isinstance(value, list | tuple):
        return list(map(_without_surrogates, value))
    return value


def _restore_nan(record: dict[str, Any]) -> dict[str, Any]:
    """JSON has no infinity or NaN, so a statistic that is not finite was written as null."""
    if "p_value" not in record:
        return record
    return {key: math.nan if value is None else value for key, value in record.items()}
