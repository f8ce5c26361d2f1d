"""Frames: two little-endian 32-bit lengths, a JSON header, and a payload of raw numbers.

The judge trusts no byte of a frame. Sizes are checked before anything is read, the header is
validated against the message types, and every array must be paid for by bytes of the payload.
"""

import math
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import msgspec
import numpy as np

from fairdraw.sandbox.attributes import MissingText
from fairdraw.sandbox.messages import Array, Fields, Items, Rows, Tagged, ToJudge, ToWorker, Value

LARGEST_HEADER = 2**20
LARGEST_PAYLOAD = 2**27
DEEPEST_VALUE = 16
MOST_ROWS = 2**20
#: What a worker says, in place of a frame, once it has unloaded a job.
FREE = b"unloaded"

_LENGTHS = struct.Struct("<II")
_TO_JUDGE = msgspec.json.Decoder(ToJudge)
_TO_WORKER = msgspec.json.Decoder(ToWorker)


class ProtocolError(Exception):
    """The other side sent something that is not a valid frame."""


class Payload:
    """The numbers of one frame. Arrays follow one another in the order that the header has them."""

    def __init__(self, data: bytes = b"") -> None:
        self.data = bytearray(data)
        self._read = self._rows = 0

    def pack(self, value: Any, otherwise: Callable[[Any], Value]) -> Value:
        """`value` for a header, its arrays going here. `otherwise` packs what is not plain."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            value = np.array(value)  # JSON has no NaN or infinity.
        if value is None or isinstance(value, bool | int | float):
            return value
        if isinstance(value, str):
            # The encoder takes no subclass.
            return None if isinstance(value, MissingText) else str(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._pack_array(value)
        if isinstance(value, np.ndarray) and value.dtype == object:
            lengths = self._pack_array(np.array([len(row) for row in value]))
            return Rows(lengths, self._pack_array(np.concatenate(list(value))))
        if isinstance(value, list | tuple):
            return Items([self.pack(item, otherwise) for item in value])
        if isinstance(value, dict):
            return Fields({str(key): self.pack(item, otherwise) for key, item in value.items()})
        return otherwise(value)

    def unpack(self, value: Value, otherwise: Callable[[Any], Any], depth: int = 0) -> Any:
        """The reverse of `pack`. `otherwise` gets text, functions and whatever was not plain."""
        if depth > DEEPEST_VALUE:
            raise ProtocolError(f"a value nested more than {DEEPEST_VALUE} deep")
        match value:
            case int() if value.bit_length() > 1000:
                raise ProtocolError("an integer that no float can hold")
            case None | bool() | int() | float():
                return value
            case Array():
                return self._unpack_array(value)[()]
            case Rows():
                return self._unpack_rows(value)
            case Items(items):
                return [self.unpack(item, otherwise, depth + 1) for item in items]
            case Fields(fields):
                return {key: self.unpack(fields[key], otherwise, depth + 1) for key in fields}
        return otherwise(value)

    def _pack_array(self, array: np.ndarray) -> Array:
        dtype: Any = "f4" if array.dtype == np.float32 else "f8"
        if array.dtype.kind != "f" and np.can_cast(array.dtype, "i8"):
            dtype = "b1" if array.dtype == bool else "i8"
        self.data += array.astype(f"<{dtype}", copy=False).tobytes()
        return Array(dtype, list(array.shape))

    def _unpack_array(self, array: Array) -> np.ndarray:
        dtype, count = np.dtype(f"<{array.dtype}"), math.prod(array.shape)
        start, self._read = self._read, self._read + count * dtype.itemsize
        if self._read > len(self.data):
            raise ProtocolError("an array that is longer than its payload")
        if not count:
            self._count_rows(math.prod(filter(None, array.shape)))
        raw = self.data[start : self._read]
        flat = np.frombuffer(raw, np.uint8) != 0 if dtype.kind == "b" else np.frombuffer(raw, dtype)
        return flat.reshape(array.shape)

    def _unpack_rows(self, rows: Rows) -> list[np.ndarray]:
        lengths, entries = self._unpack_array(rows.lengths), self._unpack_array(rows.entries)
        if not (
            lengths.dtype.kind == "i"
            and lengths.ndim == entries.ndim == 1
            and np.all((lengths >= 0) & (lengths <= len(entries)))
            and lengths.sum() == len(entries)
        ):
            raise ProtocolError("rows whose lengths do not add up")
        self._count_rows(len(lengths))
        ends = np.cumsum(lengths).tolist()
        return [entries[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def _count_rows(self, rows: int) -> None:
        """A row costs the judge far more memory than it costs the frame, so they share a limit."""
        self._rows += rows
        if self._rows > MOST_ROWS:
            raise ProtocolError("more rows than any answer needs")


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming = incoming
        self.outgoing = outgoing

    def send(self, message: Tagged, payload: Payload | None = None) -> None:
        header, data = msgspec.json.encode(message), payload.data if payload else b""
        self.outgoing.write(_LENGTHS.pack(len(header), len(data)) + header)
        self.outgoing.write(data)
        self.outgoing.flush()

    def say(self, words: bytes) -> None:
        """Send bytes as they are, between jobs."""
        self.outgoing.write(words)
        self.outgoing.flush()

    def receive_from_judge(self) -> tuple[ToWorker, Payload]:
        header_size, payload_size = _LENGTHS.unpack(self._read(_LENGTHS.size))
        return _TO_WORKER.decode(self._read(header_size)), Payload(self._read(payload_size))

    def receive_from_worker(self) -> tuple[ToJudge, Payload]:
        header_size, payload_size = _LENGTHS.unpack(self._read(_LENGTHS.size))
        if header_size > LARGEST_HEADER or payload_size > LARGEST_PAYLOAD:
            raise ProtocolError("more data than any answer needs")
        try:
            message = _TO_JUDGE.decode(self._read(header_size))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise ProtocolError("an invalid message") from None
        return message, Payload(self._read(payload_size))

    def close(self) -> None:
        self.incoming.close()
        with suppress(OSError):  # What is still buffered has no one left to read it.
            self.outgoing.close()

    def _read(self, size: int) -> bytes:
        data = self.incoming.read(size)
        if len(data) < size:
            raise EOFError
        return data
