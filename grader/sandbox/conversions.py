"""Turns plain arguments into tensors, data frames and fitted models, just before a call.

Only plain data travels, so the judge needs none of these libraries. Each is imported where a
conversion first uses it.

A function argument that was written for NumPy is made to take and return tensors. Its gradient
comes from central differences, which cost two calls for each number that it was given.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from fairdraw.sandbox.messages import Conversion
from fairdraw.sandbox.patches import when_imported

Conversions = Mapping[str, Conversion]
Function = Callable[..., Any]

#: In place of a name: every array and function that has no conversion of its own.
EVERY = "*"
#: What the Python expression of a built argument may use, besides `data`.
BUILDERS = {"np": "numpy", "sm": "statsmodels.api", "smf": "statsmodels.formula.api"}

_LIBRARIES = {"torch": "torch", "torch float32": "torch", "jax": "jax", "data frame": "pandas"}
#: The step of a central difference, relative to the number, at which its error is least.
_STEP = 6e-6


class Unconvertible(Exception):
    """The exercise's own conversion failed, which is no fault of the answer's."""


def modules_for(conversions: Iterable[Conversion]) -> list[str]:
    """The Python modules that these conversions import."""
    modules = set()
    for conversion in conversions:
        modules.add(_LIBRARIES[conversion.kind])
        modules.update(builders_in(conversion.python).values())
    return sorted(modules)


def builders_in(expression: str) -> dict[str, str]:
    return {name: BUILDERS[name] for name in BUILDERS if re.search(rf"\b{name}\.", expression)}


def prepare(conversions: Conversions) -> None:
    """Before a student's code is loaded: have its own tensors made as precise as those it gets."""
    kinds = {conversion.kind for conversion in conversions.values()}
    if "torch" in kinds and "torch float32" not in kinds:
        when_imported("torch", lambda torch: torch.set_default_dtype(torch.double))
    for module in modules_for(conversions.values()):
        with suppress(Exception):  # The first call will meet the same error, and report it.
            import_module(module)
    if "jax" in kinds:
        with suppress(Exception):
            _jax()


def converted(arguments: Mapping[str, Any], conversions: Conversions) -> dict[str, Any]:
    """The arguments as the function is to get them."""
    values = dict(arguments)
    for name, value in arguments.items():
        is_single = isinstance(value, int | float)
        conversion = conversions.get(name) or (None if is_single else conversions.get(EVERY))
        if conversion and name != "rng":
            try:
                values[name] = _converted(value, conversion)
            except Exception as error:
                raise Unconvertible(f"`{name}` could not be made: {error!r:.300}") from error
    return values


def converting(function: Function, conversions: Conversions) -> Function:
    """The function, for a caller that has plain arguments and passes them by name."""
    if not conversions:
        return function
    return lambda **arguments: function(**converted(arguments, conversions))


def _converted(value: Any, conversion: Conversion) -> Any:
    if conversion.kind == "data frame":
        data = import_module("pandas").DataFrame(value)
        if not conversion.python:
            return data
        used = builders_in(conversion.python)
        return eval(conversion.python, {"data": data} | {n: import_module(used[n]) for n in used})
    if callable(value):
        if conversion.kind == "jax":
            return _on_jax(value)
        return _on_torch(value, conversion)
    if isinstance(value, dict):
        return {key: _converted(part, conversion) for key, part in value.items()}
    if isinstance(value, list | tuple) and not is_numbers(value):
        return [_converted(part, conversion) for part in value]
    if value is None or isinstance(value, str):
        return value
    if conversion.kind == "jax":
        return _jax().numpy.asarray(value)
    # The tensor shares the array's memory, so that overwriting it is noticed.
    tensor = import_module("torch").as_tensor(np.require(value, requirements=["C", "W"]))
    is_narrow = conversion.kind == "torch float32" and tensor.is_floating_point()
    return tensor.float() if is_narrow else tensor


