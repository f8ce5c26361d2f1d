"""Reads an exception: its words, and whether the confinement or an absent package caused it."""

import errno
import os
import re
import socket
import sys
from traceback import walk_tb
from types import ModuleType

from fairdraw.sandbox.limits import CONFINED, LARGEST_FILE, MEGABYTE
from fairdraw.sandbox.messages import PACKAGE_NAME, Absent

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
    if rule and CONFINED in os.environ:
        return f"{words.removesuffix('.')}. {rule}"
    return words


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


#: What recent versions added to the standard library, as far as statistical code might use it.
_ADDED_IN = {
    "3.12": "itertools.batched math.sumprod random.binomialvariate typing.override",
    "3.13": "copy.replace math.fma os.process_cpu_count statistics.kde statistics.kde_random",
    "3.14": "functools.Placeholder heapq.heapify_max heapq.heappop_max heapq.heappush_max",
}
#: `google.colab` exists only on Colab, so no instructor could install it.
_COLAB = "google"
#: The name in the error that `submissions/ipython.py` has a `%%cython` cell's functions raise.
_CYTHON_CELL = "%%cython"


def absent_behind(error: BaseException) -> Absent | None:
    """What the machine would need for this error not to happen, if that is all it says."""
    if isinstance(error, ImportError) and error.name == _CYTHON_CELL:
        return Absent(compiler=True)
    # A library may wrap the failure of an optional import in an error of its own.
    for cause in error, error.__context__:
        if isinstance(error, ImportError) and isinstance(cause, ModuleNotFoundError):
            if _is_installable(cause.name or ""):
                return Absent(package=cause.name)
            return None
    for version, added in _ADDED_IN.items():
        if any(_is_about(error, *name.split(".")) for name in added.split()):
            return Absent(version=version)
    return None


def is_undefined(error: BaseException) -> bool:
    """Whether it is for want of a global name, in the running module or in another."""
    if isinstance(error, AttributeError):
        return isinstance(error.obj, ModuleType)
    return isinstance(error, NameError | ImportError) and not isinstance(error, UnboundLocalError)


def _is_installable(name: str) -> bool:
    """Whether it could be a package's name. A dot means that the package is there, but no part."""
    if "." in name or name in sys.stdlib_module_names or name in ("fairdraw", _COLAB):
        return False
    return re.fullmatch(PACKAGE_NAME, name) is not None


def _is_about(error: BaseException, module: str, name: str) -> bool:
    if isinstance(error, AttributeError):
        return error.name == name and error.obj is sys.modules.get(module, False)
    # Before Python 3.12, only the message has the name that could not be imported.
    return isinstance(error, ImportError) and error.name == module and repr(name) in str(error)
