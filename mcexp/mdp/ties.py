"""When two exact values count as equal. The solvers and the pictures share this one rule."""

import numpy as np
from numpy.typing import NDArray

NEAR_TIE = 1e-9


def tie_tolerance(v: NDArray[np.float64]) -> NDArray[np.float64]:
    """[state]: 1e-9, but more where that is lost in rounding, and less where the values at stake are tiny.

    At stake in a state are its own value and the best on offer. A huge loss that it avoids is not.
    """
    v = np.where(np.isfinite(v), v, 0.0)
    size = abs(v)
    cancelled = 1e-14 * min(size.max(), 1.0)  # what rounding leaves of rewards that add up to 0
    return np.clip(NEAR_TIE, 1e-13 * size, np.maximum(1e-6 * np.maximum(size, v.max()), cancelled))


def near_best(q: NDArray[np.float64]) -> NDArray[np.bool_]:
    """[state, action]: the exact values within a near-tie of their state's best. NaN is never among them."""
    best = np.fmax.reduce(q, axis=1, keepdims=True)
    return q >= best - tie_tolerance(best)
