"""Keeps the start and the end of what a student's code prints, however much that is."""

import io
import sys
from typing import Any

_KEPT = 600


class PrintedOutput(io.RawIOBase):
    def __init__(self) -> None:
        self._head = b""
        self._tail = b""
        self._size = 0
        self._text = io.TextIOWrapper(io.BufferedWriter(self), "utf-8", errors="replace")
        sys.stdout = sys.stderr = self._text

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        room = _KEPT - len(self._head)
        self._head += bytes(data[:room])
        self._tail = (self._tail + bytes(data[room:][-_KEPT:]))[-_KEPT:]
        self._size += len(data)
        return len(data)

    def __str__(self) -> str:
        if not self._text.closed:
            self._text.flush()
        omitted = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{omitted:,} bytes left out]\n".encode() if omitted else b""
        return (self._head + gap + self._tail).decode(errors="replace")
