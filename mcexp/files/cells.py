"""A column's cells as labels, numbers or yes-or-no flags."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mcexp.arrays import Flags, Floats, Indices
from mcexp.files.labels import label_text, label_value

Column: TypeAlias = pa.ChunkedArray | list[Any]  # a list where Arrow would change the cells' types
EMPTY = -1
MINUS_SIGNS = "−‐‑‒–—﹣－"

_YES = re.compile(r"true|t|yes|y|1([.,]0+)?(e\+0+)?", re.IGNORECASE)
_NO = re.compile(r"false|f|no|n|0([.,]0+)?(e\+0+)?", re.IGNORECASE)


class BadCell(Exception):
    """Raised with the cell's index, for the sheet to turn into a message with its row."""

    def __init__(self, index: int | np.integer, problem: str) -> None:
        self.index, self.problem = int(index), problem


@dataclass(frozen=True, eq=False)
class LabelColumn:
    codes: Indices  # per row: an index into `names`, or EMPTY
    names: list[str]  # distinct
    values: list[Hashable]  # the same, as numbers or tuples where the source has such types


def packed(cells: list[Any]) -> Column:
    """As an Arrow column, which is faster, where that changes no cell."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds in ({str}, {bool}, {int}, {float}, {int, float}):
        try:
            return pa.chunked_array([pa.array(cells)])
        except (OverflowError, pa.ArrowInvalid):
            pass
    return cells


def cell_at(column: Column, index: int) -> Any:
    return column[index] if isinstance(column, list) else column[index].as_py()


def to_labels(column: Column) -> LabelColumn:
    if isinstance(column, list):
        return _distinct(column)
    if pa.types.is_nested(column.type):
        return _nested_labels(column)
    encoded = column.dictionary_encode().combine_chunks()
    return _recoded(pc.fill_null(encoded.indices.cast(pa.int32()), EMPTY).to_numpy(), encoded.dictionary.to_pylist())


def combined(parts: Sequence[LabelColumn]) -> LabelColumn:
    """One tuple label from several columns."""
    codes = np.zeros(len(parts[0].codes), np.int32)
    tuples: list[tuple[Hashable, ...]] = [()]
    for part in parts:
        values = [None, *part.values]
        encoded = pa.array(codes * np.int64(len(values)) + part.codes + 1).dictionary_encode()
        codes = encoded.indices.to_numpy()
        pairs = (divmod(key, len(values)) for key in encoded.dictionary.to_pylist())
        tuples = [(*tuples[head], values[tail]) for head, tail in pairs]
    return _recoded(codes, tuples)


def to_numbers(column: Column, comma_likely: bool = False) -> Floats:
    """Finite numbers, with NaN for an empty cell."""
    if isinstance(column, list) or not _is_numeric(column.type):
        numbers = _parsed(_texts(column), comma_likely)
    else:
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
    if (infinite := np.isinf(numbers)).any():
        raise BadCell(infinite.argmax(), "is infinite; write a finite number")
    return numbers


def to_integers(column: Column) -> Indices | None:
    """None unless every cell is a plain integer: the quick way through a column of ids or steps."""
    if isinstance(column, list) or column.null_count:
        return None
    return _cast(column, pa.int64())


def to_flags(column: Column) -> Flags:
    """True or false; an empty cell is false."""
    if not isinstance(column, list) and pa.types.is_boolean(column.type):
        return pc.fill_null(column, False).to_numpy()
    labels = to_labels(column)
    yes = np.array([bool(_YES.fullmatch(name)) for name in labels.names] + [False])
    no = np.array([bool(_NO.fullmatch(name)) for name in labels.names] + [True])
    if (unknown := ~(yes | no)[labels.codes]).any():
        raise BadCell(unknown.argmax(), "is neither true nor false; write true, false, 1 or 0")
    return yes[labels.codes]


def _distinct(cells: Iterable[Any]) -> LabelColumn:
    index = {"": EMPTY}
    codes: list[int] = []
    values: list[Hashable] = []
    for value in map(label_value, cells):
        code = index.setdefault(label_text(value), len(values))
        if code == len(values):
            values.append(value)
        codes.append(code)
    return LabelColumn(np.array(codes, np.int32), list(index)[1:], values)


def _recoded(codes: Indices, cells: Sequence[Any]) -> LabelColumn:
    """Merge the cells that tidying makes equal."""
    distinct = _distinct(cells)
    if len(distinct.names) < len(cells):
        codes = np.append(distinct.codes, np.int32(EMPTY))[codes]
    return LabelColumn(codes, distinct.names, distinct.values)


def _nested_labels(column: pa.ChunkedArray) -> LabelColumn:
    if not pa.types.is_struct(column.type) and not pa.types.is_map(column.type):
        sizes = pc.unique(pc.list_value_length(column)).drop_null().to_pylist()
        if len(sizes) == 1 and sizes[0]:
            return combined([to_labels(pc.list_element(column, place)) for place in range(sizes[0])])
    return _distinct(column.to_pylist())


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> NDArray[Any] | None:
    try:
        column[:100].cast(kind)  # Arrow is slow to fail on a whole column
        return column.cast(kind).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def _texts(column: Column) -> pa.ChunkedArray:
    if isinstance(column, list) or not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        labels = to_labels(column)
        return pa.chunked_array([pa.array(["", *labels.names], pa.string()).take(labels.codes + 1)])
    return column


def _parsed(texts: pa.ChunkedArray, comma_likely: bool) -> Floats:
    """Read a whole column with a decimal point or with a decimal comma, whichever fits all of it."""
    plain = None if comma_likely else _cast(texts, pa.float64())
    if plain is not None and np.count_nonzero(np.isnan(plain)) == texts.null_count:
        return plain
    encoded = pc.fill_null(texts, "").dictionary_encode().combine_chunks()
    codes = encoded.indices.to_numpy()
    cells = pc.utf8_trim_whitespace(pc.utf8_normalize(encoded.dictionary, "NFKC"))
    cells = pc.replace_substring_regex(cells, f"[{MINUS_SIGNS}]", "-")
    filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False)
    point, comma = _in_notation(cells, ".", ","), _in_notation(cells, ",", ".")
    not_point, not_comma = filled & np.isnan(point), filled & np.isnan(comma)
    if (neither := not_point & not_comma).any():
        raise BadCell(neither[codes].argmax(), "is not a number; write one such as -2.5")
    if not_point.any() and not_comma.any():
        index = max(not_point[codes].argmax(), not_comma[codes].argmax())
        raise BadCell(index, "has another decimal mark than the rows above; use one mark throughout")
    if not_point.any() or not_comma.any():
        return (comma if not_point.any() else point)[codes]
    unclear = filled & (point != comma)
    if not comma_likely:
        unclear &= pc.match_substring(cells, ",").to_numpy(zero_copy_only=False)
    if unclear.any():
        index = unclear[codes].argmax()
        small, large = sorted((point[codes[index]], comma[codes[index]]), key=abs)
        raise BadCell(index, f"could mean {small:g} or {large:g}; add a fourth decimal or drop the separator")
    return point[codes]


def _in_notation(cells: pa.Array, decimal: str, thousands: str) -> Floats:
    """NaN where a cell is no number in this notation."""
    group = f"[{thousands} '’]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    fits = pc.match_substring_regex(cells, rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$")
    digits = pc.replace_substring_regex(pc.if_else(fits, cells, "nan"), group, "")
    return pc.replace_substring(digits, decimal, ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
