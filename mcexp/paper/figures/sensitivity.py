"""Each trial's summary against a number that was swept: a setting of the method, or the size of the task."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mcexp.paper.figures.curves import ON_FRESH_SEEDS
from mcexp.paper.figures.panels import DIGIT, Picture, limit, line_up, name_axes, panel_figure, sheets
from mcexp.paper.figures.style import LANDMARKS, look, tick_text
from mcexp.paper.options import CurveOptions, ReportOptions, Size
from mcexp.stats.labels import is_drawn, is_number, label, meant, swept
from mcexp.stats.standings import Row, Standing, interval_text, trials_text
from mcexp.stats.study import Study

Series = dict[str, list[Row]]  # by label, in order of the swept number

ON_TUNING_SEEDS = " These are the trials that chose the settings."
MOST_TICKS, LONGEST_TICK = 7, 6
MOST_RIVALS = 3  # rows that lack the key, and so are drawn as level lines
MOST_LINES = 12  # more come from a second swept number, which a heat map shows


def swept_keys(study: Study, standings: Sequence[Standing]) -> list[str]:
    rows = [row for standing in standings for row in standing.rows]
    keys = study.arm_keys + study.problem_keys + ([] if study.best_per else study.varying)
    keys = [key for key in dict.fromkeys(keys) if key != "checkpoints"]
    return [key for key in keys if len({row.arm.settings[key] for row in rows if _has(row, [key])}) > 1]


def sensitivity_pictures(
    study: Study, standings: Sequence[Standing], key: str, options: ReportOptions
) -> Iterator[Picture]:
    first, own = standings[0], options.of(standings[0].metric)
    is_asked = bool(meant(own.setting or "", [key]))
    panels = [panel for panel in _panels(study, standings, key) if is_asked or len(panel[1]) <= MOST_LINES]
    names = list(dict.fromkeys(name for _, series in panels for name in series))
    caption = f"{first.subject}, against {study.name_of(key)}: means of {trials_text(standings)}, "
    caption += f"each with its {interval_text(standings)}."
    if tuned := study.tuned_keys:
        caption += f" Each point is at its best {', '.join(map(study.name_of, tuned))}."
    if others := dict.fromkeys(
        k for _, series in panels for rows in series.values() for k in _also_varying(study, rows, key)
    ):
        caption += f" Points that are not joined also differ in {', '.join(map(study.name_of, others))}."
    drawing = own if is_asked else CurveOptions(log_y=own.log_y)
    for name, shown in sheets(f"sensitivity_{first.metric}_{key}", panels, options.size):
        figure = _figure(study, standings, shown, names, key, drawing, options.size)
        yield Picture(name, caption + which_seeds(study, standings), figure)


def which_seeds(study: Study, standings: Sequence[Standing]) -> str:
    problem = standings[0].problem
    return ON_FRESH_SEEDS * problem.confirmation + ON_TUNING_SEEDS * study.chose_for_fresh_seeds(problem)


def _also_varying(study: Study, rows: Sequence[Row], key: str) -> list[str]:
    """The other settings that a search has changed along with `key`."""
    others = [] if study.best_per else swept([row.arm.settings for row in rows])
    return [other for other in others if other != key and _was_searched(study, other)]


def _was_searched(study: Study, key: str) -> bool:
    """Its values have many digits, and no method met one twice on a task, as it would in a grid."""
    met = [
        (p, arm.settings["algorithm"], arm.settings[key])
        for p in study.problems
        for arm in p.arms
        if key in arm.settings
    ]
    return len(set(met)) == len(met) and any(is_drawn(value) for *_, value in met)


def _has(row: Row, keys: Sequence[str]) -> bool:
    return all(is_number(row.arm.settings.get(key)) for key in keys)


def slices(study: Study, standings: Sequence[Standing], keys: list[str]) -> dict[tuple[str, str], list[Row]]:
    """The rows that differ only in `keys`, by the labels of their problem and arm without those."""
    found: dict[tuple[str, str], list[Row]] = defaultdict(list)
    problem_keys, arm_keys = ([key for key in told if key not in keys] for told in (study.problem_keys, study.arm_keys))
    if len(keys) == 1:  # each job of a search has its own value of every key, so those cannot name a series
        arm_keys = [key for key in arm_keys if not _was_searched(study, key)]
    for standing in standings:
        is_whole = problem_keys == study.problem_keys
        title = standing.problem.name if is_whole else label(standing.problem.settings, problem_keys, study.words)
        for row in standing.rows:
            if _has(row, keys):
                own = label(row.arm.settings, arm_keys, study.words) or label(
                    row.arm.settings, ["algorithm"], study.words
                )
                name = row.arm.label if arm_keys == study.arm_keys else own
                found[title, name].append(row)
    return found


def _panels(study: Study, standings: Sequence[Standing], key: str) -> list[tuple[str, Series]]:
    panels: dict[str, Series] = defaultdict(dict)
    for (title, name), rows in slices(study, standings, [key]).items():
        if len(rows) > 1:
            panels[title][name] = sorted(rows, key=lambda row: row.arm.settings[key])
    for standing in standings:
        series = panels.get(standing.problem.name)
        without = [row for row in standing.ranked if key not in row.arm.settings]
        if len(without) > MOST_RIVALS:
            without = [*{row.arm.settings["algorithm"]: row for row in reversed(without)}.values()]  # each one's best
        rivals = {row.arm.label: [row] for row in standing.rows if row in without}
        if series and key not in study.problem_keys and len(series) + len(rivals) <= MOST_LINES:
            series |= rivals
    return list(panels.items())


def _figure(
    study: Study,
    standings: Sequence[Standing],
    panels: Sequence[tuple[str, Series]],
    names: list[str],
    key: str,
    options: CurveOptions,
    size: Size,
) -> Figure:
    styles: dict[str, dict[str, Any]] = {}
    for name, rows in (line for _, series in panels for line in series.items()):
        styles[name] = look(names.index(name)) | ({} if len(rows) > 1 else {"marker": ""})
        styles[name] |= {"linestyle": ""} if _also_varying(study, rows, key) else {}
    marks = {row: standing.landmarks for standing in standings for row in standing.rows}
    shown = [row for _, series in panels for rows in series.values() for row in rows]
    keyed = styles | {study.name_of(mark): LANDMARKS[mark] for row in shown for mark in marks[row]}
    legend: dict[str, Artist] = {name: Line2D([], [], **style) for name, style in keyed.items() if name}
    figure, panes = panel_figure([title for title, _ in panels], size, legend=legend)
    for axes, (_, series) in zip(panes, panels, strict=True):
        at = {row.arm.settings[key]: row for rows in series.values() if len(rows) > 1 for row in rows}
        values = np.array(sorted(at))
        for name, rows in series.items():
            _line(axes, rows, key, styles[name])
        exact = [marks[at[value]] for value in sorted(at)]
        for mark in dict.fromkeys(mark for found in exact for mark in found):
            axes.plot(values, [found.get(mark, np.nan) for found in exact], **LANDMARKS[mark])
        if _evener_in_logs(values) if options.log_x is None else options.log_x and values[-1] > 0:
            axes.set_xscale("log", nonpositive="mask")
        if options.log_y and any(row.interval.mean > 0 for row in at.values()):
            axes.set_yscale("log")
        limit(axes, options)
        name_axes(axes, study.name_of(key), standings[0].axis_title)
        if not options.x_limits and values[0] > 0 and (axes.get_xscale() == "log" or len(values) <= MOST_TICKS):
            _tick_at(axes, values)
    line_up(panes)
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


def _tick_at(axes: Axes, values: np.ndarray) -> None:
    """Those of the values whose labels have room, unless they are too few or a search drew them."""
    axes.autoscale_view()
    places, texts = (
        axes.transData.transform([(value, 1) for value in values])[:, 0] / axes.figure.dpi,
        [*map(tick_text, values)],
    )
    kept = [0]
    for index in range(1, len(values)):
        if places[index] - places[kept[-1]] > DIGIT * (1.5 + (len(texts[index]) + len(texts[kept[-1]])) / 2):
            kept.append(index)
    if len(kept) >= min(3, len(values)) and max(map(len, texts)) <= LONGEST_TICK:
        axes.set_xticks(values[kept])
