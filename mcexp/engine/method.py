"""A learning method as data: which parts to compose, and with what settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.features import Features
from mcexp.engine.part import Part, update_kind
from mcexp.engine.reads import writes_values
from mcexp.engine.tape import keep_episode
from mcexp.mdp.task import Task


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
    borrowed: Mapping[str, Part] = field(default_factory=dict)  # companions of another rule, by kind
    features: Features | None = None
    start_weights: NDArray[np.float64] | None = None  # [state, action]: of exploring starts; if None, all are equal
    q_hat: NDArray[np.float64] | None = None  # [state, action]: a doubly robust estimator's guess, if it is given

    @property
    def arrays(self) -> dict[str, Any]:
        """What was built for the task, by its group in a config."""
        return {group: getattr(self, group) for group in ("policy", "behaviour", "features", "start_weights", "q_hat")}

    @cached_property
    def rule(self) -> dict[str, Part]:
        """The update rule and its companions, by kind."""
        if self.update.is_offline:
            return {"after_episode": Part(keep_episode)}
        return self.update.family(update_kind(self.update)) | dict(self.borrowed)

    @cached_property
    def writes_q(self) -> bool:
        return self.update.is_offline or writes_values(*self.rule.values(), *filter(None, [self.exploration]))

    @property
    def estimate(self) -> Literal["v", "q"] | None:
        """Which values it estimates, in `agent.q` or through NAME_value."""
        return "v" if "value" in self.rule else self.learn if self.writes_q else None

    @property
    def is_greedy(self) -> bool:
        """Whether the policy that it learns is the one that is greedy in `agent.q`."""
        return self.goal == "control" and self.writes_q and "policy" not in self.rule


class Instance(NamedTuple):
    """What one trial is run on. Trials differ in this only where the task is drawn for each."""

    task: Task
    method: Method
