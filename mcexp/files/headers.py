"""Find the header among the first rows of a CSV file or a workbook, and drop the empty rows below it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mcexp.files.sheet import RawSheet

HEADER_WITHIN = 100  # rows
Score = Callable[[Sequence[str]], int]  # how many of a row's cells are known column names


class Header(NamedTuple):
    merit: tuple[int, int]  # its known names; failing those, its cells
    above: int  # the number of rows above it


def find_header(rows: Sequence[Sequence[str]], score: Score) -> Header:
    """The row most like a header: most known names, else most cells, else first."""

    def merit(row: Sequence[str]) -> tuple[int, int]:
        names = score(row)
        return (names, 0) if names > 1 else (0, sum(bool(cell.strip()) for cell in row))

    merits = [merit(row) for row in rows] or [(0, 0)]
    return Header(max(merits), merits.index(max(merits)))


def below_header(columns: Sequence[pa.ChunkedArray], above: int, comma_likely: bool = False) -> RawSheet:
    """`columns` hold text, and start with the header."""
    header = [column[0].as_py().strip() for column in columns]
    columns = [column[1:] for column in columns]
    filled = np.zeros(len(columns[0]) if columns else 0, bool)
    for column in columns:
        if not filled.all():
            filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()
    if not filled.all():
        columns = [column.filter(filled) for column in columns]
    return RawSheet(header, columns.__getitem__, np.flatnonzero(filled) + above + 2, comma_likely)
