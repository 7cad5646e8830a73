"""Results against two numbers that were swept as a grid."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from mcexp.paper.figures.panels import Picture, line_up, name_axes, panel_figure, sheets
from mcexp.paper.figures.sensitivity import MOST_TICKS, slices, swept_keys, which_seeds
from mcexp.paper.figures.style import PALETTE, ink_on, tick_text
from mcexp.paper.options import Size
from mcexp.stats.standings import Row, Standing, trials_text
from mcexp.stats.study import Study
from mcexp.text import rounded

MOST_NUMBERED_COLUMNS = 7


def heat_pictures(study: Study, standings: Sequence[Standing], size: Size) -> Iterator[Picture]:
    metric, direction = standings[0].metric, standings[0].about.direction
    for across, up in combinations([key for key in swept_keys(study, standings) if key in study.arm_keys], 2):
        for name, part in sheets(f"heat_{metric}_{across}_{up}", _grids(study, standings, across, up), size):
            figure, panes = panel_figure([title for title, _ in part], size, legend={}, right=0.62)
            for axes, (_, cells) in zip(panes, part, strict=True):
                name_axes(axes, study.name_of(across), study.name_of(up))
                _heat_map(axes, cells, across, up, direction)
            line_up(panes)
            against = f"against {study.name_of(across)} and {study.name_of(up)}." + " Lighter is better." * bool(
                direction
            )
            yield Picture(
                name,
                f"{standings[0].subject}: means of {trials_text(standings)}, {against}{which_seeds(study, standings)}",
                figure,
            )


def _grids(study: Study, standings: Sequence[Standing], across: str, up: str) -> list[tuple[str, list[Row]]]:
    found = slices(study, standings, [across, up])
    several = len({name for _, name in found}) > 1 or "algorithm" in study.arm_keys
    return [
        (f"{title}: {name}" if several else title, rows)
        for (title, name), rows in found.items()
        if _fills_a_grid([(row.arm.settings[across], row.arm.settings[up]) for row in rows])
    ]


def _fills_a_grid(points: Sequence[tuple[Hashable, Hashable]]) -> bool:
    """False for a random search, whose points share no rows or columns."""
    columns, rows = (len(set(values)) for values in zip(*points, strict=True))
    return min(columns, rows) > 1 and len(points) > columns * rows / 2


def _heat_map(axes: Axes, rows: list[Row], across: str, up: str, direction: int) -> None:
    xs, ys = (sorted({row.arm.settings[key] for row in rows}) for key in (across, up))
    means = np.full((len(ys), len(xs)), np.nan)
    for row in rows:
        means[ys.index(row.arm.settings[up]), xs.index(row.arm.settings[across])] = row.interval.mean
    means = np.ma.masked_invalid(means)
    palette = PALETTE.reversed() if direction < 0 else PALETTE
    image = axes.imshow(means, cmap=palette, norm=Normalize(), origin="lower", aspect="auto", interpolation="none")
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), format=lambda value, _: tick_text(value))
    bar.outline.set_visible(False)
    bar.ax.locator_params(nbins=5)
    if max(means.shape) <= MOST_NUMBERED_COLUMNS:
        ink = ink_on(image.to_rgba(means))
        for y, x in np.argwhere(~np.ma.getmaskarray(means)):
            text = rounded(means[y, x], float(np.ptp(means)) / 2).replace("-", "−")
            axes.text(x, y, text, color=ink[y, x], ha="center", va="center", size=6)
    for axis, values in ((axes.xaxis, xs), (axes.yaxis, ys)):
        stride = -(-len(values) // MOST_TICKS)
        axis.set_ticks(range(0, len(values), stride), [tick_text(value) for value in values[::stride]])
    axes.spines[:].set_visible(False)
