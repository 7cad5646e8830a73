"""CSV and TSV: find the separator and the header, and let Arrow split the rows."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mcexp.errors import McexpError
from mcexp.files.headers import HEADER_WITHIN, Score, below_header, find_header
from mcexp.files.sheet import RawSheet

SEPARATORS = ",;\t|"


def read_delimited(data: bytes, name: str, score: Score) -> RawSheet:
    start = data.decode("utf-8-sig")[: csv.field_size_limit()]
    lines = list(islice(io.StringIO(start, newline=""), HEADER_WITHIN))
    heads = {mark: [next(csv.reader([line], delimiter=mark)) for line in lines] for mark in SEPARATORS}
    found = {mark: find_header(head, score) for mark, head in heads.items()}
    separator = max(found, key=lambda mark: found[mark].merit)
    if found[separator].merit == (0, 0):
        return RawSheet([], lambda place: [], [])
    above = found[separator].above
    width = len(next(csv.reader(lines[above:], delimiter=separator, skipinitialspace=True)))
    if b'"' in data:  # Arrow takes a quote after a space for part of the cell
        data = re.sub(re.escape(separator).encode() + b' +"', f'{separator}"'.encode(), data)
    try:
        columns = _columns(data, name, separator, width, above)
    except pa.ArrowInvalid:
        raise McexpError(f"{name} is no readable CSV; look for an unclosed quote") from None
    if b'"' in data and data.count(b'"') % 2:
        _refuse_swallowed_rows(columns, name, above)
    return below_header(columns, above, comma_likely=separator == ";")


def _columns(data: bytes, name: str, separator: str, width: int, above: int) -> list[pa.ChunkedArray]:
    """From the header down. Rows may have fewer or more empty cells at their end than the header has."""
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    def split(text: bytes, skipped: int, handler: object) -> pa.Table:
        names = [str(place) for place in range(width)]
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            # With threads, Arrow would not know a row's number.
            pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=names, block_size=1 << 22, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    rows = split(data, above, set_aside)
    if uneven:
        evened = "".join(_evened(row, name, separator) for row in uneven)
        rows = pa.concat_tables([rows, split(evened.encode(), 0, None)])
        places = [row.number - above - 1 for row in uneven]
        rows = rows.take(np.append(np.delete(np.arange(len(rows)), places), places).argsort())
    return rows.columns


def _evened(row: pyarrow.csv.InvalidRow, name: str, separator: str) -> str:
    text, extra = row.text.rstrip(" "), row.actual_columns - row.expected_columns
    if extra < 0:
        return f"{text}{separator * -extra}\n"
    if not text.replace(" ", "").endswith(separator * extra):
        raise McexpError(
            f"{name}, row {row.number}: {row.actual_columns} cells under a header of {row.expected_columns}; "
            f"put quotes around any cell that holds {separator!r}"
        )
    return f"{text.rsplit(separator, extra)[0]}\n"


def _refuse_swallowed_rows(columns: Sequence[pa.ChunkedArray], name: str, above: int) -> None:
    """Arrow reads all that follows an unclosed quote as one cell."""
    for column in columns:
        if (index := pc.index(pc.match_substring_regex(column, "[\r\n]"), True).as_py()) >= 0:
            raise McexpError(f"{name}, row {above + index + 1}: a cell has an unclosed quote; close it")
