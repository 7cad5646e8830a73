"""Numbers and names as text."""

from __future__ import annotations

import math
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
ARITHMETIC = 1e-13  # a relative width below this is rounding error


def csv_text(frame: pd.DataFrame) -> str:
    """CSV without the index. A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.rename(columns=_inert)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_inert))
    return safe.to_csv(index=False, lineterminator="\n")


def _inert(cell: Any) -> Any:
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(FORMULA_STARTS):
        return cell
    is_number = cell.removeprefix("-").replace(".", "", 1).isdigit()
    return cell if is_number else f"'{cell}"


def printable(name: object) -> str:
    """A name on one line, without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in str(name))


def task_name(env: dict[str, Any]) -> str:
    """An environment as its user knows it: CartPole-v1 or forest.npz, rather than gymnasium or file."""
    own = {"gymnasium": env.get("id"), "file": PurePath(str(env.get("path") or "")).name}
    return printable(own.get(env["name"]) or env["name"])


def shortened(name: object, width: int) -> str:
    """A name cut in the middle, since names tend to differ at their ends."""
    text = printable(name)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"


def rounded(value: float, width: float = 0.0) -> str:
    """A number to the second digit of its interval's `width`, or to four digits if it has none."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else str(value)
    if not ARITHMETIC * abs(value) < width < math.inf:
        return f"{value:z,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:z.4g}"
    decimals = 1 - math.floor(math.log10(width))
    if value and (decimals > 6 or abs(value) >= 1e9):
        return f"{value:.{min(max(decimals + math.floor(math.log10(abs(value))), 1), 8)}e}"
    return f"{value:z,.{min(max(decimals, 0), 6)}f}"


def with_interval(mean: float, low: float, high: float) -> str:
    """For example 0.518 [0.512, 0.524]; the mean alone where the interval is empty."""
    width = high - low
    if not width > 0:
        return rounded(mean)
    return f"{rounded(mean, width)} [{rounded(low, width)}, {rounded(high, width)}]"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
