"""Boyan's chain (1999): 13 states whose values four features can fit exactly."""

from mcexp.bounds import Discount, EpisodeCap
from mcexp.envs.grids import line_layout
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task

STATES = range(13)
PEAKS = (12, 8, 4, 0)  # each feature is 1 at its own, and falls to 0 at the next


def boyan(gamma: Discount = 1.0, max_steps: EpisodeCap = 12) -> Task:
    def outcomes(state: int, action: str) -> list[tuple[float, int, float]]:
        return [(1.0, 0, -2.0)] if state == 1 else [(0.5, state - 1, -3.0), (0.5, state - 2, -3.0)]

    return finite_task(
        outcomes,
        states=STATES,
        actions=["walk"],
        start=12,
        terminal=[0],
        gamma=gamma,
        max_steps=max_steps,
        layout=line_layout(STATES, ["←"]),
        features=lambda state: [max(0.0, 1 - abs(state - peak) / 4) for peak in PEAKS],
    )
