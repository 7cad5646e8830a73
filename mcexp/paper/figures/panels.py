"""Figures made of equal panels with one legend below. Places are worked out in inches, not searched for."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mcexp.paper.figures.style import COLUMN, PAGE, placed, plain_ticks
from mcexp.text import shortened

T = TypeVar("T")
Width = Literal["column", "page"]

LETTERS_PER_INCH = 17  # in 7 pt type
LINE = 0.135  # inches
MOST_PANELS = {"column": 5, "page": 12}


@dataclass(frozen=True)
class Picture:
    name: str  # of its files, without the suffix
    caption: str
    figure: Figure


def sheets(name: str, panels: Sequence[T], width: Width, most: int = 12) -> Iterator[tuple[str, Sequence[T]]]:
    """Panels dealt evenly over as many figures as they need, each with its name."""
    shares = dealt(panels, min(most, MOST_PANELS[width]))
    for number, share in enumerate(shares, start=1):
        yield name if len(shares) == 1 else f"{name}_{number}", share


def dealt(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """The fewest runs of at most `most` items, as equal in length as can be."""
    count = math.ceil(len(items) / most)
    ends = [math.ceil(part * len(items) / count) for part in range(count + 1)] if items else []
    return [items[start:end] for start, end in pairwise(ends)]


def wrapped(text: str, inches: float, most_lines: int = 3) -> str:
    letters = int(inches * LETTERS_PER_INCH)
    return textwrap.fill(shortened(text, letters * most_lines - 8 * (most_lines - 1)), letters)


def panel_figure(
    titles: Sequence[str],
    width: Width,
    *,
    legend: Mapping[str, Artist],
    heights: Sequence[float] | None = None,
    left: float = 0.6,
    right: float = 0.14,
) -> tuple[Figure, list[Axes]]:
    """A panel per title. Heights, and the margins `left` and `right`, are in inches."""
    across = 1 if width == "column" else 2 if len(titles) in (2, 4) else min(len(titles), 3)
    total = COLUMN if width == "column" else PAGE
    pitch = total / across
    inner = pitch - left - right
    usual = 0.4 * inner if across == 1 and (len(titles) > 2 or width == "page") else 0.66 * inner
    headings = [wrapped(title, 0.85 * (inner + 2 * right)) for title in titles]
    starts = range(0, len(titles), across)
    tall = [max(heights[start : start + across]) if heights else usual for start in starts]
    above = [0.1 + LINE * max(map(_lines, headings[start : start + across])) for start in starts]

    names = [wrapped(name, total - 0.6) for name in legend]
    columns, legend_height = _legend_shape(names, total)
    below = 0.4
    figure = Figure(figsize=(total, sum(tall) + sum(above) + below * len(tall) + legend_height))
    tops = figure.get_figheight() - np.cumsum(np.add(tall, above) + below) + below
    panes = []
    for index, heading in enumerate(headings):
        row, column = divmod(index, across)
        axes = placed(figure, column * pitch + left, tops[row], inner, tall[row])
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
    return text.count("\n") + 1


def _legend_shape(names: list[str], inches: float) -> tuple[int, float]:
    """The most columns that fit, and the height that they take."""
    for count in dict.fromkeys(math.ceil(len(names) / rows) for rows in range(1, len(names) + 1)):
        columns = np.array_split(np.array(names), count)
        longest = [max(len(line) for name in column for line in name.split("\n")) for column in columns]
        if count == 1 or sum(longest) / LETTERS_PER_INCH + 0.44 * count <= inches:
            return count, 0.1 + LINE * max(sum(map(_lines, column)) for column in columns)
    return 0, 0.0


def inches_of(axes: Axes) -> tuple[float, float]:
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def name_axes(axes: Axes, x: str, y: str) -> None:
    """Label both axes, and give them plain ticks. The labels' places are fixed, so that panels line up."""
    width, height = inches_of(axes)
    axes.set_xlabel(wrapped(x, width, 1))
    axes.set_ylabel(y)
    axes.xaxis.set_label_coords(0.5, -0.21 / height)
    axes.yaxis.set_label_coords(-0.46 / width, 0.5)
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
