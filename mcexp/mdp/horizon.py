"""The best return within the episode cap, by backward induction: the best action depends on the time left."""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats
from mcexp.jit import kernel
from mcexp.mdp.model import Model

ROUNDING = 4e-16


def best_capped_return(model: Model, gamma: float, max_steps: int, v_star: Floats) -> float:
    if gamma**max_steps * abs(v_star).max() <= ROUNDING * abs(start_value(model, v_star)):
        return start_value(model, v_star)  # the discount ends the episode before the cap does
    v = np.zeros((2, model.n_states + 1))
    table = model.offsets, model.successor, model.probability, model.mean_reward
    return start_value(model, _induct(*table, model.start, gamma, max_steps, v)[:-1])


def start_value(model: Model, v: Floats) -> float:
    starts = model.start > 0
    return float((model.start[starts] * v[starts]).sum())


@kernel
def _induct(
    offsets: NDArray[np.int64],
    successor: NDArray[np.int32],
    probability: Floats,
    reward: Floats,
    start: Floats,
    gamma: float,
    max_steps: int,
    buffers: Floats,
) -> Floats:
    """v_k(s) = max_a r(s, a) + gamma E[v_{k-1}(s')], until k is the cap or one more step changes nothing."""
    n_states, n_actions = reward.shape
    v, longer = buffers[0], buffers[1]
    for _ in range(max_steps):
        change = scale = 0.0
        for state in range(n_states):
            best = -np.inf
            for action in range(n_actions):
                pair = state * n_actions + action
                if offsets[pair + 1] > offsets[pair]:
                    ahead = 0.0
                    for outcome in range(offsets[pair], offsets[pair + 1]):
                        ahead += probability[outcome] * v[successor[outcome]]
                    best = max(best, reward[state, action] + gamma * ahead)
            if best > -np.inf:
                longer[state] = best
                change = max(change, abs(best - v[state]) - ROUNDING * abs(best))
                scale += start[state] * abs(best)  # the size of the answer, not of a state that it avoids
        v, longer = longer, v
        if change <= 1e-20 * scale:
            break
    return v
