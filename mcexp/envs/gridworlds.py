"""Three small deterministic grids."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mcexp.bounds import Discount, EpisodeCap
from mcexp.envs.grids import MOVES, Cell, cells, grid_layout, marked, moved
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task

WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)  # cells upwards, by column


def gridworld(gamma: Discount = 1.0, max_steps: EpisodeCap = 10_000) -> Task:
    """Reach either corner, from anywhere, at -1 a step (Sutton and Barto, example 4.1)."""
    return _grid(["G...", "....", "....", "...G"], lambda cell: -1.0, gamma, max_steps)


def two_goals(near: float = 1.0, far: float = 5.0, gamma: Discount = 0.9, max_steps: EpisodeCap = 10_000) -> Task:
    """A small reward nearby and a large one far away: a local optimum for a learner that does not explore."""
    marks = ["S...", "....", "g...", "...G"]
    prizes = dict(zip(marked(marks, "gG"), (near, far), strict=True))
    return _grid(marks, lambda cell: prizes.get(cell, 0.0), gamma, max_steps)


def windy(gamma: Discount = 1.0, max_steps: EpisodeCap = 10_000) -> Task:
    """Cross a grid against an upward wind, at -1 a step (Sutton and Barto, example 6.5)."""
    marks = ["." * 10] * 3 + ["S......G.."] + ["." * 10] * 3
    task = _grid(marks, lambda cell: -1.0, gamma, max_steps, WIND)
    layout = replace(grid_layout(marks, list(MOVES)), column_title="wind", column_labels=[*map(str, WIND)])
    return replace(task, layout=layout)


def _grid(
    marks: list[str], reward: Callable[[Cell], float], gamma: float, max_steps: int, wind: Sequence[int] = ()
) -> Task:
    def outcomes(cell: Cell, action: str) -> list[tuple[float, Cell, float]]:
        following = moved(marks, cell, action, lift=wind[cell[1]] if wind else 0)
        return [(1.0, following, reward(following))]

    return finite_task(
        outcomes,
        states=cells(marks),
        actions=MOVES,
        start=marked(marks, "S") or None,
        terminal=marked(marks, "gG"),
        gamma=gamma,
        max_steps=max_steps,
        layout=grid_layout(marks, list(MOVES)),
    )
