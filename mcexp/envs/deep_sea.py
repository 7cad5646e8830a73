"""DeepSea, as in bsuite: only going right at every one of `size` steps finds the prize."""

from typing import Annotated

import numpy as np

from mcexp.bounds import Between, Discount, EpisodeCap, Index
from mcexp.envs.grids import cells
from mcexp.mdp.builder import build_model
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.task import Task

COST = 0.01  # of going right all the way


def deep_sea(
    size: Annotated[int, Between(2, 1_000)] = 10,
    stochastic: bool = False,
    mapping_seed: Index = 0,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap | None = None,
) -> Task:
    """A coin for each cell says which action goes right there. The cap is by default `size`, as every episode is."""
    last = size - 1
    row, column, action, slips = np.indices((size, size, 2, 2), sparse=True)
    right = action == np.random.default_rng(mapping_seed).integers(2, size=(size, size))[row, column]
    slip = right * stochastic / size
    landing = np.clip(column + np.where(right, 1 - slips, -1), 0, last)
    marks = ["S" + "." * last, *["." * size] * (size - 2), "." * last + "G"]
    states, actions = cells(marks), [0, 1]
    model = build_model(
        states,
        actions,
        state=row * size + column,
        action=action,
        probability=np.where(slips, slip, 1 - slip),
        successor=np.where(row == last, size**2, (row + 1) * size + landing),
        reward=np.where(right, (column == last) - COST / size, 0.0),
        noise=stochastic * (row == last) * np.isin(column, (0, last)),
        start=np.arange(size**2) == 0,
    )
    drawn = np.where(np.tri(size), np.arange(size**2).reshape(size, size), -1)  # no episode gets above the diagonal
    layout = Layout([Panel(drawn.tolist(), marks=marks)], ["0", "1"])
    return Task(model, states, actions, gamma, size if max_steps is None else max_steps, layout)
