"""What one trial learned, state by state, for pictures and text."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.mdp.ties import near_best
from mcexp.result import Result

VALUES, CHANCES = "Values", "Highest chance"


@dataclass(frozen=True, eq=False)
class Greedy:
    chosen: NDArray[np.bool_]  # [state, action]: what the greedy policy may do
    visited: NDArray[np.bool_]  # [state]
    optimal: NDArray[np.bool_] | None  # [state, action]: every action that ties with the optimum
    title: str = ""

    @property
    def departs(self) -> NDArray[np.bool_]:
        """The visited states in which the policy may take a worse action than the optimal one."""
        if self.optimal is None:
            return np.zeros_like(self.visited)
        return self.visited & (self.chosen & ~self.optimal).any(axis=1)


def on_its_own_task(result: Result, trial: int) -> Result:
    """The result with one trial's exact answers and terminal states in place of the family's."""
    if not 0 <= trial < len(result.visits):
        raise McexpError(f"there is no trial {trial}: choose one from 0 to {len(result.visits) - 1}")
    if not result.instances:
        return result
    return replace(result, reference=result.reference_of(trial), terminal=result.instances["terminal"][trial])


def own_policy(result: Result, trial: int = 0, t: int = 0) -> NDArray[np.float64] | None:
    """[state, action]: the chances that NAME_policy gave, at step t if it is indexed by time."""
    if result.policy is None or result.policy.ndim == 3:
        return None if result.policy is None else result.policy[trial]
    if not 0 <= t < result.policy.shape[1]:
        raise McexpError(f"the run's policy has no step {t}: choose one from 0 to {result.policy.shape[1] - 1}")
    return result.policy[trial, t]


def greedy(result: Result, trial: int = 0) -> Greedy | None:
    """A trial's greedy policy, with ties as its algorithm treats them, or its own policy's likeliest actions."""
    result, algorithm = on_its_own_task(result, trial), result.config["algorithm"]
    is_timed = result.policy is not None and result.policy.ndim == 4
    if (ranks := own_policy(result, trial)) is not None:
        title = "Likeliest action" + " at the first step" * is_timed
    elif algorithm["goal"] == "control" and result.q is not None:
        ranks, title = result.q[trial], "Greedy policy"
    else:
        return None
    chosen = ranks == np.fmax.reduce(ranks, axis=1, keepdims=True)
    if algorithm.get("ties") == "first" and result.policy is None:
        chosen &= chosen.cumsum(axis=1) == 1
    exact = None if is_timed else result.reference.q  # most states are never met at the first step
    return Greedy(chosen, visited(result, trial), None if exact is None else near_best(exact), title)


def visited(result: Result, trial: int = 0) -> NDArray[np.bool_]:
    return result.visits[trial].reshape(len(result.states), -1).any(axis=1) & ~result.terminal


def state_values(result: Result, trial: int = 0) -> NDArray[np.float64] | None:
    """V, or in control Q under the learned policy. None if there is neither."""
    if result.v is not None:
        return result.v[trial]
    if result.config["algorithm"]["goal"] != "control" or result.q is None:
        return None
    policy = own_policy(result, trial)
    return np.fmax.reduce(result.q[trial], axis=1) if policy is None else np.nansum(policy * result.q[trial], axis=1)


def shown_by_state(result: Result, trial: int) -> tuple[NDArray[np.float64], str]:
    """A number for each state, and what it is. A learner with no values still has something to show."""
    if (values := state_values(result, trial)) is not None:
        return values, VALUES
    if (policy := own_policy(result, trial)) is not None:
        return policy.max(axis=1), CHANCES
    return result.visits[trial].reshape(len(result.states), -1).sum(axis=1, dtype=np.float64), "Visits"
