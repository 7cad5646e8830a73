"""Learning curves: a panel per problem, a line with its band per arm."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mcexp.arrays import Floats
from mcexp.paper.figures.panels import Picture, Width, name_axes, panel_figure, sheets
from mcexp.paper.figures.style import BACKGROUND, COLOURS, GUIDE, LANDMARKS, band, look
from mcexp.paper.options import CurveOptions
from mcexp.stats import metrics
from mcexp.stats.intervals import curve_interval, mean_interval
from mcexp.stats.standings import Standing, trials_text
from mcexp.stats.study import Arm

Looks = dict[str, dict[str, Any]]


def looks_for(standings: Sequence[Standing]) -> Looks:
    """A style for each label. If they are too many to tell apart: for the baseline and the best ranked."""
    places = defaultdict(list)
    for standing in standings:
        for place, row in enumerate(standing.ranked):
            places[row.arm.label].append(-1 if row is standing.baseline else place / len(standing.rows))
    chosen = sorted(places, key=lambda name: float(np.mean(places[name])))[: len(COLOURS)]
    names = dict.fromkeys(row.arm.label for standing in standings for row in standing.rows)
    return {name: look(index) for index, name in enumerate(name for name in names if name in chosen)}


def curve_pictures(standings: Sequence[Standing], options: CurveOptions, width: Width) -> Iterator[Picture]:
    metric, looks = standings[0].metric, looks_for(standings)
    for name, shown in sheets(f"curves_{metric}", standings, width):
        legend = _legend(shown, looks, options)
        figure, panes = panel_figure([standing.problem.label for standing in shown], width, legend=legend)
        for axes, standing in zip(panes, shown, strict=True):
            _draw(axes, standing, looks, options)
        drawn = (
            f"single trials, up to {options.lines} of each"
            if options.lines
            else f"means of {trials_text(shown)}, with bands that are 95% confidence intervals at each point"
        )
        yield Picture(name, f"{standings[0].about.title}: {drawn}.", figure)


def _legend(standings: Sequence[Standing], looks: Looks, options: CurveOptions) -> dict[str, Artist]:
    present = {row.arm.label for standing in standings for row in standing.rows}
    styles = {name: style | {"marker": ""} if options.lines else style for name, style in looks.items()}
    styles = {name: style for name, style in styles.items() if name in present}
    if others := len(present) - len(styles):
        styles[f"{others} others"] = BACKGROUND
    for standing in standings:
        styles |= {name: LANDMARKS[name] for name in metrics.landmarks(standing.problem.example, standing.metric)}
    if options.slope is not None:
        styles[f"slope {options.slope:g}".replace("-", "−")] = GUIDE
    return {name: Line2D([], [], **style) for name, style in styles.items()}


def _draw(axes: Axes, standing: Standing, looks: Looks, options: CurveOptions) -> None:
    example = standing.problem.example
    unit = {"episodes": "episode", "steps": "steps", None: example.budget_unit}[options.x]
    log_x = example.config.get("spacing") == "log" if options.log_x is None else options.log_x
    curves = [_aligned(row.arm, standing.metric, unit, log_x) for row in standing.rows]
    if log_x and any((x > 0).any() for x, _ in curves):
        axes.set_xscale("log", nonpositive="mask")
    if options.log_y and any((trials > 0).any() for _, trials in curves):
        axes.set_yscale("log")

    for index, (row, (x, trials)) in enumerate(zip(standing.rows, curves, strict=True)):
        style = looks.get(row.arm.label)
        if options.lines:
            thin: dict[str, Any] = (style or BACKGROUND) | {"marker": "", "linewidth": 0.6}
            axes.plot(x, trials[: options.lines].T, **thin)
            continue
        mean, low, high = metrics.possible(curve_interval(trials, x), example, standing.metric)
        measured = np.flatnonzero(np.isfinite(mean))
        x, mean, low, high = x[measured], mean[measured], low[measured], high[measured]
        if style is None:
            axes.plot(x, mean, **BACKGROUND)
            continue
        axes.plot(x, mean, markevery=_marked(x, log_x, turn=(index + 0.5) / len(curves)), **style)
        band(axes, x, low, high, style["color"], alpha=0.18)

    if moving := metrics.moving_landmark(example, standing.metric):
        x, exact = _aligned(standing.rows[0].arm, moving[1], unit, log_x)
        axes.plot(x, exact.mean(axis=0), drawstyle="steps-pre", **LANDMARKS[moving[0]])
    for name, value in {} if moving else metrics.landmarks(example, standing.metric).items():
        axes.axhline(value, **LANDMARKS[name])
    if options.slope is not None:
        _guide(axes, *curves[0], options.slope)
    if options.y_limits:
        bottom, top = options.y_limits
        axes.set_ylim(bottom if bottom > 0 or axes.get_yscale() == "linear" else None, top)
    axes.set_xmargin(0.02)
    name_axes(axes, metrics.AXES[unit], standing.about.axis_title)


def _marked(x: Floats, log: bool, turn: float) -> list[int]:
    """Five points, evenly spread along the axis. Curves take turns, so that equal ones all show."""
    if not len(x):
        return []
    along = np.log(np.maximum(x, 1)) if log else x
    places = along[0] + np.ptp(along) * (np.arange(5) + turn) / 5
    return np.unique(np.searchsorted(along, places).clip(max=len(x) - 1)).tolist()


def _guide(axes: Axes, x: Floats, trials: Floats, slope: float) -> None:
    """A power of x that runs a little above the first curve."""
    mean = mean_interval(trials).mean
    usable = (x > 0) & (mean > 0)
    if usable.any():
        power = x[usable] ** slope
        axes.plot(x[usable], 2 * np.median(mean[usable] / power) * power, **GUIDE)


def _aligned(arm: Arm, metric: str, unit: str, log: bool) -> tuple[Floats, Floats]:
    """x[point] and values[trial, point]. Trials that differ in x are interpolated where all have been."""
    x, values = arm.curves[unit], arm.curves[metric]
    if (x == x[0]).all():
        return x[0], values
    first, last = max(x[:, 0].max(), 1), x[:, -1].min()
    if first >= last:
        return x.mean(axis=0), values
    grid = (np.geomspace if log else np.linspace)(first, last, x.shape[1])
    aligned = np.full_like(values, np.nan)
    for trial, known in enumerate(~np.isnan(values)):
        if known.any():
            aligned[trial] = np.interp(grid, x[trial, known], values[trial, known], left=np.nan, right=np.nan)
    return grid, aligned
