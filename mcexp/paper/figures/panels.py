"""Figures made of equal panels with one legend below. Places are worked out in inches, not searched for."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mcexp.errors import McexpError
from mcexp.paper.figures.style import PaperFigure, placed, plain_ticks
from mcexp.paper.maths import letters, pieces
from mcexp.paper.options import CurveOptions, Size
from mcexp.text import counted, shortened

T = TypeVar("T")

LETTERS_PER_INCH = 17  # in 7 pt type
LINE, FORMULA_LINE, DIGIT = 0.135, 0.26, 0.062  # inches
NARROWEST_PANEL = 2.2  # inches, margins included, unless the user asks for more columns
SMALLEST_PLOT = 0.35
MOST_ROWS = 5
LEFT = 0.6  # inches of margin, until `line_up` has fitted it
STAND_IN, FILLER = "\ue000", "\ue001"  # for a formula, while lines are broken


@dataclass(frozen=True)
class Picture:
    name: str  # of its files, without the suffix
    caption: str
    figure: Figure


def most_across(size: Size) -> int:
    return size.columns or int(np.clip(size.width // NARROWEST_PANEL, 1, 3))


def sheets(name: str, panels: Sequence[T], size: Size, most: int = 12) -> Iterator[tuple[str, Sequence[T]]]:
    """Panels dealt evenly over as many figures as they need, each with its name."""
    shares = dealt(panels, len(panels) + 1 if size.is_one_figure else min(most, MOST_ROWS * most_across(size)))
    for number, share in enumerate(shares, start=1):
        yield name if len(shares) == 1 else f"{name}_{number}", share


def dealt(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """The fewest runs of at most `most` items, as equal in length as can be."""
    count = math.ceil(len(items) / most)
    ends = [math.ceil(part * len(items) / count) for part in range(count + 1)] if items else []
    return [items[start:end] for start, end in pairwise(ends)]


def wrapped(text: str, inches: float, most_lines: int = 3) -> str:
    room, parts = max(int(inches * LETTERS_PER_INCH), 12), pieces(text)
    if len(parts) == 1:
        return textwrap.fill(shortened(text, room * most_lines - 8 * (most_lines - 1)), room)
    masked = "".join(STAND_IN.ljust(letters(part), FILLER) if n % 2 else part for n, part in enumerate(parts))
    parts[::2] = textwrap.fill(masked, room).replace(FILLER, "").split(STAND_IN)
    return "".join(parts)


def panel_figure(
    titles: Sequence[str],
    size: Size,
    *,
    legend: Mapping[str, Artist],
    heights: Sequence[float] | None = None,
    left: float = LEFT,
    right: float = 0.16,
) -> tuple[Figure, list[Axes]]:
    """A panel per title. Heights, and the margins `left` and `right`, are in inches."""
    across = min(size.columns or (2 if len(titles) == 4 else 3), most_across(size), len(titles))
    pitch = size.width / across
    inner = pitch - left - right
    usual = 0.4 * inner if across == 1 and (len(titles) > 2 or most_across(size) > 1) else 0.66 * inner
    headings = [wrapped(title, 0.85 * (inner + 2 * right)) for title in titles]
    starts = range(0, len(titles), across)
    tall = np.array([max(heights[start : start + across]) if heights else max(usual, 0.9) for start in starts])
    above = np.array([0.1 + LINE * max(map(_lines, headings[start : start + across])) for start in starts])

    names = [wrapped(name, size.width - 0.6) for name in legend]
    columns, legend_height = _legend_shape(names, size.width)
    below = 0.4
    margins = above.sum() + below * len(tall) + legend_height
    if size.height:
        tall *= (size.height - margins) / tall.sum()
    if inner < SMALLEST_PLOT or (size.height and tall.max() < SMALLEST_PLOT):
        mend = "a larger width, or fewer columns" if inner < SMALLEST_PLOT else "a larger height, or only a width"
        raise McexpError(f"that size is too small for {counted(len(titles), 'panel')} and a legend; give {mend}")
    figure = PaperFigure(figsize=(size.width, size.height or tall.sum() + margins))
    bottoms = figure.get_figheight() - np.cumsum(tall + above + below) + below
    panes = []
    for index, heading in enumerate(headings):
        row, column = divmod(index, across)
        axes = placed(figure, column * pitch + left, bottoms[row], inner, tall[row])
        axes.set_title(heading)
        panes.append(axes)
    if legend:
        spacing = {"columnspacing": 1.2, "labelspacing": 0.3, "borderaxespad": 0.1, "handletextpad": 0.5}
        figure.legend(list(legend.values()), names, loc="lower center", ncols=columns, handlelength=2.8, **spacing)
    return figure, panes


def headed(figure: Figure, title: str) -> Figure:
    """Make a finished figure taller, for a title above everything in it."""
    text, height = wrapped(title, 0.72 * figure.get_figwidth()), figure.get_figheight()
    figure.set_figheight(height + 0.03 + 1.1 * LINE * _lines(text))
    shrink = height / figure.get_figheight()
    for axes in figure.axes:
        left, bottom, width, tall = axes.get_position(original=True).bounds
        axes.set_position((left, bottom * shrink, width, tall * shrink))
    for note in figure.texts:
        note.set_y(note.get_position()[1] * shrink)
    figure.text(0.5, 1 - 0.05 / height, text, ha="center", va="top", size=8, weight="bold")
    return figure


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _legend_shape(names: list[str], inches: float) -> tuple[int, float]:
    """The most columns that fit, and the height that they take."""
    for count in dict.fromkeys(math.ceil(len(names) / rows) for rows in range(1, len(names) + 1)):
        columns = np.array_split(np.array(names), count)
        longest = [max(letters(line) for name in column for line in name.split("\n")) for column in columns]
        if count == 1 or sum(longest) / LETTERS_PER_INCH + 0.44 * count <= inches:
            return count, 0.1 + LINE * max(sum(map(_lines, column)) for column in columns)
    return 0, 0.0


def inches_of(axes: Axes) -> tuple[float, float]:
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def name_axes(axes: Axes, x: str, y: str) -> None:
    """Label both axes, and give them plain ticks."""
    width, height = inches_of(axes)
    axes.set_xlabel(wrapped(x, width, 1))
    axes.set_ylabel(wrapped(y, height + 0.3, 2))
    axes.xaxis.set_label_coords(0.5, -0.21 / height)
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)


def line_up(panes: Sequence[Axes]) -> None:
    """Make the left margins just wide enough for the longest ticks and labels."""
    figure_width, ticks = panes[0].figure.bbox.width / panes[0].figure.dpi, [0.0]
    for axes in panes:
        (low, high), formatter = sorted(axes.get_ylim()), axes.yaxis.get_major_formatter()
        ticks += [len(formatter(tick, n)) for n, tick in enumerate(axes.get_yticks()) if low <= tick <= high]
    gap = 0.13 + DIGIT * max(ticks)
    labels = [axes.get_ylabel() for axes in panes]
    thickness = max(_lines(label) * (FORMULA_LINE if len(pieces(label)) > 1 else LINE) for label in labels)
    shift = (gap + 0.03 + thickness - LEFT) / figure_width
    for axes in panes:
        x, y, width, height = axes.get_position().bounds
        axes.set_position((x + shift, y, width - shift, height))
        axes.yaxis.set_label_coords(-gap / inches_of(axes)[0], 0.5)


def limit(axes: Axes, options: CurveOptions) -> None:
    """A logarithmic axis keeps its own lower end, if it is given one that it cannot show."""
    sides = (options.x_limits, axes.get_xscale(), axes.set_xlim), (options.y_limits, axes.get_yscale(), axes.set_ylim)
    for limits, scale, set_limits in sides:
        if limits:
            set_limits(*(end if end > 0 or scale == "linear" else None for end in limits))
