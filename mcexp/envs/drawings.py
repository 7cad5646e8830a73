"""A grid that the user has drawn in text, with a letter for each cell: what tracks and mazes share."""

import re
from collections.abc import Mapping
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.files.opening import read_text, reading

MAX_CELLS = 40_000
Size = list[int] | None  # rows and columns, the smaller first, where a file states them


def packed(line: str) -> str:
    """A line without whatever may stand between its cells."""
    return re.sub(r"""[\s,;|"']""", "", line)


def drawn_lines(path: Path, letters: str) -> tuple[dict[str, str], Size]:
    """The lines in upper case, by their place, less the titles and the `rows,columns` line above the drawing."""
    with reading(path):
        text = read_text(path)
    lines, stated, begun = {}, None, False
    for number, line in enumerate(text.upper().splitlines(), 1):
        cells = packed(line)
        if not begun and (size := re.fullmatch(r"\W*(\d{1,9})[\s,;X]+(\d{1,9})\W*", line)):
            stated = sorted(map(int, size.groups()))
        elif begun or not cells or 2 * sum(cell in letters for cell in cells) > len(cells):
            lines[f"line {number}"] = line
            begun |= bool(cells)
    return lines, stated


def check_rows(source: object, rows: Mapping[str, str], letters: str, legend: str, stated: Size = None) -> None:
    """Refuse anything but a rectangle of `letters`. There must be a row."""
    if sum(map(len, rows.values())) > MAX_CELLS:
        raise McexpError(f"{source} has over the limit of {MAX_CELLS:,} cells; draw a smaller one")
    width = len(next(iter(rows.values())))
    for place, cells in rows.items():
        if strangers := [cell for cell in cells if cell not in letters]:
            raise McexpError(f"{source}, {place}: {strangers[0]!r} is no cell; use {legend}")
        if len(cells) != width:
            mend = "make them equal" + ", and draw the floor with dots" * any(" " in row for row in rows.values())
            raise McexpError(f"{source}, {place}: {len(cells)} cells, where the first row has {width}; {mend}")
    if stated and stated != sorted([len(rows), width]):
        raise McexpError(f"{source} has {len(rows)} rows of {width} cells, unlike its size line; mend either")
