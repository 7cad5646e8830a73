"""Results, a row per arm: every trial as a dot, and the aggregate over environments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mcexp.paper.figures.panels import Picture, dealt, inches_of, most_across, name_axes, panel_figure, sheets, wrapped
from mcexp.paper.figures.style import COLOURS, LANDMARKS
from mcexp.paper.options import Size
from mcexp.stats.aggregates import Aggregate
from mcexp.stats.intervals import Interval
from mcexp.stats.standings import Row, Standing, interval_text, trials_text
from mcexp.stats.study import Study

ROW = 0.32  # inches
MOST_ROWS = 25  # in one figure
MOST_DOTS = 2000  # above this, a row's dots are stored as an image
GOLDEN = 0.618034  # its multiples spread the dots evenly, without chance

DOTS: dict[str, Any] = {
    "color": COLOURS[0],
    "marker": "o",
    "linestyle": "",
    "markersize": 2.4,
    "alpha": 0.5,
    "markeredgewidth": 0,
}
MEAN: dict[str, Any] = {
    "color": "black",
    "marker": "D",
    "markersize": 2.8,
    "markerfacecolor": "white",
    "markeredgewidth": 0.8,
}
TOLERANCE: dict[str, Any] = {"color": "#e2e2e2", "linewidth": 9, "solid_capstyle": "butt", "zorder": 1}


def spread_pictures(study: Study, standings: Sequence[Standing], size: Size) -> Iterator[Picture]:
    metric = standings[0].metric
    parts = [(standing, rows) for standing in standings for rows in dealt(standing.rows, MOST_ROWS)]
    fitting = max(1, MOST_ROWS // max(len(rows) for _, rows in parts)) * most_across(size)
    for name, shown in sheets(f"spread_{metric}", parts, size, fitting):
        styles = {"one trial": DOTS, "mean, 95% interval": MEAN}
        if any(np.isfinite(row.tolerance[0]) for _, rows in shown for row in rows):
            styles["tolerance interval"] = TOLERANCE | {"linewidth": 6}
        for standing, _ in shown:
            styles |= {study.name_of(mark): LANDMARKS[mark] for mark in standing.landmarks}
        legend: dict[str, Artist] = {text: Line2D([], [], **style) for text, style in styles.items()}
        titles = [standing.problem.label for standing, _ in shown]
        heights = [ROW * len(rows) for _, rows in shown]
        figure, panes = panel_figure(
            titles, _as_tall_as_needed(size), legend=legend, heights=heights, left=0.16, right=0.16
        )
        for axes, (standing, rows) in zip(panes, shown, strict=True):
            _draw(axes, standing, rows)
        found = [standing for standing, _ in shown]
        caption = f"{found[0].subject}, for {trials_text(found)}. The mean has a {interval_text(found)}."
        caption += " The tolerance interval holds 90% of all trials, with 95% confidence." * (
            "tolerance interval" in styles
        )
        yield Picture(name, caption, figure)


def _as_tall_as_needed(size: Size) -> Size:
    """Rows cannot be squeezed, so a report's height is not for these figures."""
    return size if size.is_one_figure else replace(size, height=None)


def _draw(axes: Axes, standing: Standing, rows: Sequence[Row]) -> None:
    for place, row in enumerate(rows):
        scatter = 0.36 * (np.arange(len(row.values)) * GOLDEN + 0.5) % 0.36 - 0.18
        axes.plot(row.tolerance, [place] * 2, **TOLERANCE)
        axes.plot(row.values, place + scatter, rasterized=len(row.values) > MOST_DOTS, **DOTS)
        _mean(axes, place, row.interval)
    for name, value in standing.landmarks.items():
        axes.axvline(value, **LANDMARKS[name])
    every = np.concatenate([row.values[np.isfinite(row.values)] for row in standing.rows])
    if len(every):  # the parts of a long problem share one scale
        axes.update_datalim([(every.min(), 0), (every.max(), 0)])
    _name_rows(axes, [row.arm.label for row in rows], standing.axis_title)


def aggregate_picture(aggregate: Aggregate, name: str, size: Size) -> Picture:
    scores = sorted(aggregate.scores.items(), key=lambda item: -float(item[1].mean))[:MOST_ROWS]
    styles = {"interquartile mean, 95% interval": MEAN, "optimum": LANDMARKS["optimum"]}
    legend: dict[str, Artist] = {text: Line2D([], [], **style) for text, style in styles.items()}
    title = ", ".join(filter(None, [f"Across {len(aggregate.problems)} environments", aggregate.label]))
    figure, (axes,) = panel_figure(
        [title], _as_tall_as_needed(size), legend=legend, heights=[ROW * len(scores)], left=0.16, right=0.16
    )
    for place, (_, interval) in enumerate(scores):
        _mean(axes, place, interval)
    axes.axvline(1, **LANDMARKS["optimum"])
    _name_rows(axes, [label for label, _ in scores], "Score (uniform policy 0, optimum 1)")
    cut = f" The best {MOST_ROWS} are shown." if len(aggregate.scores) > MOST_ROWS else ""
    return Picture(name, aggregate.caption + cut, figure)


def _mean(axes: Axes, place: int, interval: Interval) -> None:
    axes.plot([interval.low, interval.mean, interval.high], [place] * 3, markevery=[1], **MEAN)


def _name_rows(axes: Axes, names: Sequence[str], title: str) -> None:
    """Each name stands above its row, where it takes no width from the data."""
    inches = inches_of(axes)[0]
    backing = {"facecolor": "white", "linewidth": 0, "pad": 0.3}
    axes.hlines(range(len(names)), 0, 1, "#d5d5d5", lw=0.4, zorder=0, transform=axes.get_yaxis_transform())
    for place, name in enumerate(names):
        text = wrapped(name, inches, most_lines=1)
        axes.text(0, place - 0.3, text, transform=axes.get_yaxis_transform(), size=7, bbox=backing)
    name_axes(axes, title, "")
    axes.set_ylim(len(names) - 0.65, -0.65)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
