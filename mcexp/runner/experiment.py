"""An experiment: a method, a task, a budget, and the exact answers to score against."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.method import Instance
from mcexp.engine.part import Part
from mcexp.engine.program import Program
from mcexp.runner.truth import Truth


@dataclass(frozen=True, eq=False)
class Experiment:
    config: dict[str, Any]
    program: Program
    truths: list[Truth]  # as the program's task begins, and after each change
    seed: int
    trials: int
    unit: str  # of the budget: "episodes" or "steps"
    checkpoints: NDArray[np.int64]  # in that unit; the last is the whole budget
    rollouts: int  # episodes that score each checkpoint, where there is no model
    workers: int
    surroundings: Callable[[], AbstractContextManager[None]] = nullcontext  # makes the user's modules importable
    draw: Callable[[int], Instance] | None = None  # a trial's own task, if each has one
    metrics: Mapping[str, Part] = field(default_factory=dict)  # those that were asked for, and apply
    left_out: Mapping[str, str] = field(default_factory=dict)  # the rest, each with what it needs

    @property
    def truth(self) -> Truth:
        """At the end of the budget."""
        return self.truths[-1]

    @property
    def changes(self) -> list[int]:
        return list(self.program.task.changes)[: len(self.truths) - 1]

    def offers(self, *names: str) -> bool:
        """Whether a metric takes any of these."""
        return any(metric.takes(*names) for metric in self.metrics.values())


def checkpoint_positions(budget: int, count: int, spacing: str) -> NDArray[np.int64]:
    """`count` distinct positions, or one per unit of a smaller budget. The last is the budget."""
    count = min(count, budget)
    if spacing == "even":
        return np.array([budget * k // count for k in range(1, count + 1)])
    inner = [max(round(budget ** (k / (count - 1))), k + 1) for k in range(count - 1)]
    return np.array([*inner, budget])
