"""Garnet: a random model that never ends (Archibald, McKinnon and Thomas, 1995). Every trial draws its own."""

from typing import Annotated

import numpy as np

from mcexp.arrays import Indices
from mcexp.bounds import Between, Count, Discount, EpisodeCap
from mcexp.errors import McexpError
from mcexp.mdp.builder import build_model, check_size
from mcexp.mdp.task import Task


def garnet(
    rng: np.random.Generator,
    states: Count = 30,
    actions: Count = 4,
    branching: Annotated[int, Between(1, 1_000)] = 3,
    gamma: Discount = 0.9,
    max_steps: EpisodeCap = 100,
) -> Task:
    """Each pair has `branching` successors, whose chances are the gaps between uniform cuts, and a uniform reward."""
    if branching > states:
        raise McexpError(f"env.branching is {branching}, but there are only {states} states to go to; lower it")
    pairs = states * actions
    check_size(states, actions, pairs * branching)
    state, action = np.divmod(np.arange(pairs)[:, None], actions)
    labels, moves = list(range(states)), list(range(actions))
    model = build_model(
        labels,
        moves,
        state=state,
        action=action,
        successor=_distinct(rng, states, pairs, branching),
        probability=np.diff(np.sort(rng.random((pairs, branching - 1))), prepend=0.0, append=1.0),
        reward=rng.random((pairs, 1)),
    )
    return Task(model, labels, moves, gamma, max_steps)


def _distinct(rng: np.random.Generator, among: int, rows: int, size: int) -> Indices:
    """[row, size]: a random subset of `range(among)` in each row, by Floyd's method, which shuffles nothing."""
    chosen = np.empty((rows, size), dtype=np.int64)
    for column, highest in enumerate(range(among - size, among)):
        drawn = rng.integers(highest + 1, size=rows)
        chosen[:, column] = np.where((chosen[:, :column] == drawn[:, None]).any(axis=1), highest, drawn)
    return chosen