def is_numbers(items: Sequence[Any]) -> bool:
    """Whether a list is a vector or matrix written out, and not a collection of arrays."""
    if all(isinstance(item, list) and is_numbers(item) for item in items):
        return len({np.shape(item) for item in items}) == 1
    return all(isinstance(item, int | float | np.number) for item in items)


def _jax() -> Any:
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    return jax


def _on_torch(function: Function, conversion: Conversion) -> Function:
    torch = import_module("torch")

    def call(*args: Any, **kwargs: Any) -> Any:
        tensors, of_arrays = _split(function, args, kwargs, torch.Tensor)
        if not any(tensor.requires_grad for tensor in tensors):
            return _converted(of_arrays(*(t.numpy() for t in tensors)), conversion)
        arrays = [tensor.detach().double().numpy().copy() for tensor in tensors]

        def forward(context: Any, *inputs: Any) -> Any:
            return _converted(np.asarray(of_arrays(*arrays), float), conversion)

        @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
        def backward(context: Any, weights: Any) -> Any:
            return tuple(
                torch.as_tensor(_gradient(of_arrays, arrays, place, weights.numpy()))
                if tensor.requires_grad
                else None
                for place, tensor in enumerate(tensors)
            )

        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        operation: Any = type("Given", (torch.autograd.Function,), methods)
        return operation.apply(*tensors)

    return call


def _on_jax(function: Function) -> Function:
    jax = _jax()

    def call(*args: Any, **kwargs: Any) -> Any:
        inputs, of_arrays = _split(function, args, kwargs, jax.Array)
        if not any(isinstance(each, jax.core.Tracer) for each in inputs):
            return _converted(of_arrays(*map(np.array, inputs)), Conversion("jax"))

        def outside(work: Function, like: Any, *arrays: Any) -> Any:
            return jax.pure_callback(work, like, *arrays, vmap_method="sequential")

        def value(*arrays: Any) -> Any:
            return np.asarray(of_arrays(*map(np.array, arrays)), float)

        def gradients(weights: Any, *arrays: Any) -> Any:
            copies = [np.array(array, float) for array in arrays]
            return tuple(_gradient(of_arrays, copies, i, weights) for i in range(len(copies)))

        # Under `jit` the inputs have no values yet, so ones show the shape of the result.
        with np.errstate(all="ignore"):
            result = value(*(np.ones(each.shape) for each in inputs))
        given = jax.custom_vjp(lambda *arrays: outside(value, result, *arrays))
        given.defvjp(
            lambda *arrays: (given(*arrays), arrays),
            lambda arrays, weights: outside(gradients, arrays, weights, *arrays),
        )
        return given(*(each.astype(float) for each in inputs))

    return call


def _split(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], kind: type
) -> tuple[list[Any], Function]:
    """A call's tensors, and the call as a function of the arrays that stand for them."""

    def of_arrays(*arrays: Any) -> Any:
        rest = iter(arrays)

        def filled(value: Any) -> Any:
            return next(rest)[()] if isinstance(value, kind) else value

        return function(*map(filled, args), **{name: filled(kwargs[name]) for name in kwargs})

    return [value for value in (*args, *kwargs.values()) if isinstance(value, kind)], of_arrays


def _gradient(function: Function, arrays: Sequence[Any], place: int, weights: Any) -> Any:
    """The gradient of the weighted sum of the function's results, by one of its arguments."""
    gradient = np.empty(arrays[place].shape)
    for index in np.ndindex(gradient.shape):
        step, ends = _STEP * max(abs(arrays[place][index]), 0.01), []
        for change in step, -step:
            moved = [array.copy() for array in arrays]
            moved[place][index] += change
            ends.append(np.asarray(function(*moved)))
        # A result that this number does not touch may be infinite.
        with np.errstate(invalid="ignore"):
            rise = np.where(ends[0] == ends[1], 0, ends[0] - ends[1])
        gradient[index] = np.sum(np.asarray(weights) * rise) / (2 * step)
    return gradient
