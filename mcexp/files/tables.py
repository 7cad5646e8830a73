"""Open a table: CSV, TSV, xlsx, JSON Lines, Parquet or a DataFrame. The contents tell the format."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from mcexp.errors import McexpError
from mcexp.files.cells import Column, label_text, label_value, packed
from mcexp.files.delimited import HEADER_WITHIN, Score, find_header, read_delimited
from mcexp.files.table import Chosen, Grid, Known, Table, listed, name_key

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 4 * 10**9
MAX_WORKBOOK_BYTES = 10**9  # unpacked
MAX_ROWS = 200_000_000
_BETWEEN_RECORDS = r"(?:\s+|(?:#|//|```).*)*+"  # space, comments and code fences


def read_table(path: str | Path, known: Known) -> Table:
    """`known` maps each role to its usual column names, by which the header row is found."""
    return parse_table(read_bytes(path), str(path), known)


def read_bytes(path: str | Path) -> bytes:
    file = Path(path).expanduser()
    try:
        if file.stat().st_size > MAX_BYTES:
            raise McexpError(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB; split it")
        return file.read_bytes()
    except OSError as error:
        raise McexpError(f"cannot read {path}: {error.strerror}; check the path") from None


def parse_table(
    source: "bytes | pd.DataFrame",
    name: str,
    known: Known,
    chosen: Chosen | None = None,
    option: str = "",
    sheet: str | None = None,
) -> Table:
    """A table with at least one row, from a file's contents or a DataFrame."""
    chosen = chosen or {}
    names = {name_key(name) for role, usual in (*known.items(), *chosen.items()) for name in (role, *usual)}
    names |= {name_key(part) for wanted in chosen.values() for name in wanted for part in name.split(",")}

    def score(row: Iterable[Any]) -> int:
        return len(names.intersection(name_key(cell) for cell in row if isinstance(cell, str)))

    grid = _parse(source, name, score, sheet) if isinstance(source, bytes) else _frame(source)
    if not len(grid.rows):
        problem = "has no rows below its header" if any(grid.header) else "is empty"
        raise McexpError(f"{name} {problem}; check that it was saved in full")
    return Table(name, grid, known, chosen, option)


def not_utf8(name: str) -> McexpError:
    return McexpError(f"{name} is not UTF-8 text, xlsx or Parquet; save it as one (in Excel: CSV UTF-8)")


def _parse(data: bytes, name: str, score: Score, sheet: str | None) -> Grid:
    if data.startswith(b"PK\x03\x04"):
        return _workbook(data, name, score, sheet)
    if sheet is not None:
        raise McexpError(f"{name} is no workbook, so it has no sheet {sheet!r}; leave the sheet out")
    if data.startswith(b"PAR1"):
        return _parquet(data, name)
    try:
        if re.match(rf"\ufeff?{_BETWEEN_RECORDS}(\[\s*)?\{{", data[:65536].decode(errors="replace")):
            return _json(data.decode("utf-8-sig"), name)
        return read_delimited(data, name, score)
    except UnicodeDecodeError:
        raise not_utf8(name) from None
    except csv.Error as error:
        raise McexpError(f"{name} is no readable CSV ({error}); look for an unclosed quote") from None


def _parquet(data: bytes, name: str) -> Grid:
    import pyarrow.parquet as pq

    damaged = McexpError(f"{name} is a damaged or unfinished Parquet file; write it again")
    try:
        schema = pq.ParquetFile(pa.BufferReader(data)).schema_arrow
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts)
    except (pa.ArrowException, OSError):
        raise damaged from None
    if file.metadata.num_rows > MAX_ROWS:
        raise McexpError(f"{name} has more than the limit of {MAX_ROWS:,} rows; split it")

    @lru_cache(1)
    def load(place: int) -> Column:
        try:
            return file.read([schema.names[place]]).column(0)
        except (pa.ArrowException, OSError):
            raise damaged from None

    return Grid(schema.names, load, range(1, file.metadata.num_rows + 1))


def _json(text: str, name: str) -> Grid:
    columns: dict[str, list[Any]] = {}
    rows: list[int] = []
    for number, record in _records(text, name):
        if not isinstance(record, dict):
            raise McexpError(f'{name}, row {number}: not a JSON object; write each row as {{"name": value, ...}}')
        if record.keys() != columns.keys():
            columns |= {key: [None] * len(rows) for key in record if key not in columns}
        for key, cells in columns.items():
            cells.append(record.get(key))
        rows.append(number)
    return Grid(list(columns), lambda place: packed(list(columns.values())[place]), rows)


def _records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Objects one after another, or one array of them."""
    decode, find_next = json.JSONDecoder().raw_decode, re.compile(f"{_BETWEEN_RECORDS}(?=.)").match
    line, start, end = 1, 0, 0
    while found := find_next(text, end):
        line, start = line + text.count("\n", start, found.end()), found.end()
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too long or too deep")
            raise McexpError(f"{name}, row {line}: not valid JSON ({cause}); mend or delete it") from None
        yield from enumerate(value, line) if isinstance(value, list) else [(line, value)]


def _workbook(data: bytes, name: str, score: Score, sheet: str | None) -> Grid:
    import openpyxl

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_WORKBOOK_BYTES:
            raise McexpError(f"{name} unpacks to more than the limit of 1 GB; save the sheet as CSV")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            page, above = _find_sheet(book.worksheets, name, score, sheet)
            header, *body = list(page.iter_rows(min_row=above + 1, values_only=True)) or [()]
    except McexpError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise McexpError(f"{name} is no readable xlsx workbook; save it again as xlsx or CSV") from None
    rows = {n: row for n, row in enumerate(body, above + 2) if any(label_value(c) is not None for c in row)}

    def load(place: int) -> Column:
        cells = (row[place] if place < len(row) else None for row in rows.values())
        return packed([label_text(label_value(cell)) for cell in cells])

    return Grid([label_text(label_value(cell)) for cell in header], load, list(rows))


def _find_sheet(pages: list[Any], name: str, score: Score, wanted: str | None) -> tuple[Any, int]:
    found = {}
    for page in pages:
        if wanted is None or page.title.casefold() == wanted.casefold():
            page.reset_dimensions()  # some writers state a wrong size
            found[page] = find_header(list(islice(page.values, HEADER_WITHIN)), score)
    if not found:
        raise McexpError(f"{name} has no sheet {wanted!r}; choose among {listed(page.title for page in pages)}")
    best = max(found, key=lambda page: found[page][0])
    rivals = [page.title for page, (merit, _) in found.items() if merit[0] >= max(found[best][0][0], 1)]
    if len(rivals) > 1:
        raise McexpError(f"{name} has a table on each of the sheets {listed(rivals)}; choose or keep one sheet")
    return best, found[best][1]


def _frame(frame: "pd.DataFrame") -> Grid:
    """Rows are numbered from 0, as `iloc` takes them."""
    import pandas as pd

    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    rows: Any = range(len(frame))
    if frame.shape[1] and frame.iloc[:, 0].hasnans:
        rows = np.flatnonzero(frame.notna().any(axis=1))
        frame = frame.iloc[rows]

    def load(place: int) -> Column:
        series = frame.iloc[:, place]
        kind = series.cat.categories.dtype if series.dtype == "category" else series.dtype
        if (kind.kind not in "biuf" and not isinstance(kind, pd.StringDtype)) or isinstance(kind, pd.SparseDtype):
            return packed(series.astype(object).where(series.notna(), None).tolist())
        array = pa.array(series)
        return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])

    return Grid([str(column) for column in frame.columns], load, rows)
