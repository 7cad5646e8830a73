"""Values as colours on a task's grid, with the policy, the numbers or the routes drawn over them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from mcexp.mdp.layout import Layout, Panel
from mcexp.paper.figures.style import INK, PALETTE, WARNING, PaperFigure, ink_on, placed, plain_ticks
from mcexp.paper.figures.track import draw_routes, legs, track_values
from mcexp.paper.options import WIDTHS
from mcexp.result import Result
from mcexp.stats.learned import CHANCES, Greedy, greedy, shown_by_state, visited
from mcexp.text import rounded, shortened

BLANK, WALL, HAZARD = (0.93, 0.93, 0.93, 1.0), (1.0, 1.0, 1.0, 1.0), (0.8, 0.8, 0.8, 1.0)
COLOUR_BAR = 0.68  # inches
SMALLEST_GLYPH_CELL = 0.05
SMALLEST_NUMBER_CELL = 0.27

Glyph = tuple[str, float, float, str]  # text, x, y, colour


def _grids(result: Result, trial: int) -> list[NDArray[np.float64]]:
    layout, (values, _) = result.layout, shown_by_state(result, trial)
    assert layout is not None
    values = np.where(visited(result, trial) & np.isfinite(values), values, np.nan)
    if layout.kind == "track":
        return [track_values(result, values, trial)]
    return [np.append(values, np.nan)[np.array(panel.states)] for panel in layout.panels]


def value_map(result: Result, width: float, trial: int, beside: Sequence[Result] = ()) -> Figure:
    """The maps of the results `beside` it, if they show the same thing, have the same colours."""
    layout, (_, shown) = result.layout, shown_by_state(result, trial)
    assert layout is not None
    policy, grids = greedy(result, trial) if layout.kind == "grid" else None, _grids(result, trial)
    others = [
        grid for other in beside if other.layout and shown_by_state(other, 0)[1] == shown for grid in _grids(other, 0)
    ]
    known = np.concatenate([grid[~np.isnan(grid)] for grid in (*grids, *others)])
    least, most = (known.min(), known.max()) if len(known) and shown != CHANCES else (0, 1)
    scale = Normalize(least, most) if most > least else Normalize(least, least + max(1, abs(least)))

    figure, panes, cell = _frame(layout, width)
    for axes, panel, grid in zip(panes, layout.panels, grids, strict=True):
        marks = np.array([list(row) for row in panel.marks]) if panel.marks else np.full(grid.shape, ".")
        colours = PALETTE(scale(np.nan_to_num(grid)))
        colours[np.isnan(grid)], colours[marks == "#"] = BLANK, WALL
        colours[np.isnan(grid) & (marks == "H")] = HAZARD
        axes.imshow(colours, interpolation="none")
        walls = [[(column + 0.5, row - 0.5), (column + 0.5, row + 0.5)] for row, column in panel.walls]
        for colour, points in (("white", 2.2), ("black", 1.2)) if walls else ():
            axes.add_collection(LineCollection(walls, colors=colour, linewidths=points, zorder=3), autolim=False)
        ink = ink_on(colours)
        if cell >= SMALLEST_GLYPH_CELL:
            _letters(axes, marks, ink, np.isnan(grid) | (layout.kind == "track"), cell)
        if layout.kind == "track":
            draw_routes(axes, result)
        elif policy and cell >= SMALLEST_GLYPH_CELL:
            _policy(axes, layout, panel, policy, ink, cell)
        elif not policy and cell >= SMALLEST_NUMBER_CELL:
            largest = max(abs(least), abs(most))
            numbers = [(rounded(grid[r, c], largest / 5), c, r, ink[r, c]) for r, c in np.argwhere(~np.isnan(grid))]
            _write(axes, numbers, min(8, 110 * cell / max([4, *(len(number[0]) for number in numbers)])))
        _label(axes, layout, panel, cell, first=axes.bbox.x0 == panes[0].bbox.x0)

    _colour_bar(figure, scale)
    drawn = policy is not None and cell >= SMALLEST_GLYPH_CELL
    what = f" and {policy.title.lower()}" if drawn and policy else " and greedy routes" if result.paths else ""
    heading = f"Trial {trial}: {shown.lower()}{what}" if shown == CHANCES else f"{shown}{what} of trial {trial}"
    figure.text(0.5, 1 - 0.16 / figure.get_figheight(), heading, ha="center", size=7 if shown == CHANCES else 8)
    live = np.append(~result.terminal, False)
    unseen = any(
        np.isnan(grid[live[np.array(panel.states)]]).any() for panel, grid in zip(layout.panels, grids, strict=True)
    )
    keys = {
        "Framed: not optimal.": drawn and policy and policy.departs.any(),
        "Blank: never visited.": unseen,
        "×: crash.": layout.kind == "track" and len(legs(result)[1]),
    }
    key = "  ".join(text for text, applies in keys.items() if applies)
    figure.text(0.5, 0.06 / figure.get_figheight(), key, ha="center", size=7, color=INK)
    return figure


def _frame(layout: Layout, most_width: float) -> tuple[Figure, list[Axes], float]:
    """A figure with a pane for each panel, and the side of a cell in inches."""
    count = len(layout.panels)
    rows, columns = np.max([np.shape(panel.states) for panel in layout.panels], axis=0)
    left, gap = (0.5, 0.3) if layout.row_labels else (0.1, 0.1)
    below, above = 0.36 * bool(layout.column_labels), 0.2 * bool(layout.panels[0].title)
    room = most_width - left - COLOUR_BAR
    across = int(np.clip(room // (0.2 * columns), 1, count))
    down = -(-count // across)
    across = -(-count // down)
    cell = min(0.5, (room - gap * (across - 1)) / (across * columns), (4.2 if down == 1 else 7) / (down * rows))
    width, height = cell * columns, cell * rows
    used, pitch = left + across * (width + gap) - gap + COLOUR_BAR, height + below + above
    figure = PaperFigure(figsize=(max(min(WIDTHS["column"], most_width), used), max(1.3, down * pitch + 0.5)))
    left += (figure.get_figwidth() - used) / 2
    panes = []
    for row, column in (divmod(index, across) for index in range(count)):
        bottom = 0.24 + below + (down - 1 - row) * pitch
        panes.append(placed(figure, left + column * (width + gap), bottom, width, height))
        panes[-1].set_axis_off()
    return figure, panes, cell


def _colour_bar(figure: Figure, scale: Normalize) -> None:
    height = min(1.6, figure.get_figheight() - 0.6)
    left = figure.get_figwidth() - COLOUR_BAR + 0.1
    bar = placed(figure, left, (figure.get_figheight() - height) / 2, 0.09, height)
    ramp = PALETTE(np.linspace(0, 1, 128))[:, None]
    extent = (0, 1, scale.vmin or 0, scale.vmax or 0)
    bar.imshow(ramp, aspect="auto", origin="lower", extent=extent, interpolation="none")
    bar.xaxis.set_visible(False)
    bar.yaxis.tick_right()
    bar.set_frame_on(False)
    plain_ticks(bar.yaxis, 5)


def _letters(axes: Axes, marks: NDArray[np.str_], ink: NDArray[np.str_], free: NDArray[np.bool_], cell: float) -> None:
    """Marks stand in the middle of a free cell, and small in the corner of a taken one."""
    lettered = (marks != ".") & (marks != "#")
    _write(axes, [(marks[r, c], c, r, ink[r, c]) for r, c in np.argwhere(lettered & free)], min(9, 50 * cell))
    corners = [(marks[r, c], c - 0.34, r - 0.32, ink[r, c]) for r, c in np.argwhere(lettered & ~free)]
    _write(axes, corners, min(6, 22 * cell))


def _policy(axes: Axes, layout: Layout, panel: Panel, policy: Greedy, ink: NDArray[np.str_], cell: float) -> None:
    states = np.array(panel.states)
    shown = (states >= 0) & policy.visited[states]
    chosen = policy.chosen[states] & shown[..., None]
    glyphs = [
        (text, c, r, ink[r, c])
        for r, c in np.argwhere(shown)
        for text in tie_texts([layout.symbols[a] for a in np.flatnonzero(chosen[r, c])])
    ]
    arrows = any(map(_is_arrow, layout.symbols))
    _write(axes, glyphs, min(14, (42 if arrows else 32) * cell))
    if len(layout.symbols) == 2:
        axes.add_collection(LineCollection(borders(chosen[..., 1]), colors="white", linewidths=1.3), autolim=False)
    outline = 0.43 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
    frames = [outline + (c, r) for r, c in np.argwhere(shown & policy.departs[states])]  # noqa: RUF005
    for colour, width in (("white", 2.0), (WARNING, 1.1)):
        axes.add_collection(LineCollection(frames, colors=colour, linewidths=width * min(1, 4 * cell)), autolim=False)


def tie_texts(symbols: list[str]) -> list[str]:
    """What to draw on one spot for tied actions. Arrows overlap well; letters do not."""
    if all(map(_is_arrow, symbols)):
        return symbols
    return ["".join(symbols) if len(symbols) < 3 and not any(map(_is_arrow, symbols)) else "…"]


def _is_arrow(symbol: str) -> bool:
    return "←" <= symbol <= "⇿"


def borders(region: NDArray[np.bool_]) -> list[list[tuple[float, float]]]:
    """The cell edges between a region of a grid and the rest."""
    flat = [[(c - 0.5, r + 0.5), (c + 0.5, r + 0.5)] for r, c in np.argwhere(region[1:] != region[:-1])]
    upright = [[(c + 0.5, r - 0.5), (c + 0.5, r + 0.5)] for r, c in np.argwhere(region[:, 1:] != region[:, :-1])]
    return flat + upright


def _label(axes: Axes, layout: Layout, panel: Panel, cell: float, first: bool) -> None:
    rows, columns = np.shape(panel.states)
    stride, step = int(np.ceil(0.15 / cell)), 1 / cell  # `step` is an inch, in cells
    left = [(text, -0.5 - 0.12 * step, r, INK) for r, text in enumerate(layout.row_labels)]
    below = [(text, c, rows - 0.5 + 0.09 * step, INK) for c, text in enumerate(layout.column_labels)]
    _write(axes, left[::stride] + below[::stride], 7)
    if layout.column_labels:
        axes.text((columns - 1) / 2, rows - 0.5 + 0.3 * step, layout.column_title, ha="center")
    if layout.row_labels and first:
        axes.text(-0.5 - 0.4 * step, (rows - 1) / 2, layout.row_title, va="center", rotation=90)
    if panel.title:
        axes.text((columns - 1) / 2, -0.5 - 0.05 * step, shortened(panel.title, int(17 * cell * columns)), ha="center")


def _write(axes: Axes, glyphs: list[Glyph] | list[tuple], points: float) -> None:
    """Many short texts as one artist, which draws a hundred times faster than as many Text objects."""
    if not glyphs:
        return
    texts, x, y, colours = zip(*glyphs, strict=True)
    letters = PathCollection(
        [_outline(str(text)) for text in texts],
        sizes=[points**2],
        offsets=np.column_stack([x, y]),
        offset_transform=axes.transData,
        transform=Affine2D(),
        facecolors=colours,
        linewidths=0,
        clip_on=False,
    )
    axes.add_collection(letters, autolim=False)


@lru_cache(maxsize=4096)
def _outline(text: str) -> Path:
    """A text's outline at size 1, centred on the origin."""
    path = TextPath((0, 0), text.strip().replace("-", "−") or ".", size=1)
    drawn = path.vertices[path.codes != Path.CLOSEPOLY]
    return Path(path.vertices - (drawn.min(axis=0) + drawn.max(axis=0)) / 2, path.codes)
