"""The random walk (Sutton and Barto, examples 6.2, 7.1 and 9.1): leaving on the right pays 1."""

from string import ascii_uppercase
from typing import Annotated

import numpy as np

from mcexp.bounds import Between, Count, Discount, EpisodeCap
from mcexp.envs.grids import line_layout
from mcexp.mdp.builder import build_model, check_size
from mcexp.mdp.task import Task


def random_walk(
    size: Annotated[int, Between(1, 1_000_000)] = 5,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 10_000,
    left_reward: float = 0.0,
    jump: Count = 1,
) -> Task:
    """A step goes to any of the `jump` states on either side, and leaves if that is past an end."""
    check_size(size, 1, 2 * jump * size)
    states = list(ascii_uppercase[:size] if size <= len(ascii_uppercase) else range(size))
    position = np.arange(size)[:, None]
    following = position + np.r_[-jump:0, 1 : jump + 1]
    # An even row has two middles. The book's walk with jumps starts in the left one, the 500th of 1,000.
    middle = size // 2 if jump == 1 else (size - 1) // 2
    model = build_model(
        states,
        ["walk"],
        state=position,
        action=0,
        probability=0.5 / jump,
        successor=np.where(following < 0, size, np.minimum(following, size)),
        reward=np.where(following < 0, left_reward, following >= size),
        start=np.arange(size) == middle,
    )
    return Task(model, states, ["walk"], gamma, max_steps, line_layout(states, ["↔"]))
