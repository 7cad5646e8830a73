"""What the environments on a grid share."""

from collections.abc import Hashable, Sequence

from mcexp.mdp.layout import Layout, Panel

Cell = tuple[int, int]  # (row, column), from the top left
MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
ARROWS = {"up": "↑", "right": "→", "down": "↓", "left": "←"}


def cells(marks: Sequence[str]) -> list[Cell]:
    return [(row, column) for row, line in enumerate(marks) for column in range(len(line))]


def marked(marks: Sequence[str], letters: str) -> list[Cell]:
    return [(row, column) for row, column in cells(marks) if marks[row][column] in letters]


def moved(marks: Sequence[str], cell: Cell, action: str, lift: int = 0) -> Cell:
    """One step, and `lift` more upwards, stopping at the edges."""
    down, right = MOVES[action]
    row, column = cell[0] + down - lift, cell[1] + right
    return min(max(row, 0), len(marks) - 1), min(max(column, 0), len(marks[0]) - 1)


def line_layout(states: Sequence[Hashable], symbols: list[str]) -> Layout:
    """The layout of states that stand in one row."""
    row = Panel([list(range(len(states)))])
    return Layout([row], symbols, "line", column_title="state", column_labels=[*map(str, states)])


def grid_layout(marks: Sequence[str], actions: Sequence[str]) -> Layout:
    """The layout of states that are numbered row by row."""
    width = len(marks[0])
    states = [list(range(row * width, (row + 1) * width)) for row in range(len(marks))]
    return Layout([Panel(states, marks=list(marks))], [ARROWS[action] for action in actions])
