"""The Bellman equation of one policy, v = r + gamma P v, as a linear system."""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats, Indices
from mcexp.errors import McexpError
from mcexp.jit import kernel
from mcexp.mdp.model import Model

# Budgets for elimination, as (operations, stored entries). Past the first, iteration is the faster way;
# the second is for episodes so long that iteration has no digits left.
QUICK = 120_000_000, 4_000_000
PATIENT = 40_000_000_000, 70_000_000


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
    return solve_chain(model.origin[moves], model.successor[moves], gamma * weight[moves], leak, gain)


def solve_chain(row: Indices, column: Indices, weight: Floats, leak: Floats, gain: Floats) -> Floats:
    """v(s) = gain + the sum of weight v(column) over row s. The moves are in order of row, and leave their state.

    `leak` is what a state's weights, with that of staying, lack of 1.
    """
    n, column = len(gain), column.astype(np.int32, copy=False)
    offsets = np.searchsorted(row, np.arange(n + 1))

    def eliminated(work: int, entries: int) -> Floats | None:
        room = min(n * n // 2, entries) + n
        upper = np.zeros(n + 1, dtype=np.int64), np.empty(room, dtype=np.uint32), np.empty(room)
        v = gain.copy()
        return v if _eliminate(offsets, column, weight, leak.copy(), v, np.zeros(n), *upper, work) else None

    if (v := eliminated(*QUICK)) is None:
        from mcexp.mdp.iterative import iterate

        if (v := iterate(row, column, weight, leak, gain)) is None:
            v = eliminated(*PATIENT)
    if v is None or not np.isfinite(v).all():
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
            if column[entry] < low:
                low = column[entry]
            if column[entry] > high:
                high = column[entry]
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
            if last > first and upper_column[last - 1] > high:
                high = upper_column[last - 1]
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
