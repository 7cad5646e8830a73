"""Short names for the kinds of array, and sums by index."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[Any]  # whole numbers, of any width
Flags = NDArray[np.bool_]


def sums_by(index: Indices, numbers: NDArray[Any], length: int) -> Floats:
    """The sum of the numbers at each index below `length`. They are added in order, on any machine."""
    return np.bincount(index, numbers, length).astype(np.float64, copy=False)
