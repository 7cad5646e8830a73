"""Grids with walls. A blocked move stays where it is, and entering a goal pays 1 and ends the episode."""

from collections.abc import Sequence
from pathlib import Path

from mcexp.bounds import Count, Discount, EpisodeCap, Index, Probability
from mcexp.envs.grids import ARROWS, MOVES, Cell, marked, moved
from mcexp.envs.maze_maps import given_maze, read_maze
from mcexp.errors import McexpError
from mcexp.mdp.changing import changing_task
from mcexp.mdp.graph import endless
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task

SMALL = ["S..#.", ".#.#.", ".#...", "...#G"]
DYNA = [".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "........."]
FOUR_ROOMS = """
    #############
    #S....#.....#
    #.....#.....#
    #...........#
    #.....#.....#
    #.....#.....#
    ##.####.....#
    #.....###.###
    #.....#.....#
    #.....#.....#
    #...........#
    #.....#.....#
    #############
""".split()  # noqa: SIM905


def maze(
    map: str | list[str] = SMALL,
    path: Path | None = None,
    slip: Probability = 0.0,
    step_reward: float = 0.0,
    gamma: Discount = 0.95,
    max_steps: EpisodeCap = 10_000,
) -> Task:
    """The user's own. Every step but the one into a goal pays `step_reward`."""
    marks = given_maze(map) if path is None else read_maze(Path(path))
    task = _maze(marks, gamma, max_steps, slip, step_reward)
    model = task.require_model("a maze")
    if (shut_in := endless(model, model.legal) & (model.start > 0)).any():
        start = task.states[int(shut_in.argmax())]
        raise McexpError(f"{path or 'env.map'}: no goal can be reached from the start {start}; open a wall")
    return task


def dyna_maze(gamma: Discount = 0.95, max_steps: EpisodeCap = 10_000) -> Task:
    """Sutton and Barto, example 8.1."""
    return _maze(DYNA, gamma, max_steps)


def blocking_maze(change_at: Count = 1000, gamma: Discount = 0.95, max_steps: EpisodeCap = 10_000) -> Task:
    """The short way closes, and a longer one opens (Sutton and Barto, example 8.2)."""
    marks = ["........G", ".........", ".........", ".#######.", ".........", "...S....."]
    before, after = (_maze(marks, gamma, max_steps, shut=[gap]) for gap in ((3, 0), (3, 8)))
    return changing_task(before, {change_at: after})


def four_rooms(
    goal: tuple[Index, Index] = (7, 9), slippery: bool = True, gamma: Discount = 0.9, max_steps: EpisodeCap = 10_000
) -> Task:
    """Sutton, Precup and Singh (1999)."""
    row, column = goal
    if (row, column) not in marked(FOUR_ROOMS, "."):
        raise McexpError(
            f"env.goal=[{row},{column}] is a wall, the start or off the map; give an open cell, such as [7,9] or [9,9]"
        )
    marks = list(FOUR_ROOMS)
    marks[row] = f"{marks[row][:column]}G{marks[row][column + 1 :]}"
    return _maze(marks, gamma, max_steps, slip=1 / 3 if slippery else 0.0)


def _maze(
    marks: list[str],
    gamma: float,
    max_steps: int,
    slip: float = 0.0,
    step_reward: float = 0.0,
    shut: Sequence[Cell] = (),
) -> Task:
    """With probability `slip`, a move goes one of the three other ways. A `shut` cell can be left but not entered."""
    states, goals = marked(marks, ".SG"), set(marked(marks, "G"))
    enterable = set(states) - set(shut)

    def outcome(cell: Cell, way: str, chance: float) -> tuple[float, Cell, float]:
        following = moved(marks, cell, way)
        return chance, following if following in enterable else cell, 1.0 if following in goals else step_reward

    def outcomes(cell: Cell, action: str) -> list[tuple[float, Cell, float]]:
        return [outcome(cell, way, 1 - slip if way == action else slip / 3) for way in (MOVES if slip else [action])]

    index = {cell: state for state, cell in enumerate(states)}
    grid = [[index.get((row, column), -1) for column in range(len(line))] for row, line in enumerate(marks)]
    return finite_task(
        outcomes,
        states=states,
        actions=MOVES,
        start=marked(marks, "S"),
        terminal=goals,
        gamma=gamma,
        max_steps=max_steps,
        layout=Layout([Panel(grid, marks=list(marks))], [ARROWS[action] for action in MOVES]),
    )
