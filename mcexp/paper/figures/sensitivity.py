"""Final results against the numbers that were swept: curves for one number, heat maps for two."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mcexp.paper.figures.panels import Picture, Width, name_axes, panel_figure, sheets
from mcexp.paper.figures.style import COLOURS, LANDMARKS, PALETTE, ink_on, look, tick_text
from mcexp.stats import metrics
from mcexp.stats.declared import declared
from mcexp.stats.labels import is_number, label
from mcexp.stats.standings import Row, Standing, trials_text
from mcexp.stats.study import Study
from mcexp.text import rounded

Series = dict[str, list[Row]]  # by label, in order of the swept number

MOST_TICKS = 7
MOST_NUMBERED_COLUMNS = 7


def sensitivity_pictures(
    study: Study, standings: Sequence[Standing], width: Width, log_y: bool = False
) -> Iterator[Picture]:
    metric, rows = standings[0].metric, [row for standing in standings for row in standing.rows]
    swept = [
        key
        for key in study.arm_keys + study.problem_keys
        if key != "checkpoints" and len({row.arm.settings[key] for row in rows if _has(row, [key])}) > 1
    ]
    about = f"{standings[0].about.title} at the end of the budget: means of {trials_text(standings)}"
    for key in swept:
        panels = _curve_panels(study, standings, key)
        names = dict.fromkeys(name for _, series in panels for name in series)
        for name, shown in sheets(f"sensitivity_{metric}_{key}", panels, width):
            caption = f"{about} with 95% confidence intervals, against {key}."
            yield Picture(name, caption, _curves(shown, list(names), key, metric, width, log_y))
    for across, up in combinations([key for key in swept if key in study.arm_keys], 2):
        grids = _grids(study, standings, across, up)
        for name, part in sheets(f"heat_{metric}_{across}_{up}", grids, width):
            figure, panes = panel_figure([title for title, _ in part], width, legend={}, right=0.62)
            for axes, (_, cells) in zip(panes, part, strict=True):
                _heat_map(axes, cells, across, up, metric)
            yield Picture(
                name,
                f"{about}, against {across} and {up}. Lighter is better."
                if standings[0].about.direction
                else f"{about}.",
                figure,
            )


def _has(row: Row, keys: Sequence[str]) -> bool:
    return all(is_number(row.arm.settings.get(key)) for key in keys)


def _slices(study: Study, standings: Sequence[Standing], keys: list[str]) -> dict[tuple[str, str], list[Row]]:
    """The rows that differ only in `keys`, by the labels of their problem and arm without those."""
    slices: dict[tuple[str, str], list[Row]] = defaultdict(list)
    problem_keys, arm_keys = ([key for key in told if key not in keys] for told in (study.problem_keys, study.arm_keys))
    for standing in standings:
        for row in standing.rows:
            if _has(row, keys):
                own = label(row.arm.settings, arm_keys) or label(row.arm.settings, ["algorithm"])
                name = own if set(keys) & set(study.arm_keys) else row.arm.label
                slices[label(standing.problem.settings, problem_keys), name].append(row)
    return slices


def _curve_panels(study: Study, standings: Sequence[Standing], key: str) -> list[tuple[str, Series]]:
    panels: dict[str, Series] = defaultdict(dict)
    for (title, name), rows in _slices(study, standings, [key]).items():
        if len(rows) > 1:
            panels[title][name] = sorted(rows, key=lambda row: row.arm.settings[key])
    for standing in standings:
        series = panels.get(standing.problem.label)
        rivals = {row.arm.label: [row] for row in standing.rows if key not in row.arm.settings}
        if series and key in study.arm_keys and len(series) + len(rivals) <= len(COLOURS):
            series |= rivals
    # More lines than can be told apart come from a second swept number, which a heat map shows.
    return [(title, series) for title, series in panels.items() if len(series) <= len(COLOURS)]


def _curves(
    panels: Sequence[tuple[str, Series]], names: list[str], key: str, metric: str, width: Width, log_y: bool
) -> Figure:
    styles: dict[str, dict[str, Any]] = {}
    for name, rows in (line for _, series in panels for line in series.items()):
        styles[name] = look(names.index(name)) | ({} if len(rows) > 1 else {"marker": ""})
    examples = [row.arm.example for _, series in panels for rows in series.values() for row in rows]
    styles |= {mark: LANDMARKS[mark] for example in examples for mark in metrics.landmarks(example, metric)}
    legend: dict[str, Artist] = {name: Line2D([], [], **style) for name, style in styles.items()}
    figure, panes = panel_figure([title for title, _ in panels], width, legend=legend)
    for axes, (_, series) in zip(panes, panels, strict=True):
        swept = {row.arm.settings[key]: row for rows in series.values() if len(rows) > 1 for row in rows}
        values = np.array(sorted(swept))
        for name, rows in series.items():
            _line(axes, rows, key, styles[name])
        exact = [metrics.landmarks(swept[value].arm.example, metric) for value in sorted(swept)]
        for mark in dict.fromkeys(mark for marks in exact for mark in marks):
            axes.plot(values, [marks.get(mark, np.nan) for marks in exact], **LANDMARKS[mark])
        if _evener_in_logs(values):
            axes.set_xscale("log")
        if log_y and any(row.interval.mean > 0 for row in swept.values()):
            axes.set_yscale("log")
        name_axes(axes, key, declared(examples[-1].config, metric).axis_title)
        if len(values) <= MOST_TICKS:
            axes.set_xticks(_apart(values, np.log(values) if axes.get_xscale() == "log" else values))
    return figure


def _line(axes: Axes, rows: list[Row], key: str, style: dict[str, Any]) -> None:
    """Means with error bars, or a level line with a band for a row to which `key` does not apply."""
    mean, low, high = np.array([row.interval for row in rows]).T
    if len(rows) > 1:
        x = [row.arm.settings[key] for row in rows]
        axes.plot(x, mean, **style)
        axes.vlines(x, low, high, color=style["color"], linewidth=0.8)
    elif np.isfinite(mean[0]):
        axes.axhline(mean[0], **style)
        axes.axhspan(low[0], high[0], color=style["color"], alpha=0.18, linewidth=0)


def _evener_in_logs(values: np.ndarray) -> bool:
    if values[0] <= 0 or len(values) < 3:
        return False
    linear, logarithmic = (np.diff(scale).min() / np.ptp(scale) for scale in (values, np.log(values)))
    return bool(logarithmic > 1.2 * linear)


def _apart(values: np.ndarray, places: np.ndarray) -> list[float]:
    """The values whose tick labels have room."""
    kept = [0]
    for index in range(1, len(values)):
        if places[index] - places[kept[-1]] > 0.13 * np.ptp(places):
            kept.append(index)
    return values[kept].tolist()


def _grids(study: Study, standings: Sequence[Standing], across: str, up: str) -> list[tuple[str, list[Row]]]:
    slices = _slices(study, standings, [across, up])
    several = len({name for _, name in slices}) > 1
    return [
        (f"{title}: {name}" if several else title, rows)
        for (title, name), rows in slices.items()
        if _fills_a_grid([(row.arm.settings[across], row.arm.settings[up]) for row in rows])
    ]


def _fills_a_grid(points: Sequence[tuple[Hashable, Hashable]]) -> bool:
    """False for a random search, whose points share no rows or columns."""
    columns, rows = (len(set(values)) for values in zip(*points, strict=True))
    return min(columns, rows) > 1 and len(points) > columns * rows / 2


def _heat_map(axes: Axes, rows: list[Row], across: str, up: str, metric: str) -> None:
    xs, ys = (sorted({row.arm.settings[key] for row in rows}) for key in (across, up))
    means = np.full((len(ys), len(xs)), np.nan)
    for row in rows:
        means[ys.index(row.arm.settings[up]), xs.index(row.arm.settings[across])] = row.interval.mean
    means = np.ma.masked_invalid(means)
    palette = PALETTE.reversed() if declared(rows[-1].arm.config, metric).direction < 0 else PALETTE
    image = axes.imshow(means, cmap=palette, norm=Normalize(), origin="lower", aspect="auto", interpolation="none")
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), format=lambda value, _: tick_text(value))
    bar.outline.set_visible(False)
    bar.ax.locator_params(nbins=5)
    if max(means.shape) <= MOST_NUMBERED_COLUMNS:
        ink = ink_on(image.to_rgba(means))
        for y, x in np.argwhere(~np.ma.getmaskarray(means)):
            text = rounded(means[y, x], float(np.ptp(means)) / 2).replace("-", "−")
            axes.text(x, y, text, color=ink[y, x], ha="center", va="center", size=6)
    name_axes(axes, across, up)
    for axis, values in ((axes.xaxis, xs), (axes.yaxis, ys)):
        stride = -(-len(values) // MOST_TICKS)
        axis.set_ticks(range(0, len(values), stride), [tick_text(value) for value in values[::stride]])
    axes.spines[:].set_visible(False)
