"""A seeded walk through an environment, which heads for whatever it has not tried lately."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from mcexp.envs.gym_live import Stepped


class Step(NamedTuple):
    t: int
    state: int
    action: int
    next_state: int
    reward: float
    terminated: bool
    truncated: bool


def tour(environment: Stepped, seed: int | None, cap: int) -> Iterator[Step]:
    """Episode after episode, for ever. It is Q-learning from optimistic values, where every step has a cost.

    A uniform walk would take 2^n steps to pass n doors that each send it back to the start.
    """
    rng, costs = random.Random(0), dict[int, dict[int, float]]()

    def costs_in(state: int) -> dict[int, float]:
        if state not in costs:
            costs[state] = {action: rng.random() for action in environment.allowed(state)}
        return costs[state]

    t, state = 0, environment.reset(seed)
    while True:
        here = costs_in(state)
        action = min(here, key=here.__getitem__)
        yield (step := Step(t, state, action, *environment.step(action)))
        over = step.terminated or step.truncated or t + 1 == cap
        t, state = (0, environment.reset(None)) if over else (t + 1, step.next_state)
        here[action] = 1 + rng.random() + min(costs_in(state).values())
