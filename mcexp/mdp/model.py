"""The finite model: one sparse table that feeds both the sampler and the exact solvers."""

from dataclasses import dataclass, field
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
    # [outcome]: the standard deviation of Gaussian noise in each reward. Empty if there is none.
    reward_noise: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    @property
    def end(self) -> int:
        return self.n_states

    @cached_property
    def legal(self) -> NDArray[np.bool_]:
        return (np.diff(self.offsets) > 0).reshape(self.n_states, self.n_actions)

    @cached_property
    def terminal(self) -> NDArray[np.bool_]:
        return np.asarray(~self.legal.any(axis=1))

    @cached_property
    def pair(self) -> NDArray[np.int32]:
        """[outcome]: the pair that it belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def origin(self) -> NDArray[np.int32]:
        """[outcome]: the state that it leaves."""
        return self.pair // np.int32(self.n_actions)

    @cached_property
    def mean_reward(self) -> NDArray[np.float64]:
        """r(s, a). Rewards that cancel give exactly 0, on which a loop's having a value depends."""
        mean = self.expectation(self.reward)
        return np.where(abs(mean) <= 1e-15 * self.expectation(abs(self.reward)), 0.0, mean)

    def expectation(self, of_outcome: NDArray[np.float64]) -> NDArray[np.float64]:
        """[state, action]: the mean of a number given for each outcome; 0 for illegal pairs."""
        sums = np.bincount(self.pair, self.probability * of_outcome, self.n_states * self.n_actions)
        return np.asarray(sums, dtype=np.float64).reshape(self.n_states, self.n_actions)

    def expected_next(self, of_state: NDArray[np.float64]) -> NDArray[np.float64]:
        """[state, action]: the mean of a number given for each next state, counting the end as 0."""
        return self.expectation(np.append(of_state, 0.0)[self.successor])


def evenly(actions: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The policy that picks uniformly among the marked actions."""
    return actions / np.maximum(actions.sum(axis=1, keepdims=True), 1)
