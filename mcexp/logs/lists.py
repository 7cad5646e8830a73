"""Logs whose cells hold lists: a row is an episode, as in Minari, or any run of steps, as in RLlib."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mcexp.arrays import Indices
from mcexp.errors import McexpError
from mcexp.files.cells import Column, cell_at, packed
from mcexp.files.messages import quoted
from mcexp.files.sheet import RawSheet, Sheet
from mcexp.logs.columns import FLAGS, IGNORE, ROLES, like_endings


def holds_lists(sheet: Sheet) -> bool:
    rewards = sheet.columns("reward")[0]
    if not _is_list(cell_at(rewards, 0)):
        return False
    if (_flattened(sheet, "reward", rewards)[1] != 1).any():
        return True
    # d3rlpy keeps each step's reward in a list of one, but not its flags.
    flags = [cell_at(sheet.columns(role)[0], 0) for role in FLAGS if sheet.has(role)]
    return (not sheet.has("step") or _is_list(cell_at(sheet.columns("step")[0], 0))) and all(map(_is_list, flags))


def one_row_per_step(sheet: Sheet) -> Sheet:
    lengths = _flattened(sheet, "reward", sheet.columns("reward")[0])[1]
    if lengths.min() == 0:
        raise sheet.error(int(lengths.argmin()), "the list of rewards is empty; delete this episode")
    row = np.repeat(np.arange(len(sheet)), lengths)
    step = np.arange(len(row)) - (lengths.cumsum() - lengths)[row]
    if not sheet.has("episode") and "id" in sheet.raw.header and "episode" not in sheet.chosen:
        sheet = replace(sheet, chosen={**sheet.chosen, "episode": ["id"]})

    is_batch = sheet.has("episode") and _is_list(cell_at(sheet.columns("episode")[0], 0))
    if is_batch:  # unless the list is one name of several parts
        is_batch = np.array_equal(_flattened(sheet, "episode", sheet.columns("episode")[0])[1], lengths)

    columns: dict[str, list[Column]] = {}
    for role in filter(sheet.has, (role for role in ROLES if role != IGNORE)):
        for column in sheet.columns(role):
            if (is_batch or role != "episode") and _is_list(cell_at(column, 0), or_dict=True):
                cells, sizes = _flattened(sheet, role, column, lengths)
                _check_sizes(sheet, role, sizes, lengths)
                places = (sizes.cumsum() - sizes)[row] + step
                if role == "state" and not sheet.has("next_state"):
                    following = np.where(step + 1 < sizes[row], places + 1, -1)
                    columns.setdefault("next_state", []).append(_taken(cells, following))
            elif role == "step":
                continue  # the episode's length
            elif role in ("state", "next_state") and (is_batch or (role == "state" and lengths.max() > 1)):
                raise sheet.error(
                    lengths.argmax(),
                    f"column {quoted(sheet.title(role))} has one entry for several steps; "
                    "save a list of the states, unpacked (in RLlib: output_compress_columns=[])",
                )
            else:  # one value for the episode; a flag belongs to its last step
                cells, places = column, np.where((role in FLAGS) & (step + 1 < lengths[row]), -1, row)
            columns.setdefault(role, []).append(_taken(cells, places))
    if not is_batch:
        columns.setdefault("step", [pa.chunked_array([step])])
    others = dict(_like_endings_by_step(sheet, lengths, row, step))

    header, chosen = [], {}
    for role, parts in columns.items():
        title = sheet.title(role) if sheet.has(role) else role
        chosen[role] = [title] if len(parts) == 1 else [f"{role} {place + 1}" for place in range(len(parts))]
        header += chosen[role]
    raw = RawSheet(
        [*header, *others], [*chain(*columns.values(), others.values())].__getitem__, np.asarray(sheet.raw.rows)[row]
    )
    return replace(sheet, raw=raw, chosen=chosen)


def _like_endings_by_step(sheet: Sheet, lengths: Indices, row: Indices, step: Indices) -> Iterator[tuple[str, Column]]:
    """The columns with no role that must still be checked for an ending."""
    for title in like_endings(sheet):
        with suppress(McexpError):
            as_flag = replace(sheet, chosen={"done": [title]})
            (column,) = as_flag.columns("done")
            places = np.where(step + 1 < lengths[row], -1, row)
            if _is_list(cell_at(column, 0)):
                column, sizes = _flattened(as_flag, "done", column)
                places = np.where(step < sizes[row], (sizes.cumsum() - sizes)[row] + step, -1)
            yield title, _taken(column, places)


def _is_list(cell: Any, or_dict: bool = False) -> bool:
    if isinstance(cell, str):
        return cell.lstrip().startswith("[")
    return isinstance(cell, list | tuple | np.ndarray) or (or_dict and isinstance(cell, dict))


def _flattened(sheet: Sheet, role: str, column: Column, lengths: Indices | None = None) -> tuple[Column, Indices]:
    """The items of all the column's lists, and each list's size."""
    if not isinstance(column, list):
        kind = column.type
        if (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and not pa.types.is_nested(kind.value_type):
            return pc.list_flatten(column), pc.fill_null(pc.list_value_length(column), 0).to_numpy().astype(int)
        column = column.to_pylist()
    lists = [_as_list(sheet, role, index, cell) for index, cell in enumerate(column)]
    if lengths is not None and role == "state" and _is_part_by_part(lists, lengths):
        lists = [list(zip(*parts, strict=True)) for parts in lists]
    return packed(list(chain.from_iterable(lists))), np.array([len(items) for items in lists])


def _as_list(sheet: Sheet, role: str, index: int, cell: Any) -> list[Any]:
    try:
        if isinstance(cell, str):
            cell = json.loads(cell) if "true" in cell or "false" in cell else ast.literal_eval(cell.strip())
        if isinstance(cell, dict):  # Minari keeps a Dict space as one list per key
            return list(zip(*(cell[key] for key in sorted(cell)), strict=True))
        return cell.tolist() if isinstance(cell, np.ndarray) else list(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        title = quoted(sheet.title(role))
        raise sheet.error(index, f"column {title} holds no list; write one such as [1, 2, 3]") from None


def _is_part_by_part(lists: list[list[Any]], lengths: Indices) -> bool:
    """Minari keeps a Tuple space as one list per part."""
    pairs = list(zip(lists, lengths.tolist(), strict=True))
    return any(len(parts) != length + 1 for parts, length in pairs) and all(
        isinstance(part, list | tuple | np.ndarray) and len(part) == length + 1
        for parts, length in pairs
        for part in parts
    )


def _check_sizes(sheet: Sheet, role: str, sizes: Indices, lengths: Indices) -> None:
    wrong = (sizes != lengths) & ~((role == "state") & (sizes == lengths + 1))
    if wrong.any():
        index = int(wrong.argmax())
        raise sheet.error(
            index,
            f"column {quoted(sheet.title(role))} has {sizes[index]} entries for {lengths[index]} rewards; "
            "give one for each step, and at most one more state",
        )


def _taken(column: Column, places: Indices) -> Column:
    """A place of -1 gives an empty cell."""
    if isinstance(column, list):
        return [None if place < 0 else column[place] for place in places.tolist()]
    return column.take(pa.array(places, mask=places < 0))
