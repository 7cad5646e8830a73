"""Values over two labelled axes as wire frames, as the book draws blackjack in Figures 5.1 and 5.2."""

import numpy as np
from matplotlib.figure import Figure

from mcexp.paper.figures.style import COLOURS, PaperFigure, plain_ticks
from mcexp.paper.options import WIDTHS
from mcexp.result import Result
from mcexp.stats.learned import state_values
from mcexp.text import shortened

MOST_WIRES = 60


def has_surfaces(result: Result) -> bool:
    layout = result.layout
    if layout is None or layout.kind != "grid" or state_values(result) is None or len(layout.panels) > 4:
        return False
    return all(1 < len(labels) <= MOST_WIRES for labels in (layout.row_labels, layout.column_labels))


def value_surfaces(result: Result, width: float) -> Figure:
    layout, values, exact = result.layout, state_values(result), result.reference_of(0).v
    assert layout is not None
    assert values is not None
    count = len(layout.panels)
    down, across = (count, 1) if width <= WIDTHS["column"] else (1, count)
    figure = PaperFigure(figsize=(width, 2.3 * down + 0.2))
    figure.subplots_adjust(0, 0.08, 0.95, 0.95, 0, 0.2)
    finite = values[np.isfinite(values)]
    limits = (np.floor(finite.min(initial=0)), max(np.ceil(finite.max(initial=0)), np.floor(finite.min(initial=0)) + 1))
    for index, panel in enumerate(layout.panels):
        axes = figure.add_subplot(down, across, index + 1, projection="3d", computed_zorder=False)
        states = np.array(panel.states)[::-1]
        y, x = np.indices(states.shape)
        if exact is not None:
            axes.plot_wireframe(x, y, np.append(exact, np.nan)[states], color="#a8a8a8", linewidth=0.4)
        axes.plot_wireframe(x, y, np.append(values, np.nan)[states], color=COLOURS[0], linewidth=0.7)
        sides = (
            (axes.xaxis, layout.column_labels, layout.column_title),
            (axes.yaxis, layout.row_labels[::-1], layout.row_title),
        )
        for axis, labels, title in sides:
            ticks = np.unique(np.linspace(0, len(labels) - 1, 4).round().astype(int))
            axis.set_ticks(ticks, [labels[tick] for tick in ticks])
            axis.set_label_text(title)
            axis.labelpad = -4
            axis.set_pane_color("white")
        plain_ticks(axes.zaxis, 2)
        axes.zaxis.set_pane_color("#f4f4f4")
        axes.tick_params(pad=-2)
        axes.set_zlim(*limits)
        axes.set_title(shortened(panel.title, 40), y=1.0)
        axes.set_box_aspect((1, 1, 0.5), zoom=1.1)
        axes.view_init(28, -58)
        axes.grid(False)
        axes.set_facecolor("none")
    key = "Dark: estimate of trial 0" + ("" if exact is None else ". Light: true value")
    figure.text(0.5, 0.04 / figure.get_figheight(), key, ha="center", size=7)
    return figure
