"""Short names for the kinds of array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[Any]  # whole numbers, of any width
Flags = NDArray[np.bool_]
