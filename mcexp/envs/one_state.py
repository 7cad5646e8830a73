"""One state that loops or ends: Singh and Sutton's (1996) task for comparing first and every visit."""

from typing import Annotated

from mcexp.bounds import Between, Discount, EpisodeCap, NonNegative
from mcexp.mdp.rules import Normal, finite_task
from mcexp.mdp.task import Task


def one_state(
    stay: Annotated[float, Between(0, 0.999)] = 0.8,
    reward: float = 1.0,
    noise: NonNegative = 0.0,
    last_reward: float = 1.0,
    last_noise: NonNegative = 0.0,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 1000,
) -> Task:
    moves = [
        ("s", "go", stay, "s", Normal(reward, noise)),
        ("s", "go", 1 - stay, None, Normal(last_reward, last_noise)),
    ]
    return finite_task(moves, gamma=gamma, max_steps=max_steps)
