"""fairdraw decides whether statistical code is right."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fairdraw.assignment.public import public as public
    from fairdraw.checks.classes import used_by as used_by
    from fairdraw.checks.conversions import built as built
    from fairdraw.checks.conversions import passed_as as passed_as
    from fairdraw.checks.estimators.exercise import estimator as estimator
    from fairdraw.checks.example_calls import example as example
    from fairdraw.checks.exercise import in_r as in_r
    from fairdraw.checks.kernels.exercise import kernel as kernel
    from fairdraw.checks.live import Verdict as Verdict
    from fairdraw.checks.live import check_draws as check_draws
    from fairdraw.checks.live import check_kernel as check_kernel
    from fairdraw.checks.live import check_sampler as check_sampler
    from fairdraw.checks.preserving import preserves as preserves
    from fairdraw.checks.rates import check_rate as check_rate
    from fairdraw.checks.rules import from_scratch as from_scratch
    from fairdraw.checks.rules import unchecked as unchecked
    from fairdraw.checks.sampling.exercise import sampler as sampler
    from fairdraw.checks.sampling.resampling import resampler as resampler
    from fairdraw.checks.values.exercise import deterministic as deterministic
    from fairdraw.checks.variables.exercise import variable as variable
    from fairdraw.judge.live import check as check
    from fairdraw.pytest_plugin import Suite as Suite
    from fairdraw.sandbox.families import GAMMAS as GAMMAS
    from fairdraw.sandbox.families import NORMALS as NORMALS
    from fairdraw.sandbox.families import UNIFORMS as UNIFORMS
    from fairdraw.sandbox.provided import provided as provided

# Names load on first use: SciPy takes a second to import, and a worker needs none of them.
_HOMES = {
    "GAMMAS": "sandbox.families",
    "NORMALS": "sandbox.families",
    "UNIFORMS": "sandbox.families",
    "Suite": "pytest_plugin",
    "Verdict": "checks.live",
    "built": "checks.conversions",
    "check": "judge.live",
    "check_draws": "checks.live",
    "check_kernel": "checks.live",
    "check_rate": "checks.rates",
    "check_sampler": "checks.live",
    "deterministic": "checks.values.exercise",
    "estimator": "checks.estimators.exercise",
    "example": "checks.example_calls",
    "from_scratch": "checks.rules",
    "in_r": "checks.exercise",
    "kernel": "checks.kernels.exercise",
    "passed_as": "checks.conversions",
    "preserves": "checks.preserving",
    "provided": "sandbox.provided",
    "public": "assignment.public",
    "resampler": "checks.sampling.resampling",
    "sampler": "checks.sampling.exercise",
    "unchecked": "checks.rules",
    "variable": "checks.variables.exercise",
    "used_by": "checks.classes",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairdraw' has no attribute {name!r}")
    return getattr(import_module(f"fairdraw.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
