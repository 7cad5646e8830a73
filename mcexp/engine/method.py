"""A learning method as data: which parts to compose, and with what settings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.part import Part, update_kind


@dataclass(frozen=True, eq=False)
class Method:
    update: Part
    step_size: Part
    goal: Literal["prediction", "control"]
    learn: Literal["v", "q"] = "q"
    visit: Literal["first", "every"] = "first"
    ties: Literal["random", "first"] = "random"
    truncation: Literal["bootstrap", "cut"] = "bootstrap"
    starts: Literal["task", "exploring"] = "task"
    initial_value: float = 0.0
    off_policy: bool = False
    policy: NDArray[np.float64] | None = None  # [state, action]: what prediction evaluates
    behaviour: NDArray[np.float64] | None = None  # a fixed policy to act by; if None, the two below act
    exploration: Part | None = None
    schedule: Part | None = None

    @property
    def policies(self) -> dict[str, NDArray[np.float64] | None]:
        """By their groups in a config."""
        return {"policy": self.policy, "behaviour": self.behaviour}

    @property
    def weighs_episodes(self) -> bool:
        return self.off_policy and update_kind(self.update) == "after_episode"
