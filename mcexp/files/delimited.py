"""CSV and its relatives: find the separator and the header, then split the rest."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mcexp.errors import McexpError
from mcexp.files.table import Grid

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # rows
Score = Callable[[Sequence[Any]], int]  # how many of a row's cells are known column names


def find_header(rows: Sequence[Sequence[Any]], score: Score) -> tuple[tuple[int, int], int]:
    """The merit and index of the row most like a header: most known names, else most cells, else first."""

    def merit(row: Sequence[Any]) -> tuple[int, int]:
        names = score(row)
        return (names, 0) if names > 1 else (0, sum(cell not in ("", None) for cell in row))

    merits = [merit(row) for row in rows] or [(0, 0)]
    return max(merits), merits.index(max(merits))


def read_delimited(data: bytes, name: str, score: Score) -> Grid:
    heads = {mark: _head(data, mark) for mark in SEPARATORS}
    found = {mark: find_header([row for row, _ in head], score) for mark, head in heads.items()}
    separator = max(found, key=lambda mark: found[mark][0])
    if not heads[separator]:
        return Grid([], lambda place: [], [])
    above = found[separator][1]
    header, lines = heads[separator][above]
    header = [cell.strip() for cell in header]
    for row, end in heads[separator][above + 1 : above + 2]:
        if re.fullmatch(r"[ :]*--[-: ]*", "".join(row)):  # the rule under a Markdown header
            above, lines = above + 1, end
    try:
        columns = _split_quickly(data, separator, len(header), lines)
    except pa.ArrowInvalid:
        unpaired = data.count(b'"') % 2 == 1  # an unclosed quote would swallow the rows below it
        rows = islice(_reader(data, separator, strict=unpaired), above + 1, None)
        columns = _split_ragged(rows, separator, len(header), name, above + 2)
    kept = _filled_rows(columns)
    if len(kept) < len(columns[0]):
        columns = [column.take(kept) for column in columns]
    return Grid(header, columns.__getitem__, kept + above + 2, comma_likely=separator == ";")


def _reader(data: bytes, separator: str, strict: bool = False) -> Any:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)


def _head(data: bytes, separator: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the number of the line that it ends on."""
    reader = _reader(data, separator)
    return [(row, reader.line_num) for row in islice(reader, HEADER_WITHIN)]


def _split_quickly(data: bytes, separator: str, width: int, skipped: int) -> list[pa.ChunkedArray]:
    """Arrow is many times faster than `csv`, but needs rows of one width and tidy quotes."""
    has_quotes = b'"' in data
    if has_quotes and (data.count(b'"') % 2 or f'{separator} "'.encode() in data):
        raise pa.ArrowInvalid
    names = [str(place) for place in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=names, block_size=1 << 22),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ).columns


def _split_ragged(
    rows: Iterable[list[str]], separator: str, width: int, name: str, first: int
) -> list[pa.ChunkedArray]:
    def evened() -> Iterator[list[str]]:
        for number, row in enumerate(rows, first):
            if len(row) > width:
                row = _tuples_rejoined(row, separator)
                if any(cell.strip() for cell in row[width:]):
                    raise McexpError(
                        f"{name}, row {number}: {len(row)} cells under a header of {width}; "
                        f"put quotes around any cell that holds {separator!r}"
                    )
            yield row if len(row) == width else (row + [""] * width)[:width]

    remaining, chunks = evened(), []
    while block := list(islice(remaining, 2000)):
        chunks.append([pa.array(cells, pa.string()) for cells in zip(*block, strict=True)])
    return [pa.chunked_array([chunk[place] for chunk in chunks], pa.string()) for place in range(width)]


def _tuples_rejoined(row: list[str], separator: str) -> list[str]:
    """People type `(0, 1)` without quotes."""
    cells: list[str] = []
    depth = 0
    for cell in row:
        if depth > 0:
            cells[-1] += f"{separator} {cell}"
        else:
            cells.append(cell)
        depth = max(0, depth + sum(map(cell.count, "([")) - sum(map(cell.count, ")]")))
    return row if depth else cells


def _filled_rows(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not filled.all():
            filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()
    return np.flatnonzero(filled)
