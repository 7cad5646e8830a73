"""An experiment: a method, a task, a budget, and the exact answers to score against."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.learning.learners import Method
from mcexp.runner.truth import Truth


@dataclass(frozen=True, eq=False)
class Experiment:
    config: dict[str, Any]
    method: Method
    truth: Truth
    seed: int
    trials: int
    unit: str  # of the budget: "episodes" or "steps"
    checkpoints: NDArray[np.int64]  # in that unit; the last is the whole budget
    rollouts: int  # episodes that score each checkpoint, where there is no model
    workers: int
    inputs: dict[str, bytes] = field(default_factory=dict)  # dotted key -> the file that it names
    sources: dict[str, bytes] = field(default_factory=dict)  # relative path -> a file of the user's parts

    @property
    def policy(self) -> NDArray[np.float64] | None:
        return self.method.recipe.policy

    @property
    def behaviour(self) -> NDArray[np.float64] | None:
        return self.method.recipe.behaviour if "behaviour" in self.config else None


def checkpoint_positions(budget: int, count: int, spacing: str) -> NDArray[np.int64]:
    """`count` distinct positions, or one per unit of a smaller budget. The last is the budget."""
    count = min(count, budget)
    if spacing == "even":
        return np.array([budget * k // count for k in range(1, count + 1)])
    inner = [max(round(budget ** (k / (count - 1))), k + 1) for k in range(count - 1)]
    return np.array([*inner, budget])
