"""The few operations that compiled code does differently from Python.

Each body here is the meaning, and runs under `debug=true`; `native.py` gives each its machine code.
"""

import ctypes
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


def scale_bits(bits: np.uint64, n: int) -> tuple[int, np.uint64]:
    """The whole part of n * bits / 2^64, and the bits of its fraction."""
    whole, fraction = divmod(int(bits) * int(n), 1 << 64)
    return whole, np.uint64(fraction)


def span(array: NDArray[Any], start: int, stop: int) -> NDArray[Any]:
    """A slice that is known to fit."""
    return array[start:stop]


def borrow(arrays: T) -> T:
    """The same arrays, however nested in tuples, without reference counts. The caller keeps them alive."""
    return arrays


def by_reference(fields: T) -> T:
    """The same named tuple, of borrowed arrays, in a form that is quick to compile.

    Only its fields can be read, and only until this line is reached again or its function returns.
    """
    return fields


def in_registers(stream: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A copy of a random stream's four words that the compiler may keep out of memory."""
    return stream.copy()


def call_back(address: int, argument: int) -> int:
    """Call the `Callback` at `address`."""
    return int(Callback(int(address))(argument))


def absent(*_: Any) -> float:
    """Stands in for a part that a method does not have, and takes no time to compile."""
    return 0.0
