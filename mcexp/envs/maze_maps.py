"""The user's maze, from a setting or a file, as rows of # (wall), . (floor), S (start) and G (goal)."""

import re
from collections.abc import Mapping
from pathlib import Path

from mcexp.envs.drawings import Size, check_rows, drawn_lines, packed
from mcexp.errors import McexpError

LETTERS = "#. SG"
LEGEND = "# for a wall, . or a space for floor, S for the start and G for the goal"


def given_maze(drawing: str | list[str]) -> list[str]:
    """A list of rows, or one text with a slash or a new line between them."""
    lines = re.findall(r"[^/\r\n]+", drawing) if isinstance(drawing, str) else drawing
    return _marks("env.map", {f"row {number}": line.upper() for number, line in enumerate(lines, 1)})


def read_maze(path: Path) -> list[str]:
    """A space is floor, unless the drawing shows that it is only a margin or a gap between cells."""
    lines, stated = drawn_lines(path, LETTERS)
    rows = {place: _joined(line) for place, line in lines.items() if line}
    trimmed = {place: row.strip() for place, row in rows.items() if row.strip()}
    is_dotted = any("." in row for row in trimmed.values())
    if is_dotted and not any(re.search(r"\S\S", row) for row in trimmed.values()):
        rows = {place: packed(row) for place, row in trimmed.items()}
    elif is_dotted or all(row[0] == row[-1] == "#" for row in trimmed.values()):
        rows = trimmed
    return _marks(path, rows, stated)


def _joined(line: str) -> str:
    """A spreadsheet's row as plain text, with a space for each empty cell."""
    cells = [re.sub(r"\s", " ", cell) for cell in re.split(r"[\t,;|]", re.sub("[\"']", "", line))]
    return cells[0] if len(cells) == 1 else "".join(cell.strip() or " " for cell in cells)


def _marks(source: object, rows: Mapping[str, str], stated: Size = None) -> list[str]:
    if not rows:
        raise McexpError(f"{source} holds no maze; draw one with {LEGEND}")
    check_rows(source, rows, LETTERS, LEGEND, stated)
    for letter, meaning in (("S", "start"), ("G", "goal")):
        if not any(letter in row for row in rows.values()):
            raise McexpError(f"{source} has no {meaning}; mark a cell {letter}")
    return [row.replace(" ", ".") for row in rows.values()]
