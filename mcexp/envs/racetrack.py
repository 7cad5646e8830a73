"""The racetrack (Sutton and Barto, exercise 5.12). A state is (row, column, speed up, speed right)."""

from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from mcexp.bounds import Between, Discount, EpisodeCap, Probability
from mcexp.envs.tracks import TRACKS, read_track
from mcexp.errors import McexpError
from mcexp.mdp.builder import build_model, check_size
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.task import Task

Codes = NDArray[np.intp]  # positions in the array [row, column, speed up, speed right], flattened
Speed = Annotated[int, Between(-9, 9)]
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
    min_speed: Speed = 0,
    max_speed: Speed = 4,
) -> Task:
    """With probability `noise`, the speeds stay as they are whatever the action. Below 0 is down or left."""
    if not min_speed <= 0 < max_speed:
        raise McexpError("the car starts at rest; give env.min_speed at most 0, and env.max_speed at least 1")
    speeds = range(min_speed, max_speed + 1)
    n = len(speeds)
    marks = TRACKS[track] if path is None else read_track(Path(path))
    grid = np.array([list(row) for row in marks])
    check_size(grid.size * n * n // 4, len(ACTIONS))  # before the room for every speed in every cell is made
    after = _after_actions(grid, speeds)
    starts = np.flatnonzero(grid == "S") * n * n + speeds.index(0) * (n + 1)
    codes = _reached(after, starts)
    after = after[codes]
    if not (after == FINISH).any():
        why = "it drives only up and right; set env.min_speed=-4" if min_speed == 0 else "open a way to it"
        raise McexpError(f"{path}: the car cannot reach the finish; {why}")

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

    places = np.column_stack(np.unravel_index(codes, (*grid.shape, n, n)))
    places[:, 2:] += min_speed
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
    by_speed = np.lexsort(abs(places[:, :1:-1]).T)
    visited, first = np.unique(codes[by_speed] // (n * n), return_index=True)
    slowest[visited] = by_speed[first]
    layout = Layout([Panel(slowest.reshape(grid.shape).tolist(), marks=list(marks))], SYMBOLS, "track")
    return Task(model, states, ACTIONS, gamma, max_steps, layout)


@cache
def _crossed(up: int, right: int) -> list[tuple[int, int]]:
    """The cells, as (up, right), whose inside a straight move between cells' centres passes through."""
    borders = {Fraction(2 * n + 1, 2 * speed) for speed in (abs(up), abs(right)) for n in range(speed)}
    moments = [(early + late) / 2 for early, late in pairwise(sorted({Fraction(0), Fraction(1), *borders}))]
    return [(round(moment * up), round(moment * right)) for moment in moments[1:]]


def _after_moves(grid: NDArray[np.str_], speeds: range) -> Codes:
    """[row, column, up, right]: the state after a move at that speed, or whichever it meets first."""
    (height, width), n, rest = grid.shape, len(speeds), speeds.index(0)
    walled = np.pad(grid, n, constant_values="#")
    rows, columns = np.indices(grid.shape)
    after = np.empty((height, width, n, n), dtype=np.intp)
    for up, right in product(speeds, repeat=2):
        landing = (((rows - up) * width + columns + right) * n + rest + up) * n + rest + right
        for rise, run in reversed(_crossed(up, right)):
            cell = walled[n + rows - rise, n + columns + run]
            landing[cell == "G"], landing[cell == "#"] = FINISH, CRASH
        after[:, :, rest + up, rest + right] = landing
    after[grid != "S", rest, rest] = ILLEGAL
    return after


def _after_actions(grid: NDArray[np.str_], speeds: range) -> Codes:
    """[state, action]: where the car ends up if the action takes effect."""
    moves, n = (
        np.pad(_after_moves(grid, speeds), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=ILLEGAL),
        len(speeds),
    )
    shifted = [moves[:, :, 1 + up : 1 + up + n, 1 + right : 1 + right + n] for up, right in ACTIONS]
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
