"""The features that have names."""

from typing import Any

import numpy as np

from mcexp.arrays import Indices
from mcexp.bounds import Count
from mcexp.mdp.task import Task

Features = Any  # a NumPy array or a SciPy sparse one. Annotations are evaluated, and SciPy is slow to import


def one_hot(task: Task) -> Features:
    """A feature for each state, which makes a linear learner tabular."""
    states = np.arange(len(task.states))
    return _indicators(task, states, states)


def aggregate(task: Task, groups: Count = 10) -> Features:
    """A feature for each of `groups` equal runs of consecutive non-terminal states (Sutton and Barto, example 9.1)."""
    states = np.flatnonzero(~task.terminal)
    return _indicators(task, states, np.arange(len(states)) * min(groups, len(states)) // len(states))


def of_task(task: Task) -> Features:
    """The task's own, and one-hot where it has none."""
    return one_hot(task) if task.features is None else task.features


def _indicators(task: Task, states: Indices, features: Indices) -> Features:
    from scipy import sparse

    return sparse.csr_array((np.ones(len(states)), (states, features)), (len(task.states), features[-1] + 1))
