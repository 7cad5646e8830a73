"""A sheet from a file, whose suffix chooses the reader, or from a DataFrame."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from mcexp.errors import McexpError
from mcexp.files.cells import Column, packed
from mcexp.files.delimited import read_delimited
from mcexp.files.headers import HEADER_WITHIN, Score, below_header, find_header
from mcexp.files.labels import label_text, label_value
from mcexp.files.messages import listed
from mcexp.files.opening import SHEET_FORMATS, known_suffix, reading
from mcexp.files.sheet import Chosen, Known, RawSheet, Sheet, name_key

if TYPE_CHECKING:
    import pandas as pd

MAX_WORKBOOK_BYTES = 10**9  # unpacked
MAX_ROWS = 200_000_000


def parse_sheet(
    source: "bytes | pd.DataFrame",
    name: str,
    known: Known,
    chosen: Chosen | None = None,
    option: str = "",
    sheet_name: str | None = None,
) -> Sheet:
    """A sheet with at least one row, from a file's contents or a DataFrame.

    `known` maps each role to its usual column names, by which the header row is found.
    """
    chosen = chosen or {}
    names = {name_key(name) for role, usual in (*known.items(), *chosen.items()) for name in (role, *usual)}
    names |= {name_key(part) for wanted in chosen.values() for name in wanted for part in name.split(",")}

    def score(row: Iterable[str]) -> int:
        return len(names.intersection(map(name_key, row)))

    raw = _parse(source, name, score, sheet_name) if isinstance(source, bytes) else _frame(source)
    if not len(raw.rows):
        problem = "has no rows below its header" if any(raw.header) else "is empty"
        raise McexpError(f"{name} {problem}; check that it was saved in full")
    return Sheet(name, raw, known, chosen, option)


def _parse(data: bytes, name: str, score: Score, sheet_name: str | None) -> RawSheet:
    form = SHEET_FORMATS[known_suffix(name, SHEET_FORMATS)]
    if form == "workbook":
        return _workbook(data, name, score, sheet_name)
    if form == "parquet":
        return _parquet(data, name)
    with reading(name):
        return _json(data.decode("utf-8-sig"), name) if form == "json" else read_delimited(data, name, score)


def _parquet(data: bytes, name: str) -> RawSheet:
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

    return RawSheet(schema.names, load, range(1, file.metadata.num_rows + 1))


def _json(text: str, name: str) -> RawSheet:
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
    return RawSheet(list(columns), lambda place: packed(list(columns.values())[place]), rows)


def _records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Objects one after another, or one array of them. Neither pandas nor Arrow would name a bad row."""
    decode, find_next = json.JSONDecoder().raw_decode, re.compile(r"\s*(?=\S)").match
    line, start, end = 1, 0, 0
    while found := find_next(text, end):
        line, start = line + text.count("\n", start, found.end()), found.end()
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too long or too deep")
            raise McexpError(f"{name}, row {line}: not valid JSON ({cause}); mend or delete it") from None
        yield from enumerate(value, line) if isinstance(value, list) else [(line, value)]


def _workbook(data: bytes, name: str, score: Score, sheet_name: str | None) -> RawSheet:
    import openpyxl  # pandas would call it too, but more slowly, and would lose errors such as #DIV/0!

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_WORKBOOK_BYTES:
            raise McexpError(f"{name} unpacks to more than the limit of 1 GB; save the sheet as CSV")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            page, above = _find_sheet(book.worksheets, name, score, sheet_name)
            columns = list(zip_longest(*islice(_text_rows(page), above, None), fillvalue=""))
    except McexpError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise McexpError(f"{name} is no readable xlsx workbook; save it again as xlsx or CSV") from None
    return below_header([pa.chunked_array([column], pa.string()) for column in columns], above)


def _text_rows(page: Any) -> Iterator[list[str]]:
    page.reset_dimensions()  # some writers state a wrong size
    return ([label_text(label_value(cell)) for cell in row] for row in page.values)


def _find_sheet(pages: list[Any], name: str, score: Score, wanted: str | None) -> tuple[Any, int]:
    """The sheet with the likeliest header, and the number of rows above that."""
    found = {
        page: find_header(list(islice(_text_rows(page), HEADER_WITHIN)), score)
        for page in pages
        if wanted is None or page.title.casefold() == wanted.casefold()
    }
    if not found:
        raise McexpError(f"{name} has no sheet {wanted!r}; choose among {listed(page.title for page in pages)}")
    best = max(found, key=lambda page: found[page].merit)
    rivals = [page.title for page, header in found.items() if header.merit[0] >= max(found[best].merit[0], 1)]
    if len(rivals) > 1:
        raise McexpError(f"{name} has a table on each of the sheets {listed(rivals)}; choose or keep one sheet")
    return best, found[best].above


def _frame(frame: "pd.DataFrame") -> RawSheet:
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

    return RawSheet([str(column) for column in frame.columns], load, rows)
