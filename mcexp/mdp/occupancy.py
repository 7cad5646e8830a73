"""Where a policy spends its time within the cap, and so what it collects, even if it watches the clock."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.jit import kernel
from mcexp.mdp.builder import SUM_TOLERANCE
from mcexp.mdp.capped import CappedReturns
from mcexp.mdp.model import Model, evenly
from mcexp.mdp.task import Task

NEGLIGIBLE = 1e-16  # visits that are lost in rounding beside the first step's 1


def pair_visits(model: Model, policy: NDArray, gamma: float, max_steps: int) -> Floats:
    """[state, action]: the expected discounted number of times that each pair is taken within the cap.

    `policy` is `[state, action]` or `[t, state, action]`. As for `CappedReturns`, its rows may have any scale.
    """
    weights = np.ascontiguousarray(policy, dtype=np.float64)
    if weights.shape[-2:] != model.legal.shape or weights.ndim > 3 or (weights.ndim == 3 and len(weights) < max_steps):
        raise ValueError(f"a policy of shape {weights.shape} does not fit {max_steps} steps on {model.legal.shape}")
    visits, masses = np.zeros(model.legal.shape), np.zeros((2, model.n_states + 1))
    masses[0, :-1] = model.start
    table = model.offsets, model.successor.view(np.uint32), model.probability  # unsigned indices need no test
    _push_forward(weights.reshape(-1, *visits.shape), *table, float(gamma), int(max_steps), masses, visits)
    return visits


def exact_return(task: Task, policy: ArrayLike) -> float:
    """The expected return within the cap of the probabilities `policy[state, action]` or `policy[t, state, action]`."""
    model = task.require_model("an exact return")
    chances = _checked(task, policy)
    if chances.ndim == 2:
        return float(CappedReturns(model, task.gamma, task.max_steps)(chances[None])[0])
    return float((pair_visits(model, chances, task.gamma, task.max_steps) * model.mean_reward).sum())


def with_hidden(task: Task, policy: NDArray) -> NDArray:
    """`policy[..., state, action]` with rows for the hidden states, which offer no choice, if it lacks them."""
    if policy.shape[-2] == task.n_states:
        return policy
    hidden = evenly(task.legal[len(task.states) :])
    return np.concatenate([policy, np.broadcast_to(hidden, (*policy.shape[:-2], *hidden.shape))], axis=-2)


def _checked(task: Task, policy: ArrayLike) -> Floats:
    shape, legal = (len(task.states), task.n_actions), task.legal
    mend = f"give probabilities of shape {shape}, or {(task.max_steps, *shape)} with a table for each step"
    try:
        chances = np.asarray(policy, dtype=np.float64)
    except (TypeError, ValueError):
        raise McexpError(f"the policy is no array of numbers; {mend}") from None
    is_timed = chances.ndim == 3 and len(chances) >= task.max_steps
    if chances.shape[is_timed:] not in (shape, legal.shape):
        raise McexpError(f"the policy has shape {chances.shape}; {mend}")
    chances = with_hidden(task, chances[: task.max_steps] if is_timed else chances)
    fits = np.where(legal, chances >= 0, chances == 0).all(axis=-1)
    fits &= abs(chances.sum(axis=-1, where=chances > 0) - 1) <= SUM_TOLERANCE
    for *step, state in np.argwhere(~fits & legal.any(axis=1))[:1].tolist():
        place = task.name_state(state) + (f" at step {step[0]}" if step else "")
        raise McexpError(f"the policy does not fit {place}; give probabilities that sum to 1 over the legal actions")
    return chances


@kernel
def _push_forward(
    weights: Floats,
    offsets: NDArray[np.int64],
    successor: NDArray[np.uint32],
    probability: Floats,
    gamma: float,
    max_steps: int,
    masses: Floats,
    visits: Floats,
) -> None:
    """`masses[0]` enters as the start. Each mass has a last entry for the end, which is never read."""
    n_states, n_actions = visits.shape
    mass, pushed = masses[0], masses[1]
    for step in range(max_steps):
        t = min(step, len(weights) - 1)
        present = 0.0
        for state in range(n_states):
            here = mass[state]
            if here == 0:
                continue
            mass[state] = total = 0.0
            present += here
            for action in range(n_actions):
                pair = state * n_actions + action
                if weights[t, state, action] > 0 and offsets[pair + 1] > offsets[pair]:
                    total += weights[t, state, action]
            for action in range(n_actions):
                pair = state * n_actions + action
                if weights[t, state, action] > 0 and offsets[pair + 1] > offsets[pair]:
                    taken = here * (weights[t, state, action] / total)
                    visits[state, action] += taken
                    for outcome in range(np.uint64(offsets[pair]), np.uint64(offsets[pair + 1])):
                        pushed[successor[outcome]] += gamma * taken * probability[outcome]
        if present * (max_steps - step) <= NEGLIGIBLE:
            break
        mass, pushed = pushed, mass
