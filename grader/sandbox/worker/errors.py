"""Puts an exception into words and, if the confinement caused it, says what is not allowed."""

import errno
import os
import socket
from traceback import walk_tb

from fairdraw.sandbox.limits import CONFINED, LARGEST_FILE, MEGABYTE

OWN_FILES_ONLY = (
    "Graded code can open only its own files and the assignment's data, by relative path."
)
NOTHING_OUTSIDE = "Graded code cannot start a process, open a connection or send a signal."

_DENIALS = errno.EPERM, errno.EACCES, errno.ENOENT  # In a jail, other files do not exist.


def describe(error: BaseException) -> str:
    text = str(error)[:300].encode(errors="replace").decode()
    words = f"{type(error).__name__}: {text}" if text else type(error).__name__
    # A library may wrap the denial in an error of its own.
    rule = _rule(error) or _rule(error.__context__)
    return f"{words.removesuffix('.')}. {rule}" if rule and CONFINED in os.environ else words


def is_arithmetic(error: BaseException) -> bool:
    """Whether this is an overflow, `math.log(0)` or the like. Python 3.14 changed the wording."""
    wordings = "math domain error", "expected a positive input"
    outside_domain = isinstance(error, ValueError) and str(error).startswith(wordings)
    return outside_domain or isinstance(error, ArithmeticError)


def _rule(error: BaseException | None) -> str | None:
    if not isinstance(error, OSError):
        return None
    if error.errno == errno.EFBIG:
        return f"A file may hold at most {LARGEST_FILE // MEGABYTE} MB."
    # `subprocess` may name the program that it could not start, as if opening that had failed.
    modules = {frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)}
    if error.errno in _DENIALS and error.filename and "subprocess" not in modules:
        return OWN_FILES_ONLY
    if error.errno in _DENIALS or isinstance(error, socket.gaierror):
        return NOTHING_OUTSIDE
    return None
