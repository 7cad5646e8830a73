"""Tables that a part keeps for itself, declared by annotating its arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError

AXES = ("state", "action", "time", "feature")


@dataclass(frozen=True, init=False)
class Shape:
    """A table's axes: any of `AXES`, a setting's name, or a number.

    `initial` is a number or a setting's name. A `whole` table holds integers. One that is not `kept` is working
    space, which stays out of results and fingerprints.
    """

    axes: tuple[str | int, ...]
    initial: float | str
    whole: bool
    kept: bool

    def __init__(self, *axes: str | int, initial: float | str = 0.0, whole: bool = False, kept: bool = True) -> None:
        vars(self).update(axes=axes, initial=initial, whole=whole, kept=kept)

    @property
    def settings(self) -> list[str]:
        return [name for name in (*self.axes, self.initial) if isinstance(name, str) and name not in AXES]


Table: TypeAlias = Annotated[NDArray[np.float64], Shape("state", "action")]
Scratch: TypeAlias = Annotated[Table, Shape("state", "action", kept=False)]


def shape_of(annotation: Any) -> Shape | None:
    """None for an argument that is no table."""
    return next((note for note in reversed(getattr(annotation, "__metadata__", ())) if isinstance(note, Shape)), None)


class Blank(NamedTuple):
    """A table as each trial begins with it."""

    size: tuple[int, ...]
    initial: NDArray[Any]
    kept: bool

    def filled(self, trials: int) -> NDArray[Any]:
        table = np.zeros((trials, *self.size), self.initial.dtype)
        if self.initial.any():
            table[:] = self.initial
        return table

    def equals(self, other: "Blank") -> bool:
        same_start = self.initial.dtype == other.initial.dtype and np.array_equal(self.initial, other.initial)
        return self.size == other.size and same_start


def blank(shape: Shape, known: Mapping[str, Any]) -> Blank:
    """`known` has the lengths of the axes, and the settings. An error is the end of a sentence about the table."""
    if not shape.axes:
        raise McexpError("has no axes; for a single number, write Shape(1)")
    size = tuple(known.get(axis) if isinstance(axis, str) else axis for axis in shape.axes)
    for axis, length in zip(shape.axes, size, strict=True):
        if not isinstance(length, Integral) or isinstance(length, bool) or length < 1:
            raise McexpError(
                f"has the axis {axis!r}; use {', '.join(AXES)}, a whole number from 1, or a setting that is one"
            )
    given = known.get(shape.initial, shape.initial) if isinstance(shape.initial, str) else shape.initial
    try:
        initial = np.array(given, np.float64).astype(np.int64 if shape.whole else np.float64)
        np.broadcast_to(initial, size)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise McexpError(
            f"cannot start from {shape.initial}; give a setting that is a number, or a list of {size[-1]} numbers"
        ) from None
    return Blank(size, initial, shape.kept)  # type: ignore[arg-type]
