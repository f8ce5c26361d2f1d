"""Tells which package or version an error was for want of, and refuses undeclared packages."""

import builtins
import re
import sys
from collections.abc import Container, Iterable
from types import ModuleType
from typing import Any

from fairdraw.sandbox.messages import PACKAGE_NAME, Absent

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
            return Absent(package=cause.name) if _is_installable(cause.name or "") else None
    for version, added in _ADDED_IN.items():
        if any(_is_about(error, *name.split(".")) for name in added.split()):
            return Absent(version=version)
    return None


def is_undefined(error: BaseException) -> bool:
    """Whether it is for want of a global name, in the running module or in another."""
    if isinstance(error, AttributeError):
        return isinstance(error.obj, ModuleType)
    return isinstance(error, NameError | ImportError) and not isinstance(error, UnboundLocalError)


def allow_only(modules: Iterable[str], own_files: Container[str]) -> None:
    """Make any other import in the student's `own_files` fail as that of an absent package does.

    Libraries import what they like. This teaches; it is no security boundary.
    """
    allowed = {name.partition(".")[0] for name in modules}
    original = builtins.__import__

    def checked(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        package, caller = name.partition(".")[0], sys._getframe(1)
        # Compiled code also imports through here, in its caller's name, with a list for `fromlist`.
        is_statement = not level and not isinstance(fromlist, list)
        if is_statement and package not in allowed and caller.f_code.co_filename in own_files:
            raise ModuleNotFoundError(f"the assignment does not allow {package}", name=package)
        return original(name, globals, locals, fromlist, level)

    builtins.__import__ = checked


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
