"""Baird's counterexample, on which off-policy linear TD diverges (Sutton and Barto, 11.2). Every value is 0."""

import numpy as np

from mcexp.bounds import Discount, EpisodeCap
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task

UPPER, LOWER = range(1, 7), 7


def baird(gamma: Discount = 0.99, max_steps: EpisodeCap = 1000) -> Task:
    outcomes = {"dashed": [(1 / 6, state, 0.0) for state in UPPER], "solid": [(1.0, LOWER, 0.0)]}
    # The estimate is 2 w_i + w_8 in an upper state, and w_7 + 2 w_8 in the lower one.
    features = np.column_stack([np.diag([2] * 6 + [1]), [1] * 6 + [2]])
    return finite_task(
        lambda state, action: outcomes[action],
        states=[*UPPER, LOWER],
        actions=outcomes,
        gamma=gamma,
        max_steps=max_steps,
        features=features,
    )
