"""The look of every figure: a column wide, and legible in grey and to colour-blind readers."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

COLUMN = 3.4  # inches
PAGE = 7.0

# Okabe and Ito's colours. Dashes and markers repeat what they say, for print in grey.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000", "#888888")
DASHES = ("-", (0, (4, 1.2)), (0, (1, 1)), (0, (5, 1, 1, 1)))
MARKERS = "os^Dv<>PX"
INK, WARNING = "#333333", "#D55E00"
PALETTE = mpl.colormaps["viridis"]

_EXACT = {"color": INK, "linewidth": 0.7, "linestyle": (0, (6, 2)), "zorder": 1.5}
LANDMARKS: dict[str, dict[str, Any]] = {
    "optimum": _EXACT,
    "optimal value": _EXACT,
    "true value": _EXACT,
    "policy=optimal": _EXACT | {"linestyle": (0, (1, 2))},
}
BACKGROUND: dict[str, Any] = {"color": "#cccccc", "linewidth": 0.5, "zorder": 0.5}
GUIDE: dict[str, Any] = {"color": "#777777", "linewidth": 0.7, "linestyle": (0, (6, 2, 1, 2))}

_RC: dict[Any, Any] = {
    "text.parse_math": False,  # users' names stay text
    "text.usetex": False,
    "font.family": "DejaVu Sans",
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # a fixed place spares a pass over the tick labels
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.2,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "figure.facecolor": "white",
    "savefig.bbox": "standard",
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_RC), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def look(index: int) -> dict[str, Any]:
    """The line style of a figure's nth series."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": DASHES[(index + index // len(COLOURS)) % len(DASHES)],
        "marker": MARKERS[index % len(MARKERS)],
    }


def placed(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a place given in inches."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def band(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, alpha: float) -> None:
    """An interval along a curve. A curve of one point has no width to fill, so it gets a bar."""
    if np.size(x) == 1:
        axes.vlines(x, low, high, color=colour, alpha=2 * alpha, linewidth=3)
    else:
        axes.fill_between(x, low, high, color=colour, alpha=alpha, linewidth=0)


def plain_ticks(axis: Axis, most: int = 5) -> None:
    """Ticks such as 0.05 and 200k, which need neither an offset nor typeset mathematics."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    elif np.ptp(np.log10(axis.get_view_interval())) < 2:  # too few powers of ten to read the scale from
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    powers = axis.get_scale() == "log" and min(axis.get_view_interval()) < 1e-4
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value, powers)))
    axis.set_minor_locator(NullLocator())


def tick_text(value: float, as_power: bool = False) -> str:
    size = abs(value)
    if as_power or size >= 1e12 or 0 < size < 1e-4:
        digits, power = f"{value:.2e}".split("e")
        text = f"{float(digits):g}e{int(power)}"
    else:
        scale, suffix = next(unit for unit in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (0, "")) if size >= unit[0])
        text = f"{value / (scale or 1):z.9g}{suffix}"
    return text.replace("-", "−")


def ink_on(colours: NDArray[np.float64]) -> NDArray[np.str_]:
    """White or black, whichever reads better on each RGBA colour."""
    return np.where(colours[..., :3] @ (0.3, 0.59, 0.11) < 0.5, "white", "black")


def png(figure: Figure, dpi: int, compression: int = 1) -> bytes:
    figure.set_dpi(dpi)
    picture = io.BytesIO()
    FigureCanvasAgg(figure).print_png(picture, pil_kwargs={"compress_level": compression})
    return picture.getvalue()
