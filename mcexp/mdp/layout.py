"""Where to draw each state. Plain data, so that it can be stored with a run."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Panel:
    """One grid of states."""

    states: list[list[int]]  # [row][column] -> state index, or -1 where there is none
    title: str = ""
    # A letter per cell: S start, G goal, g lesser goal, H hazard, # wall, a dot, or any other to be shown.
    marks: list[str] = field(default_factory=list)
    walls: list[list[int]] = field(default_factory=list)  # [row, column] of each cell with a thin wall on its right


@dataclass(frozen=True)
class Layout:
    panels: list[Panel]
    symbols: list[str]  # a short glyph per action: an arrow, H or S
    kind: Literal["grid", "line", "track"] = "grid"  # line: one row, drawn as a graph; track: drawn with paths
    row_title: str = ""
    column_title: str = ""
    row_labels: list[str] = field(default_factory=list)
    column_labels: list[str] = field(default_factory=list)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        return cls(**{**fields, "panels": [Panel(**panel) for panel in fields["panels"]]})
