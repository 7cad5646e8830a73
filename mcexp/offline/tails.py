"""Complete cut episodes with an estimator's own values of the states that they stopped in."""

from collections.abc import Callable

import numpy as np

from mcexp.arrays import Floats
from mcexp.offline.episodes import Episodes


def settled_tails(log: Episodes, values_given: Callable[[Floats], Floats]) -> Floats:
    """[episode]: the value that completes each, at the fixed point. NaN for all, if there is none.

    `values_given(tails)` is V for each state, and is affine in the tails. A state with no value counts as 0.
    """
    cut = log.last_state != log.end
    if not (cut.any() and log.gamma):
        return np.zeros(len(log))
    from mcexp.mdp.iterative import bicgstab

    stops, place = np.unique(log.last_state[cut], return_inverse=True)

    def as_tails(values: Floats) -> Floats:
        tails = np.zeros(len(log))
        tails[cut] = values[place]
        return tails

    def again(values: Floats) -> Floats:
        return np.nan_to_num(values_given(as_tails(values))[stops], posinf=np.inf, neginf=-np.inf)

    alone = again(np.zeros(len(stops)))
    if not (size := abs(alone).max()):
        return np.zeros(len(log))
    found = bicgstab(lambda x: x - (again(size * x) - alone) / size, alone / size)
    # Undiscounted values that rest only on one another leave a system that rounding alone makes solvable.
    return np.full(len(log), np.nan) if found is None or abs(found).max() > 1e9 else as_tails(size * found)
