"""One state on which ordinary importance sampling has infinite variance (Sutton and Barto, example 5.5)."""

from mcexp.bounds import Discount, EpisodeCap
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task


def infinite_variance(gamma: Discount = 1.0, max_steps: EpisodeCap = 10_000) -> Task:
    transitions = [("s", "left", 0.9, "s", 0.0), ("s", "left", 0.1, None, 1.0), ("s", "right", 1.0, None, 0.0)]
    return finite_task(transitions, gamma=gamma, max_steps=max_steps)
