"""One trial's values and policy: as maps where the task has a grid, else as graphs over its states."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from mcexp.paper.figures.style import COLOURS, INK, PALETTE, WARNING, PaperFigure, placed, plain_ticks
from mcexp.paper.figures.value_map import value_map
from mcexp.result import Result
from mcexp.stats.learned import (
    VALUES,
    Greedy,
    greedy,
    on_its_own_task,
    own_policy,
    shown_by_state,
    state_values,
    visited,
)
from mcexp.text import shortened

MOST_POINTS = 1500
MOST_NAMES = 12
LONGEST_NAME = 9  # letters that fit under each of five ticks


def value_picture(result: Result, width: float = 6.0, trial: int = 0, beside: Sequence[Result] = ()) -> Figure:
    """The picture is at most `width` inches wide. `beside` are the results that it will be compared with."""
    result = on_its_own_task(result, trial)
    values, policy = state_values(result, trial), own_policy(result, trial)
    if result.q is not None and (values is None or (~result.terminal).sum() == 1):
        return _action_values(result, trial)
    if result.layout is not None and result.layout.kind != "line":
        return value_map(result, width, trial, beside)
    if values is None and policy is not None:
        return _chances(result, trial, policy)
    return _state_values(result, trial, *shown_by_state(result, trial))


def _chances(result: Result, trial: int, policy: NDArray[np.float64]) -> Figure:
    states, title = _thinned(
        np.flatnonzero(~result.terminal), (result.layout and result.layout.column_title) or "State"
    )
    figure = PaperFigure(figsize=(3.4, 2.3))
    axes = placed(figure, 0.6, 0.42, 2.2, 1.55)
    image = axes.imshow(
        policy[states].T, cmap=PALETTE, vmin=0, vmax=1, aspect="auto", origin="lower", interpolation="none"
    )
    figure.colorbar(image, cax=placed(figure, 2.9, 0.42, 0.09, 1.55))
    axes.set_title(f"Chances of trial {trial}'s policy" + " at the first step" * (np.ndim(result.policy) == 4), size=7)  # type: ignore[arg-type]
    axes.grid(False)
    _name_actions(axes, result)
    _name_points(axes, [result.states[state] for state in states], title)
    return figure


def _state_values(result: Result, trial: int, values: NDArray[np.float64], what: str) -> Figure:
    exact, policy, layout = result.reference.v if what == VALUES else None, greedy(result, trial), result.layout
    if what == VALUES and exact is None and len(values) == 1 and result.reference.start_value is not None:
        exact = np.array([result.reference.start_value])
    states = np.array(layout.panels[0].states[0]) if layout else np.arange(len(values))
    states = states[(states >= 0) & ~result.terminal[states]]
    title = (layout.column_title if layout else "") or "State"
    ranked = layout is None and exact is not None and len(states) > MOST_NAMES
    if ranked and exact is not None:
        states, title = states[np.argsort(exact[states], kind="stable")], "States, in order of true value"
    labels: Sequence[object] = result.states
    if len(states) > MOST_NAMES and not ranked and len(str(labels[states[-1]])) > LONGEST_NAME:
        labels, title = range(len(labels)), "State's index"
    states, title = _thinned(states, title)

    figure = PaperFigure(figsize=(3.4, 3.3 if policy else 2.3))
    axes = lowest = placed(figure, 0.6, 1.42 if policy else 0.42, 2.7, 1.55)
    estimates = np.where(visited(result, trial), values, np.nan)
    _against_truth(axes, estimates[states], None if exact is None else exact[states], trial)
    if what != VALUES:
        axes.set(title=f"Trial {trial}", ylabel=what)
    if policy:
        axes.set_xticks([])
        lowest = placed(figure, 0.6, 0.42, 2.7, 0.85)
        _actions(lowest, result, policy, states)
    _name_points(lowest, None if ranked else [labels[state] for state in states], title)
    return figure


def _action_values(result: Result, trial: int) -> Figure:
    assert result.q is not None
    q, exact = result.q[trial], result.reference.q
    pairs = np.argwhere(~np.isnan(q) & ~result.terminal[:, None])
    one_state = (~result.terminal).sum() == 1
    title = "Action" if one_state else "State and action"
    ranked = exact is not None and len(pairs) > MOST_NAMES
    if ranked and exact is not None:
        pairs = pairs[np.argsort(exact[tuple(pairs.T)], kind="stable")]
        title = "States and actions, in order of true value"
    pairs, title = _thinned(pairs, title)

    figure = PaperFigure(figsize=(3.4, 2.3))
    axes = placed(figure, 0.6, 0.42, 2.7, 1.55)
    at = tuple(pairs.T)
    estimates = np.where(result.visits[trial][at] > 0, q[at], np.nan)
    _against_truth(axes, estimates, None if exact is None else exact[at], trial)
    names = [result.actions[a] if one_state else f"{result.states[s]}, {result.actions[a]}" for s, a in pairs]
    _name_points(axes, None if ranked else names, title)
    return figure


def _thinned(entries: NDArray[np.int64], title: str) -> tuple[NDArray[np.int64], str]:
    stride = -(-len(entries) // MOST_POINTS)
    return (entries, title) if stride <= 1 else (entries[::stride], f"{title} (one in {stride})")


def _against_truth(axes: Axes, values: NDArray[np.float64], exact: NDArray[np.float64] | None, trial: int) -> None:
    few = len(values) <= MOST_NAMES
    axes.plot(values, "o", color=COLOURS[0], markersize=_dot_size(len(values)), markeredgewidth=0)
    key = f"Dots: trial {trial}'s estimates"
    if exact is not None:
        axes.plot(exact, "_" if few else "-", color=INK, linewidth=0.7, markersize=12, markeredgewidth=0.8)
        key += ". Black: the true values"
    axes.set(title=key, ylabel="Value", xlim=(-0.5 - len(values) / 50, len(values) * 1.02 - 0.5))
    plain_ticks(axes.yaxis)


def _actions(axes: Axes, result: Result, policy: Greedy, states: NDArray[np.int64]) -> None:
    x = np.flatnonzero(policy.visited[states])
    wrong = policy.departs[states[x]]
    shown = policy.chosen[states[x]]
    if policy.optimal is not None:
        shown = shown & ~(wrong[:, None] & policy.optimal[states[x]])
    action, size = shown.argmax(axis=1), _dot_size(len(states))
    axes.plot(x[~wrong], action[~wrong], "o", color=COLOURS[0], markersize=size, markeredgewidth=0)
    axes.plot(x[wrong], action[wrong], "x", color=WARNING, markersize=size, markeredgewidth=0.6)
    axes.set_xlim(-0.5 - len(states) / 50, len(states) * 1.02 - 0.5)
    axes.set_ylim(-0.5, len(result.actions) - 0.5)
    _name_actions(axes, result)
    axes.set_title(
        policy.title.replace("policy", "action") + (" (× is worse than the optimum)" if wrong.any() else ""),
        size=7,
        pad=1,
    )


def _name_actions(axes: Axes, result: Result) -> None:
    ticks = np.unique(np.linspace(0, len(result.actions) - 1, min(len(result.actions), 6)).round()).astype(int)
    axes.set_yticks(ticks, [shortened(result.actions[tick], 8) for tick in ticks], fontsize=6)


def _dot_size(points: int) -> float:
    return float(np.clip(25 / np.sqrt(max(points, 1)), 1.2, 4.5))


def _name_points(axes: Axes, names: list | None, title: str) -> None:
    axes.set_xlabel(title)
    if not names:
        axes.set_xticks([])
        return
    ticks = np.arange(len(names))
    if len(names) > MOST_NAMES:
        ticks = np.intersect1d(ticks, MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, len(names) - 1)).astype(int)
    axes.set_xticks(ticks, [shortened(names[tick], max(3, 46 // len(ticks))) for tick in ticks])
