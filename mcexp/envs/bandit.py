"""A k-armed bandit with Gaussian rewards (Sutton and Barto, 2.3). An episode is one pull."""

# ruff: noqa: PT028  (`testbed` is no test)

from typing import Annotated

import numpy as np

from mcexp.bounds import Between, Count, Discount, EpisodeCap, Index, NonNegative
from mcexp.errors import McexpError
from mcexp.mdp.builder import build_model
from mcexp.mdp.changing import changing_task
from mcexp.mdp.task import Task

Arms = Annotated[int, Between(1, 10_000)]


def bandit(
    arms: Arms = 10,
    means: list[float] | None = None,
    means_seed: Index = 0,
    noise: NonNegative = 1.0,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 1,
) -> Task:
    """Without `means`, they are drawn once from N(0, 1), and every trial faces the same ones."""
    if means is None:
        means = np.random.default_rng(means_seed).standard_normal(arms).tolist()
    if not means:
        raise McexpError("env.means is empty; give each arm's mean reward, such as [0.1,0.5]")
    states, actions = ["start"], list(range(len(means)))
    model = build_model(states, actions, state=0, action=actions, probability=1, successor=1, reward=means, noise=noise)
    return Task(model, states, actions, gamma, max_steps)


def testbed(
    rng: np.random.Generator,
    arms: Arms = 10,
    noise: NonNegative = 1.0,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 1,
) -> Task:
    """Every trial has its own means, drawn from N(0, 1), as in the book's Figure 2.2."""
    return bandit(means=rng.standard_normal(arms).tolist(), noise=noise, gamma=gamma, max_steps=max_steps)


def restless(
    rng: np.random.Generator,
    arms: Arms = 10,
    noise: NonNegative = 1.0,
    period: Count = 500,
    changes: Annotated[int, Between(1, 100)] = 3,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 1,
) -> Task:
    """The testbed, whose means are drawn anew after each `period` of the budget."""
    first, *later = (testbed(rng, arms, noise, gamma, max_steps) for _ in range(1 + changes))
    return changing_task(first, {period * number: task for number, task in enumerate(later, 1)})
