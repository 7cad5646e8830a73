"""One policy's value by each off-policy estimator, with its interval."""

from collections.abc import Sequence

import numpy as np

from mcexp.arrays import Floats
from mcexp.paper.figures.style import BACKGROUND, COLOURS, PaperFigure, placed, plain_ticks, styled

WIDTH, LEFT, RIGHT, BOTTOM, TOP, ROW = 3.4, 1.4, 0.15, 0.4, 0.25, 0.2  # inches
ZOOM = 8  # an interval this many times wider than the usual one may run off the axis


def estimators_figure(names: Sequence[str], value: Floats, low: Floats, high: Floats, title: str) -> PaperFigure:
    with styled():
        figure = PaperFigure((WIDTH, BOTTOM + ROW * len(names) + TOP))
        axes = placed(figure, LEFT, BOTTOM, WIDTH - LEFT - RIGHT, ROW * len(names))
        rows = np.arange(len(names))
        axes.set_yticks(rows, [name.replace("_", " ").replace(" q", " Q") for name in names])
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y", **BACKGROUND)
        axes.set_axisbelow(True)
        axes.hlines(rows, low, high, color=COLOURS[0], linewidth=1.6)
        axes.plot(value, rows, "o", color=COLOURS[0], markersize=4)
        axes.set(xlabel="Value, with a 95% interval", ylim=(len(names) - 0.5, -0.5))
        widths = high - low
        if (wide := widths > ZOOM * np.median(widths[widths > 0]) if (widths > 0).any() else widths > 0).any():
            shown = np.concatenate([value, low[~wide], high[~wide]])
            margin = 0.1 * (np.nanmax(shown) - np.nanmin(shown))
            axes.set_xlim(np.nanmin(shown) - margin, np.nanmax(shown) + margin)
            for end, limit, marker in zip((-low, high), axes.get_xlim() * np.array([-1, 1]), "<>", strict=True):
                edge = np.full((end > limit).sum(), limit if marker == ">" else -limit)
                axes.plot(edge, rows[end > limit], marker, color=COLOURS[0], clip_on=False)
        plain_ticks(axes.xaxis, most=3)
        figure.suptitle(title, fontsize=8, y=1 - 0.06 / figure.get_figheight())
    return figure
