"""The random walk (Sutton and Barto, example 6.2): leaving on the right pays 1, on the left nothing."""

from string import ascii_uppercase
from typing import Annotated

import numpy as np

from mcexp.bounds import Between, Discount, EpisodeCap
from mcexp.mdp.builder import build_model
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.task import Task


def random_walk(
    size: Annotated[int, Between(1, 1_000_000)] = 5, gamma: Discount = 1.0, max_steps: EpisodeCap = 10_000
) -> Task:
    states = list(ascii_uppercase[:size] if size <= len(ascii_uppercase) else range(size))
    position = np.arange(size)[:, None]
    following = position + np.array([-1, 1])
    model = build_model(
        states,
        ["walk"],
        state=position,
        action=0,
        probability=0.5,
        successor=np.where(following < 0, size, following),
        reward=following == size,
        start=np.arange(size) == size // 2,
    )
    layout = Layout(
        [Panel([list(range(size))])], ["↔"], "line", column_title="state", column_labels=[*map(str, states)]
    )
    return Task(model, states, ["walk"], gamma, max_steps, layout)
