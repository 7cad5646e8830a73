"""The finite model: one sparse table that feeds both the sampler and the exact solvers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Model:
    """p(s', r | s, a), in compressed rows.

    The outcomes of pair `state * n_actions + action` are the entries `offsets[pair]:offsets[pair + 1]`, each
    with a probability above zero. A pair with no outcome is illegal, and a state with no legal action is
    terminal. An outcome that ends the episode has the successor `end`, never a terminal state's own index.
    """

    n_states: int
    n_actions: int
    offsets: NDArray[np.int64]
    probability: NDArray[np.float64]
    successor: NDArray[np.int32]
    reward: NDArray[np.float64]
    start: NDArray[np.float64]  # [state]; zero on terminal states
    reward_noise: float = 0.0  # standard deviation of Gaussian noise added to every reward

    @property
    def end(self) -> int:
        return self.n_states

    @cached_property
    def legal(self) -> NDArray[np.bool_]:
        return (np.diff(self.offsets) > 0).reshape(self.n_states, self.n_actions)

    @cached_property
    def terminal(self) -> NDArray[np.bool_]:
        return np.asarray(~self.legal.any(axis=1))
