"""What one trial learned, state by state, for pictures and text."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.mdp.ties import near_best
from mcexp.result import Result


@dataclass(frozen=True, eq=False)
class Greedy:
    chosen: NDArray[np.bool_]  # [state, action]: what the greedy policy may do
    visited: NDArray[np.bool_]  # [state]
    optimal: NDArray[np.bool_] | None  # [state, action]: every action that ties with the optimum

    @property
    def departs(self) -> NDArray[np.bool_]:
        """The visited states in which the policy may take a worse action than the optimal one."""
        if self.optimal is None:
            return np.zeros_like(self.visited)
        return self.visited & (self.chosen & ~self.optimal).any(axis=1)


def greedy(result: Result, trial: int = 0) -> Greedy | None:
    """A trial's greedy policy, with ties as its algorithm treats them. None in prediction."""
    if not 0 <= trial < len(result.visits):
        raise McexpError(f"there is no trial {trial}: choose one from 0 to {len(result.visits) - 1}")
    algorithm = result.config["algorithm"]
    if algorithm["goal"] != "control" or result.q is None:
        return None
    chosen = result.q[trial] == np.fmax.reduce(result.q[trial], axis=1, keepdims=True)
    if algorithm.get("ties") == "first":
        chosen &= chosen.cumsum(axis=1) == 1
    exact = result.reference.q
    optimal = None if exact is None else near_best(exact)
    return Greedy(chosen, visited(result, trial), optimal)


def visited(result: Result, trial: int = 0) -> NDArray[np.bool_]:
    return result.visits[trial].reshape(len(result.states), -1).any(axis=1) & ~result.terminal


def state_values(result: Result, trial: int = 0) -> NDArray[np.float64] | None:
    """V, or max Q in control. None where only the action values of a fixed policy were learned."""
    if result.config["algorithm"]["goal"] == "control" and result.q is not None:
        return np.fmax.reduce(result.q[trial], axis=1)
    return None if result.v is None else result.v[trial]
