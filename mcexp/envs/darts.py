"""Estimating pi: throw a dart at the unit square, and score 4 if it lands in the quarter circle."""

import math

from mcexp.bounds import Discount, EpisodeCap
from mcexp.engine.rng import Rng, uniform
from mcexp.mdp.task import Simulator, Task


def pi(gamma: Discount = 1.0, max_steps: EpisodeCap = 1) -> Task:
    return Task(Simulator(take_aim, throw, start_value=math.pi), ["board"], ["throw"], gamma, max_steps)


def take_aim() -> int:
    return 0


def throw(rng: Rng) -> tuple[int, float, bool]:
    x, y = uniform(rng), uniform(rng)
    return 0, 4.0 if x * x + y * y < 1 else 0.0, True
