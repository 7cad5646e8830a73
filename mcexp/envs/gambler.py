"""The gambler's problem (Sutton and Barto, example 4.3): stake on coin flips until ruin or the goal."""

from typing import Annotated

import numpy as np

from mcexp.bounds import Between, Discount, EpisodeCap, Probability
from mcexp.mdp.builder import build_model
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.task import Task


def gambler(
    p_heads: Probability = 0.4,
    goal: Annotated[int, Between(2, 2_000)] = 100,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 10_000,
) -> Task:
    capitals, stakes = list(range(goal + 1)), list(range(1, goal // 2 + 1))
    most = np.minimum(capitals, goal - np.array(capitals))
    capital, action = (index[:, None] for index in np.nonzero(stakes <= most[:, None]))
    following = capital + (action + 1) * np.array([1, -1])
    model = build_model(
        capitals,
        stakes,
        state=capital,
        action=action,
        probability=[p_heads, 1 - p_heads],
        successor=following,
        reward=following == goal,
    )
    layout = Layout(
        [Panel([capitals[1:-1]])],
        [*map(str, stakes)],
        "line",
        column_title="capital",
        column_labels=[*map(str, capitals[1:-1])],
    )
    return Task(model, capitals, stakes, gamma, max_steps, layout)
