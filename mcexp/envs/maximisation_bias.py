"""Noisy rewards that make a losing action look best to a maximum (Sutton and Barto, example 6.7)."""

from typing import Annotated

from mcexp.bounds import Between, Discount, EpisodeCap
from mcexp.mdp.rules import Normal, finite_task
from mcexp.mdp.task import Task


def maximisation_bias(
    actions: Annotated[int, Between(1, 10_000)] = 10, gamma: Discount = 1.0, max_steps: EpisodeCap = 2
) -> Task:
    """`left` and `right` are legal only in A, and the `actions` that follow them only in B."""
    choice = [("A", "left", 1.0, "B", 0.0), ("A", "right", 1.0, None, 0.0)]
    gambles = [("B", f"b{number}", 1.0, None, Normal(-0.1, 1.0)) for number in range(actions)]
    return finite_task([*choice, *gambles], start="A", gamma=gamma, max_steps=max_steps)
