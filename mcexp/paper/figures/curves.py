"""Learning curves: a panel per problem, a line with its band per arm."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mcexp.arrays import Floats
from mcexp.paper.figures.panels import Picture, limit, line_up, name_axes, panel_figure, sheets
from mcexp.paper.figures.style import BACKGROUND, COLOURS, GUIDE, LANDMARKS, band, look, unflattened
from mcexp.paper.options import UNITS, CurveOptions, ReportOptions
from mcexp.stats import metrics
from mcexp.stats.arms import Arm
from mcexp.stats.intervals import mean_interval
from mcexp.stats.standings import Standing, interval_text, trials_text
from mcexp.stats.study import Study
from mcexp.text import counted

ON_FRESH_SEEDS = " The settings were chosen on other seeds."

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


def curve_pictures(study: Study, name: str, standings: Sequence[Standing], options: ReportOptions) -> Iterator[Picture]:
    """The standings may be of several metrics."""
    looks = looks_for(standings)
    for sheet, shown in sheets(name, standings, options.size):
        own = [_for_curves(options.of(standing.metric)) for standing in shown]
        titles = [standing.problem.name for standing in shown]
        titles = titles if len(set(titles)) > 1 else [titles[0]] + [""] * (len(titles) - 1)
        figure, panes = panel_figure(titles, options.size, legend=_legend(study, shown, looks, own))
        cropped = [_draw(study, *panel, looks) for panel in zip(panes, shown, own, strict=True)]
        line_up(panes)
        means = f"means of {trials_text(shown)}, with pointwise {interval_text(shown, along_curves=True)}"
        drawn = dict.fromkeys(f"single trials, up to {one.lines} of each" if one.lines else means for one in own)
        subjects = "; ".join(dict.fromkeys(standing.about.title for standing in shown))
        remarks = ON_FRESH_SEEDS * shown[0].problem.confirmation + " The first checkpoints are off the scale." * any(
            cropped
        )
        yield Picture(sheet, f"{subjects}: {'; '.join(drawn)}.{remarks}", figure)


def _for_curves(options: CurveOptions) -> CurveOptions:
    return CurveOptions(log_y=options.log_y, lines=options.lines) if options.setting else options


def _legend(
    study: Study, standings: Sequence[Standing], looks: Looks, own: Sequence[CurveOptions]
) -> dict[str, Artist]:
    present = {row.arm.label for standing in standings for row in standing.rows}
    styles = {name: style | {"marker": ""} if all(one.lines for one in own) else style for name, style in looks.items()}
    styles = {name: style for name, style in styles.items() if name in present}
    if others := len(present) - len(styles):
        styles[counted(others, "other")] = BACKGROUND
    for standing, options in zip(standings, own, strict=True):
        marks = list(metrics.landmarks(standing.problem.example, standing.metric))
        marks = marks[:1] if standing.problem.example.varies else marks
        styles |= {study.name_of(mark): LANDMARKS[mark] for mark in marks}
        if options.slope is not None:
            styles[f"slope {options.slope:g}".replace("-", "−")] = GUIDE
    return {name: Line2D([], [], **style) for name, style in styles.items() if name}


def _draw(study: Study, axes: Axes, standing: Standing, options: CurveOptions, looks: Looks) -> bool:
    """Says whether the first checkpoints were left off the scale."""
    example = standing.problem.example
    unit = UNITS.get(options.x or "", example.budget_unit)
    log_x = example.config.get("spacing") == "log" if options.log_x is None else options.log_x
    curves = [_aligned(row.arm, standing.metric, unit, log_x) for row in standing.rows]
    if log_x and any((x > 0).any() for x, _ in curves):
        axes.set_xscale("log", nonpositive="mask")
    if options.log_y and any((trials > 0).any() for _, trials in curves):
        axes.set_yscale("log")

    means = []
    for index, (row, (x, trials)) in enumerate(zip(standing.rows, curves, strict=True)):
        style = looks.get(row.arm.label)
        if options.lines:
            thin: dict[str, Any] = (style or BACKGROUND) | {"marker": "", "linewidth": 0.6}
            axes.plot(x, trials[: options.lines].T, **thin)
            continue
        possible = metrics.narrowed(metrics.bounds(row.arm.example, standing.metric, standing.about), standing.how)
        mean, low, high = mean_interval(trials, standing.how.interval if style else "student", possible)
        means.append(mean)
        x, mean, low, high = (series[np.isfinite(mean)] for series in (x, mean, low, high))
        if style is None:
            axes.plot(x, mean, **BACKGROUND)
            continue
        axes.plot(x, mean, markevery=_marked(x, log_x, turn=(index + 0.5) / len(curves)), **style)
        band(axes, x, low, high, style["color"], alpha=0.18)

    marks = _draw_landmarks(axes, standing, unit, log_x)
    if options.slope is not None:
        _guide(axes, *curves[0], options.slope)
    axes.set_xmargin(0.02)
    closer = None if log_x or options.log_y or options.y_limits or not means else unflattened(means, marks)
    limit(axes, replace(options, y_limits=closer) if closer else options)
    name = study.name_of("steps" if unit == "steps" else "episodes", metrics.AXES[unit])
    name_axes(axes, name, standing.about.axis_title)
    return closer is not None


def _draw_landmarks(axes: Axes, standing: Standing, unit: str, log_x: bool) -> list[float]:
    example = standing.problem.example
    if moving := metrics.moving_landmark(example, standing.metric):
        x, exact = _aligned(standing.rows[0].arm, moving[1], unit, log_x)
        axes.plot(x, exact.mean(axis=0), drawstyle="steps-pre", **LANDMARKS[moving[0]])
        return exact.mean(axis=0).tolist()
    marks = metrics.landmarks(example, standing.metric)
    for name, value in marks.items():
        axes.axhline(value, **LANDMARKS[name])
    return list(marks.values())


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
    x, values = arm.curves[unit], arm.values(metric)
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
