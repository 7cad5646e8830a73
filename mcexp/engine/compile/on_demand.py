"""Loops outside the engine that are compiled at their first call, so that importing them loads no compiler."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

P = ParamSpec("P")
T = TypeVar("T")


def on_demand(function: Callable[P, T]) -> Callable[P, T]:
    """Like a built-in part, the function may call plain helpers, but neither allocate nor index from the end."""
    kernels: dict[Any, Callable[..., T]] = {}

    @wraps(function)
    def call(*arguments: P.args, **_: P.kwargs) -> T:
        if (kind := kind_of(arguments)) not in kernels:
            from mcexp.engine.compile.compiler import compiled

            kernels[kind] = compiled(function, {}, arguments)
        return kernels[kind](*arguments)

    return call


def kind_of(value: Any) -> Any:
    """Equal for values that Numba gives one type, and far quicker to find."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.writeable
    return (type(value), *map(kind_of, value)) if isinstance(value, tuple) else type(value)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Arrow's arrays are read-only and NumPy's are not; Numba would compile once for each mixture."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
