"""Refuses, by name and as they are called, the ready-made samplers that an exercise forbids.

Allowed draws are left unwrapped, and so cost nothing. This teaches; it is no security boundary.
"""

import ctypes
import gc
import random
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import wrapt

from fairdraw.sandbox.families import family_of

_NOT_DRAWS = {"bit_generator", "spawn", "seed", "get_state", "set_state"}
_NUMPY = {
    owner: [name for name in dir(owner) if name[0] != "_" and name not in _NOT_DRAWS]
    for owner in (np.random.Generator, np.random.RandomState)
}
_STANDARD = [n for n in dir(random.Random) if n.endswith("variate")]
_STANDARD += ["gauss", "triangular", "choices"]
_QUANTILES = """
    ndtri ndtri_exp erfinv erfcinv gammaincinv gammainccinv gdtrix betaincinv betainccinv
    chdtri stdtrit fdtri pdtrik bdtrik nbdtrik
""".split()


class Refused(BaseException):
    """A forbidden sampler was called.

    It is not an Exception, so that a student's `except Exception` does not hide it.
    """


class Guard:
    def __init__(self, may_use: frozenset[str] | None) -> None:
        #: Off while loading, and inside the exercise's own provided functions.
        self.armed = False
        #: Kept even if the student's code catches it.
        self.refusal: Refused | None = None
        self._may_use = {family_of(name) for name in may_use or ()}
        if may_use is not None:
            self._guard_numpy()
            self._guard(random, "random.{}", _STANDARD)
            self._guard(random.Random, "random.Random.{}", _STANDARD)
            wrapt.register_post_import_hook(self._guard_statistics, "statistics")
            wrapt.register_post_import_hook(self._guard_special, "scipy.special")
            wrapt.register_post_import_hook(self._guard_scipy_laws, "scipy.stats")
            wrapt.register_post_import_hook(self._guard_scipy_methods, "scipy.stats.sampling")

    def _refuse(self, used: str) -> None:
        if self.armed:
            self.refusal = self.refusal or Refused(used)
            raise self.refusal

    def _guarded(self, function: Callable[..., Any], label: str, name: str) -> Callable[..., Any]:
        def guarded(*args: Any, **kwargs: Any) -> Any:
            if family_of(name) != "choice":
                self._refuse(label.format(name))
            elif "uniform" not in self._may_use or _is_weighted(name, args, kwargs):
                self._refuse(f"{label.format(name)} with weights")
            return function(*args, **kwargs)

        return guarded

    def _guard(self, owner: object, label: str, names: list[str]) -> None:
        for name in names:
            if family_of(name) not in self._may_use and hasattr(owner, name):
                setattr(owner, name, self._guarded(getattr(owner, name), label, name))

    def _guard_numpy(self) -> None:
        for module in np.random, np.random.mtrand:
            self._guard(module, "np.random.{}", _NUMPY[np.random.RandomState])
        # NumPy's generator types refuse setattr, and a subclass would miss the generators that
        # libraries make for themselves. So write into each type's own dictionary.
        for owner, names in _NUMPY.items():
            [methods] = gc.get_referents(owner.__dict__)
            for name in names:
                if family_of(name) not in self._may_use:
                    methods[name] = self._guarded(methods[name], "rng.{}", name)
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))

    def _guard_statistics(self, statistics: ModuleType) -> None:
        self._guard(statistics.NormalDist, "statistics.NormalDist.{}", ["inv_cdf", "samples"])

    def _guard_special(self, special: ModuleType) -> None:
        self._guard(special, "scipy.special.{}", _QUANTILES)

    def _guard_scipy_methods(self, sampling: ModuleType) -> None:
        methods = [name for name, value in vars(sampling).items() if hasattr(value, "rvs")]
        self._guard(sampling, "scipy.stats.sampling.{}", methods)

    def _guard_scipy_laws(self, stats: ModuleType) -> None:
        def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
            def call(law: Any, *args: Any, **kwargs: Any) -> Any:
                # The newer random variables have no name, but print as `2.0*Normal(...)`.
                name = getattr(law, "name", None) or re.findall(r"[A-Z]\w*|$", str(law))[0]
                if family_of(name.lower()) not in self._may_use:
                    if name == "Distribution":  # One that the student built.
                        name = "rv_discrete" if hasattr(law, "pmf") else "rv_continuous"
                    self._refuse(f"scipy.stats.{name}.{method.__name__}")
                return method(law, *args, **kwargs)

            return call

        for owner in stats.rv_continuous, stats.rv_discrete:
            for name in "rvs", "ppf", "isf":
                setattr(owner, name, guarded(getattr(owner, name)))
        for owner in stats.Normal.__mro__:
            for name in {"sample", "icdf", "iccdf", "ilogcdf", "ilogccdf"} & set(vars(owner)):
                setattr(owner, name, guarded(getattr(owner, name)))


def _is_weighted(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether a call of NumPy's `choice` or the standard `choices` gives weights."""
    if args and isinstance(args[0], random.Random | np.random.Generator | np.random.RandomState):
        args = args[1:]
    given = [*args[3:4]] if name == "choice" else [*args[1:2]]
    given += [kwargs.get(keyword) for keyword in ("p", "weights", "cum_weights")]
    return any(weights is not None for weights in given)
