"""The look of every figure: a column wide, and legible in grey and to colour-blind readers."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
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

PRINT_DPI, SCREEN_DPI = 300, 150
TICKS_PER_INCH = 3
FIRST_SHARE = 0.05  # of the checkpoints: the most that may be left off the scale
FLAT = 0.25  # of the scale: the rest of the curves should not have less

# Okabe and Ito's colours, less yellow, and two more. Dashes and markers repeat what they say, for print in grey.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000", "#888888", "#7A4510")
DASHES = ("-", (0, (4, 1.2)), (0, (1, 1)), (0, (5, 1, 1, 1)))
MARKERS = "os^Dv<>PX"
INK, WARNING = "#333333", "#D55E00"
PALETTE = mpl.colormaps["viridis"]

_EXACT = {"color": INK, "linewidth": 0.7, "linestyle": (0, (6, 2)), "zorder": 1.5}
LANDMARKS: dict[str, dict[str, Any]] = {
    "optimum": _EXACT,
    "optimal value": _EXACT,
    "true value": _EXACT,
    "no bias": _EXACT,
    "policy=optimal": _EXACT | {"linestyle": (0, (1, 2))},
}
BACKGROUND: dict[str, Any] = {"color": "#cccccc", "linewidth": 0.5, "zorder": 0.5}
GUIDE: dict[str, Any] = {"color": "#777777", "linewidth": 0.7, "linestyle": (0, (6, 2, 1, 2))}

_RC: dict[Any, Any] = {
    "text.parse_math": False,  # users' names stay text
    "text.usetex": False,
    "font.family": "DejaVu Sans",
    "mathtext.fontset": "dejavusans",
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


class PaperFigure(Figure):
    """It keeps its style wherever it is saved, and shows itself in a notebook without pyplot."""

    caption = ""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            options.setdefault("dpi", PRINT_DPI)
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png", dpi=SCREEN_DPI)
        return picture.getvalue()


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


def unflattened(curves: Sequence[NDArray[np.float64]], marks: Iterable[float]) -> tuple[float, float] | None:
    """Limits for a linear y axis on which the first few checkpoints would flatten all the rest."""
    marks = list(marks)

    def extent(first: int) -> tuple[float, float]:
        values = np.concatenate([*(curve[first:] for curve in curves), marks])
        return (values.min(), values.max()) if len(values := values[np.isfinite(values)]) else (0.0, 0.0)

    longest = max(map(len, curves), default=0)
    extents = [extent(first) for first in range(2 + int(FIRST_SHARE * longest))]
    spans = np.ptp(extents, axis=1)
    if longest < 10 or not 1e-6 * spans[0] < spans[-1] < FLAT * spans[0]:
        return None
    low, high = extents[np.argmax(spans <= 2 * spans[-1])]
    return low - 0.1 * (high - low), high + 0.1 * (high - low)


def plain_ticks(axis: Axis, most: int | None = None) -> None:
    """Ticks such as 0.05 and 200k, which need neither an offset nor typeset mathematics."""
    box, view = axis.axes.bbox, axis.get_view_interval()
    inches = (0.8 * box.width if axis.axis_name == "x" else 1.3 * box.height) / axis.axes.figure.dpi  # type: ignore[attr-defined]
    most = most or int(np.clip(TICKS_PER_INCH * inches, 4, 7))
    decades = np.ptp(np.log10(view)) if axis.get_scale() == "log" else 0
    if decades < 1:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], min_n_ticks=min(most, 3)))
    else:  # with few powers of ten, they alone are too few to read the scale from
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if decades < 2 else (1, 3) if decades < 3 else (1,), numticks=most + 1)
        )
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
