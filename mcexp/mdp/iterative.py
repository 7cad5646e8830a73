"""The Bellman equation of one policy, on models too large for elimination.

Models that fill in under LU mix fast, which suits a Krylov method; those that mix slowly factorise well.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mcexp.arrays import Floats

Operator = Callable[[Floats], Floats]
MAX_ITERATIONS = 500
MAX_REFINEMENTS = 16
DIGITS_PER_ROUND = 1e-9
ROUNDING = 1e-13  # a residual below this share of its equation's terms is noise


def iterate(row: NDArray, column: NDArray, weight: Floats, leak: Floats, gain: Floats) -> Floats | None:
    """Solve leak v(s) = gain + sum of weight (v(column) - v(s)) over row s. None on failure."""
    n = len(gain)
    diagonal = leak + np.bincount(row, weight, n)
    matrix = (sparse.eye_array(n) - sparse.csr_array((weight / diagonal[row], (row, column)), (n, n))).tocsr()

    least = abs(gain).min(where=gain != 0, initial=np.inf)  # values far below every reward need no digits

    def refined(guide: Operator) -> Floats | None:
        v, settled = np.zeros(n), False
        for _ in range(MAX_REFINEMENTS):
            # Written in differences, the residual keeps its digits where values dwarf rewards.
            residual = (gain - leak * v + np.bincount(row, weight * (v[column] - v[row]), n)) / diagonal
            if settled:  # the largest values have, and their noise must not drown what is left of the others' error
                terms = abs(v) + (abs(gain) + np.bincount(row, weight * abs(v[column]), n)) / diagonal
                residual[abs(residual) <= ROUNDING * (terms + least)] = 0
            size = abs(residual).max()
            if size == 0:
                return v
            step = bicgstab(lambda x: matrix @ guide(x), residual / size)
            if step is None:
                return None
            step = size * guide(step)
            v = v + step
            settled |= bool(abs(step).max() <= 1e-7 * abs(v).max())
        return None

    v = refined(lambda x: x)
    if v is None:
        from scipy.sparse.linalg import spilu

        # With its fill bounded, the factorisation is exact on grids and only a guide on the rest.
        with suppress(RuntimeError):  # singular, to rounding
            factors = spilu(matrix.tocsc(), drop_tol=1e-14, fill_factor=30, diag_pivot_thresh=0)
            v = refined(factors.solve)
    return v


def bicgstab(times: Operator, b: Floats) -> Floats | None:
    """BiCGSTAB. SciPy's calls BLAS, whose threads crawl on a busy machine and change the sums."""
    shadow = np.random.default_rng(0).random(len(b))  # b itself, if sparse, breaks the method down
    x, residual, direction = np.zeros(len(b)), b, b
    rho = _dot(shadow, b)
    with np.errstate(all="ignore"):
        for _ in range(MAX_ITERATIONS):
            moved = times(direction)
            alpha = rho / _dot(shadow, moved)
            x, residual = x + alpha * direction, residual - alpha * moved
            size = abs(residual).max()
            if not DIGITS_PER_ROUND < size < 1e12:
                return x if size <= DIGITS_PER_ROUND else None
            turned = times(residual)
            omega = _dot(turned, residual) / _dot(turned, turned)
            x, residual = x + omega * residual, residual - omega * turned
            earlier, rho = rho, _dot(shadow, residual)
            direction = residual + (rho / earlier) * (alpha / omega) * (direction - omega * moved)
    return None


def _dot(a: Floats, b: Floats) -> np.float64:
    return np.einsum("i,i", a, b)
