"""A k-armed bandit with Gaussian rewards (Sutton and Barto, 2.3). An episode is one pull."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from mcexp.bounds import Between, Discount, EpisodeCap, Index, NonNegative
from mcexp.errors import McexpError
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task


def bandit(
    arms: Annotated[int, Between(1, 10_000)] = 10,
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
    pulls = [("start", arm, 1.0, None, mean) for arm, mean in enumerate(means)]
    task = finite_task(pulls, gamma=gamma, max_steps=max_steps)
    return replace(
        task,
        dynamics=replace(task.require_model("a bandit"), reward_noise=np.full(len(means) * (noise > 0), float(noise))),
    )
