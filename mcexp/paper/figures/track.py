"""A racetrack's values and routes. A state's label is (row, column, speed up, speed right)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from mcexp.paper.figures.style import WARNING
from mcexp.result import Result


def track_values(result: Result, values: NDArray[np.float64], trial: int) -> NDArray[np.float64]:
    """Each cell's mean value over the speeds it was visited at, weighted by visits."""
    assert result.layout is not None
    shape, visits = np.shape(result.layout.panels[0].states), result.visits[trial]
    seen = np.flatnonzero(~np.isnan(values))
    if result.q is not None and visits.ndim == 2:  # an untried action holds only its initial value
        values = np.fmax.reduce(np.where(visits > 0, result.q[trial], np.nan), axis=1)
    cells = np.ravel_multi_index(tuple(_labels(result, seen.tolist())[:, :2].T), shape)
    weights = visits.reshape(len(values), -1).sum(axis=1)[seen]
    totals, counts = (np.bincount(cells, part, np.prod(shape)) for part in (weights * values[seen], weights))
    return (totals / np.where(counts > 0, counts, np.nan)).reshape(shape)


def legs(result: Result) -> tuple[list[NDArray[np.float64]], NDArray[np.float64]]:
    """The stretches that were driven, as (x, y) points, and the last point before each crash."""
    stretches, crashes = [], []
    for path in result.paths:
        labels = _labels(result, path)
        restarts = np.flatnonzero(~labels[1:, 2:].any(axis=1)) + 1  # only a crash brings a car to rest
        *crashed, last = np.split(labels[:, 1::-1].astype(float), restarts)
        crashes += [stretch[-1] for stretch in crashed]
        stretches += [*crashed, np.vstack([last, *_finish(result, path[-1])])]
    return stretches, np.reshape(crashes, (-1, 2))


def draw_routes(axes: Axes, result: Result) -> None:
    stretches, crashes = legs(result)
    for colour, width in (("white", 1.9), ("black", 0.8)):
        axes.add_collection(LineCollection(stretches, colors=colour, linewidths=width), autolim=False)
    stops = np.concatenate([np.empty((0, 2)), *stretches])
    axes.plot(*stops.T, "o", color="black", markeredgecolor="white", markeredgewidth=0.4, markersize=2.8)
    axes.plot(*crashes.T, "X", color=WARNING, markeredgecolor="white", markeredgewidth=0.5, markersize=6)


def _finish(result: Result, state: int) -> list[tuple[float, float]]:
    """Where the greedy move from a route's last state crosses the finish, if it does."""
    assert result.layout is not None
    if result.q is None or not isinstance(push := result.actions[int(np.nanargmax(result.q[0, state]))], tuple):
        return []
    marks, (row, column, up, right) = result.layout.panels[0].marks, _labels(result, [state])[0]
    for share in np.linspace(0, 1, 25):
        x, y = column + share * (right + push[1]), row - share * (up + push[0])
        if 0 <= round(y) < len(marks) and marks[round(y)][round(x) : round(x) + 1] == "G":
            return [(x, y)]
    return []


def _labels(result: Result, states: list[int]) -> NDArray[np.int64]:
    return np.array([result.states[state] for state in states], dtype=int).reshape(-1, 4)
