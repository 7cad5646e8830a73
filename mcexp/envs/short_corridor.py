"""Three cells that look alike, of which the middle one swaps the actions (Sutton and Barto, example 13.1)."""

from mcexp.bounds import Discount, EpisodeCap
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task

LEADS_TO = {"left": (0, 2, 1), "right": (1, 0, None)}  # from each cell


def short_corridor(gamma: Discount = 1.0, max_steps: EpisodeCap = 1000) -> Task:
    return finite_task(
        lambda cell, action: [(1.0, LEADS_TO[action][cell], -1.0)],
        states=range(3),
        actions=LEADS_TO,
        start=0,
        gamma=gamma,
        max_steps=max_steps,
        layout=Layout([Panel([[0, 1, 2, -1]], marks=["S..G"])], ["←", "→"]),
        features=lambda cell: [1.0],
    )
