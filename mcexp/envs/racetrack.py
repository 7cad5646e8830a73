"""The racetrack (Sutton and Barto, exercise 5.12). A state is (row, column, speed up, speed right)."""

from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mcexp.bounds import Discount, EpisodeCap, Probability
from mcexp.envs.tracks import TRACKS, read_track
from mcexp.errors import McexpError
from mcexp.mdp.builder import build_model, check_size
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.task import Task

Codes = NDArray[np.intp]  # positions in the array [row, column, speed up, speed right], flattened
SPEEDS = 5
ACTIONS = list(product((-1, 0, 1), repeat=2))  # added to (speed up, speed right)
SYMBOLS = list("↙↓↘←·→↖↑↗")
COAST = ACTIONS.index((0, 0))
FINISH, CRASH, ILLEGAL = -1, -2, -3


def racetrack(
    track: Literal["bend", "chicane"] = "bend",
    path: Path | None = None,
    noise: Probability = 0.1,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 10_000,
) -> Task:
    """With probability `noise`, the speeds stay as they are whatever the action."""
    marks = TRACKS[track] if path is None else read_track(Path(path))
    grid = np.array([list(row) for row in marks])
    after = _after_actions(grid)
    starts = np.flatnonzero(grid == "S") * SPEEDS**2
    codes = _reached(after, starts)
    after = after[codes]
    if not (after == FINISH).any():
        raise McexpError(f"{path}: the car drives only up and right, and cannot reach the finish; turn the track")

    state, action = np.nonzero(after != ILLEGAL)
    intended, coasting = after[state, action], after[state, COAST]
    differ = intended != coasting
    state, action = np.append(state, state[differ]), np.append(action, action[differ])
    probability = np.append(np.where(differ, 1 - noise, 1.0), np.full(differ.sum(), noise))
    landing = np.append(intended, coasting[differ])

    # A crash is one outcome for each cell of the start line.
    crashes = landing == CRASH
    copies = np.where(crashes, len(starts), 1)
    check_size(len(codes), len(ACTIONS), copies.sum())
    landing = np.repeat(landing, copies)
    landing[landing == CRASH] = np.tile(starts, crashes.sum())

    places = np.column_stack(np.unravel_index(codes, (*grid.shape, SPEEDS, SPEEDS)))
    states = list(map(tuple, places.tolist()))
    model = build_model(
        states,
        ACTIONS,
        state=np.repeat(state, copies),
        action=np.repeat(action, copies),
        probability=np.repeat(probability / copies, copies),
        successor=np.where(landing == FINISH, len(codes), np.searchsorted(codes, landing)),
        reward=-1.0,
        start=np.isin(codes, starts) / len(starts),
    )
    slowest = np.full(grid.size, -1)
    visited, first = np.unique(codes // SPEEDS**2, return_index=True)
    slowest[visited] = first
    layout = Layout([Panel(slowest.reshape(grid.shape).tolist(), marks=list(marks))], SYMBOLS, "track")
    return Task(model, states, ACTIONS, gamma, max_steps, layout)


@cache
def _crossed(up: int, right: int) -> list[tuple[int, int]]:
    """The cells, as (up, right), whose inside a straight move between cells' centres passes through."""
    borders = {Fraction(2 * n + 1, 2 * speed) for speed in (up, right) for n in range(speed)}
    moments = [(early + late) / 2 for early, late in pairwise(sorted({Fraction(0), Fraction(1), *borders}))]
    return [(round(moment * up), round(moment * right)) for moment in moments[1:]]


def _after_moves(grid: NDArray[np.str_]) -> Codes:
    """[row, column, up, right]: the state after a move at that speed, or whichever it meets first."""
    height, width = grid.shape
    walled = np.pad(grid, SPEEDS, constant_values="#")
    rows, columns = np.indices(grid.shape)
    after = np.empty((height, width, SPEEDS, SPEEDS), dtype=np.intp)
    for up, right in product(range(SPEEDS), repeat=2):
        landing = ((rows - up) * width + columns + right) * SPEEDS**2 + up * SPEEDS + right
        for rise, run in reversed(_crossed(up, right)):
            cell = walled[SPEEDS + rows - rise, SPEEDS + columns + run]
            landing[cell == "G"], landing[cell == "#"] = FINISH, CRASH
        after[:, :, up, right] = landing
    after[grid != "S", 0, 0] = ILLEGAL
    return after


def _after_actions(grid: NDArray[np.str_]) -> Codes:
    """[state, action]: where the car ends up if the action takes effect."""
    moves = np.pad(_after_moves(grid), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=ILLEGAL)
    shifted = [moves[:, :, 1 + up : 1 + up + SPEEDS, 1 + right : 1 + right + SPEEDS] for up, right in ACTIONS]
    return np.stack(shifted, axis=-1).reshape(-1, len(ACTIONS))


def _reached(after: Codes, starts: Codes) -> Codes:
    seen = np.zeros(len(after), dtype=bool)
    frontier = starts
    while len(frontier):
        seen[frontier] = True
        frontier = np.unique(after[frontier])
        frontier = frontier[frontier >= 0]
        frontier = frontier[~seen[frontier]]
    return np.flatnonzero(seen)
