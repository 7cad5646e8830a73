"""The built-in metrics that are measured only when asked for. Each is called for one trial at one checkpoint."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from mcexp.arrays import Flags, Floats, Indices
from mcexp.files.labels import find_label
from mcexp.mdp.occupancy import exact_return
from mcexp.mdp.task import Task


def max_error(errors: Floats, scored: Flags) -> float:
    return float(abs(errors[scored]).max())


def weighted_rmse(errors: Floats, scored: Flags, occupancy: Floats) -> float:
    """The root of Sutton and Barto's VE (9.2): each error counts for the time that is spent there."""
    weights = occupancy if errors.ndim == 2 else occupancy.sum(axis=1)
    return float(np.sqrt(weights[scored] @ errors[scored] ** 2 / weights[scored].sum()))


def acting_return(task: Task, acting: Floats) -> float:
    return exact_return(task, acting)


def optimal_action_share(actions_taken: int, optimal_actions_taken: int) -> float:
    return optimal_actions_taken / actions_taken if actions_taken else math.nan


def action_share(task: Task, taken: Indices, state: Any, action: Any) -> float:
    row, column = _places(task, str(state), str(action))
    return taken[row, column] / total if (total := taken[row].sum()) else math.nan


@lru_cache(maxsize=16)
def _places(task: Task, state: str, action: str) -> tuple[int, int]:
    return find_label(task.states, state, "state"), find_label(task.actions, action, "action")
