"""The Bellman equation of one policy, v = r + gamma P v, as a linear system."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.jit import kernel
from mcexp.mdp.model import Model

Floats = NDArray[np.float64]

# Past these, elimination is filling the matrix in, and iteration is the faster way.
ELIMINATION_WORK = 150_000_000
ELIMINATION_ENTRIES = 4_000_000


def chain_values(model: Model, policy: Floats, reward: Floats, gamma: float) -> Floats:
    """The expected discounted sum of `reward[state, action]`. A state whose policy row is zero is worth 0.

    At gamma 1, every state must be able to reach such a state or the end.
    """
    n = model.n_states
    weight = policy.ravel()[model.pair] * model.probability
    ends = model.successor == model.end
    leak = (1 - gamma) + gamma * np.bincount(model.origin[ends], weight[ends], n)
    leak[~policy.any(axis=1)] = 1.0
    gain = (policy * reward).sum(axis=1)

    moves = (weight > 0) & ~ends & (model.successor != model.origin)
    row, column, weight = model.origin[moves], model.successor[moves], gamma * weight[moves]
    offsets = np.searchsorted(row, np.arange(n + 1))
    room = min(n * n // 2, ELIMINATION_ENTRIES) + n
    upper = np.zeros(n + 1, dtype=np.int64), np.empty(room, dtype=np.uint32), np.empty(room)
    v = gain.copy()
    if not _eliminate(offsets, column, weight, leak.copy(), v, np.zeros(n), *upper, ELIMINATION_WORK):
        v = _iterate(row, column, weight, leak, gain)
    if not np.isfinite(v).all():
        raise McexpError("episodes last too long for their values to be computed; lower env.gamma")
    return v


@kernel
def _eliminate(
    offsets: NDArray[np.int64],
    column: NDArray[np.int32],
    weight: Floats,
    leak: Floats,
    v: Floats,
    row: Floats,
    upper_offsets: NDArray[np.int64],
    upper_column: NDArray[np.uint32],
    upper_weight: Floats,
    budget: int,
) -> bool:
    """Gaussian elimination in place on `v`, which enters as the rewards. False if it outgrows its budget.

    A pivot is the sum of the chances of leaving a state, never 1 less the chance of staying (the method of
    Grassmann, Taksar and Heyman). No probabilities cancel, so very long episodes cost no accuracy.
    """
    n = len(v)
    stored = 0
    for state in range(n):
        low = high = state
        for entry in range(offsets[state], offsets[state + 1]):
            row[column[entry]] += weight[entry]
            low, high = min(low, column[entry]), max(high, column[entry])
        for earlier in range(low, state):
            share = row[earlier]
            if share == 0:
                continue
            row[earlier] = 0
            v[state] += share * v[earlier]
            leak[state] += share * leak[earlier]
            first, last = upper_offsets[earlier], upper_offsets[earlier + 1]
            for entry in range(first, last):
                row[upper_column[entry]] += share * upper_weight[entry]
            if last > first:
                high = max(high, upper_column[last - 1])
            budget -= last - first
        budget -= high - low
        if budget < 0 or stored + high - state > len(upper_weight):
            return False

        row[state] = 0
        pivot = leak[state]
        for later in range(state + 1, high + 1):
            if row[later] != 0:
                pivot += row[later]
                upper_column[stored], upper_weight[stored] = later, row[later]
                row[later] = 0
                stored += 1
        upper_offsets[state + 1] = stored
        for entry in range(upper_offsets[state], stored):
            upper_weight[entry] /= pivot
        v[state] /= pivot
        leak[state] /= pivot

    for state in range(n - 1, -1, -1):
        for entry in range(upper_offsets[state], upper_offsets[state + 1]):
            v[state] += upper_weight[entry] * v[upper_column[entry]]
    return True


def _iterate(row: NDArray, column: NDArray, weight: Floats, leak: Floats, gain: Floats) -> Floats:
    """Large systems. Those that fill in under LU mix fast, which suits a Krylov method, and conversely."""
    from scipy import sparse
    from scipy.sparse import linalg

    n = len(gain)
    diagonal = leak + np.bincount(row, weight, n)
    matrix = (sparse.eye_array(n) - sparse.csr_array((weight / diagonal[row], (row, column)), (n, n))).tocsr()

    def refined(correction: Callable[[Floats], tuple[Floats, int]]) -> Floats | None:
        v = np.zeros(n)
        for _ in range(8):
            # Written in differences, the residual keeps its digits where values dwarf rewards.
            residual = (gain - leak * v + np.bincount(row, weight * (v[column] - v[row]), n)) / diagonal
            size = abs(residual).max()
            if size == 0:
                return v
            with np.errstate(all="ignore"):
                step, unfinished = correction(residual / size)
            if unfinished > 0 or not np.isfinite(step).all():
                return None
            v = v + size * step
            if not unfinished and size * abs(step).max() <= 1e-8 * abs(v).max():
                return v
        return None

    v = refined(lambda residual: linalg.bicgstab(matrix, residual, rtol=1e-9, maxiter=400))
    if v is None:
        # With its fill bounded, the factorisation is exact on grids and only a guide on the rest.
        factors = linalg.spilu(matrix.tocsc(), drop_tol=1e-14, fill_factor=30, diag_pivot_thresh=0)
        guide = linalg.LinearOperator((n, n), factors.solve)
        v = refined(lambda residual: linalg.lgmres(matrix, residual, rtol=1e-7, maxiter=100, M=guide))
    return np.full(n, np.nan) if v is None else v
