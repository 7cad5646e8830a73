"""Stepping a table task and choosing actions, all of which are taken to be legal.

Each method's loop takes `(rng, task, episodes)`, then the tables that it fills, and then its settings. It returns the
number of real steps that it took.
"""

from typing import NamedTuple

import numpy as np

from benchmarks.peers.chance import below, search, uniform
from benchmarks.peers.compiling import inlined


class Table(NamedTuple):
    """The first four are those of `plain_numba.tables_from_model`."""

    start: np.ndarray
    cumulative: np.ndarray
    successor: np.ndarray
    reward: np.ndarray
    gamma: float
    cap: int


@inlined
def reset(rng, task):
    return search(rng, task.start)


@inlined
def step(rng, task, s, a):
    """The next state, which may be `END`, and the reward."""
    k = search(rng, task.cumulative[s, a])
    return task.successor[s, a, k], task.reward[s, a, k]


@inlined
def follow(rng, choices, s):
    """An action of a fixed policy, which is given by its cumulative rows."""
    return search(rng, choices[s])


@inlined
def highest(q, s):
    best = q[s, 0]
    for a in range(1, q.shape[1]):
        best = max(best, q[s, a])
    return best


@inlined
def greedy(rng, q, s):
    """The argmax, with ties broken at random by one draw."""
    best, tied, chosen = highest(q, s), 0, 0
    for a in range(q.shape[1]):
        if q[s, a] == best:
            tied, chosen = tied + 1, a
    if tied > 1:
        for _ in range(below(rng, tied)):
            chosen -= 1
            while q[s, chosen] != best:
                chosen -= 1
    return chosen


@inlined
def epsilon_greedy(rng, q, s, epsilon):
    return below(rng, q.shape[1]) if uniform(rng) < epsilon else greedy(rng, q, s)
