"""The layouts in which other libraries save their logs, brought to the one that the rest of the reader knows."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mcexp.arrays import Flags, Floats
from mcexp.errors import McexpError
from mcexp.files.cells import Column, LabelColumn
from mcexp.files.messages import listed, quoted
from mcexp.files.numpy_files import MAX_INPUT_GB, readers, unpacking
from mcexp.files.sheet import Chosen, RawSheet, Sheet, name_key
from mcexp.logs.columns import FLAGS, ROLES, like_endings

OPEN_BANDIT = {"state": "position", "action": "item_id", "reward": "click"}


def array_sheet(data: bytes, name: str, chosen: Chosen, option: str) -> Sheet:
    """An .npz with an array for each column, as d3rlpy and D4RL have them. Others that it holds are passed over."""
    with unpacking(name):
        held = readers(zipfile.ZipFile(io.BytesIO(data)), name, MAX_INPUT_GB)
        named = Sheet(name, RawSheet(list(held), lambda place: [], []), ROLES, chosen, option)
        used = [key for role in filter(named.has, ROLES) for key in named.title(role).split(",")]
        arrays = {key: held[key]() for key in [*used, *like_endings(named)]}
    rewards = arrays[named.title("reward")]
    if not (length := len(rewards) if rewards.ndim else 0):
        raise McexpError(f"{name} has no rewards; check that it was saved in full")
    fitting = {key: array for key, array in arrays.items() if array.shape[:1] == (length,) and array.size}
    columns = {key: array.reshape(length, -1) for key, array in fitting.items() if array.dtype.kind in "biufUS"}
    for key in used:
        if key not in columns:
            raise McexpError(
                f"{name}: the array {quoted(key)} must hold a number or label for each of {length} rewards"
            )

    def load(place: int) -> Column:
        rows = list(columns.values())[place]
        native = float if rows.dtype.kind == "f" else rows.dtype.newbyteorder("=")
        cells = pa.array(rows.ravel().astype(native, copy=False))
        if rows.shape[1] > 1:
            cells = pa.FixedSizeListArray.from_arrays(cells, rows.shape[1])
        return pa.chunked_array([cells])

    return replace(named, raw=RawSheet(list(columns), load, range(length)))


def with_one_policy(sheet: Sheet) -> Sheet:
    """RLlib wraps a batch in `policy_batches`, even where there is one policy."""
    if "policy_batches" not in sheet.raw.header:
        return sheet
    wrapped = sheet.raw.load(list(sheet.raw.header).index("policy_batches"))
    cells = wrapped if isinstance(wrapped, list) else wrapped.to_pylist()
    policies = sorted({policy for cell in cells if isinstance(cell, dict) for policy in cell})
    if len(policies) != 1:
        raise McexpError(f"{sheet.name} has the batches of the policies {listed(policies)}; save one policy's alone")
    batches = [cell.get(policies[0]) if isinstance(cell, dict) else None for cell in cells]
    for index in (index for index, batch in enumerate(batches) if not isinstance(batch, dict)):
        raise sheet.error(index, "there is no batch under policy_batches; delete this row")
    header = list(batches[0] or ())
    return replace(
        sheet, raw=RawSheet(header, lambda place: [(b or {}).get(header[place]) for b in batches], sheet.raw.rows)
    )


def is_open_bandit(sheet: Sheet) -> bool:
    """The Open Bandit Dataset's layout, in which each row is an episode."""
    has_episodes = any(map(sheet.has, ("episode", "step", "next_state", *FLAGS)))
    return not has_episodes and {"click", "propensityscore"} <= set(map(name_key, sheet.raw.header))


def with_open_bandit_roles(sheet: Sheet) -> Sheet:
    roles = {role: [name] for role, name in OPEN_BANDIT.items() if name in sheet.raw.header and not sheet.has(role)}
    return replace(sheet, chosen={**roles, **sheet.chosen})


def minari_padding(sheet: Sheet, ends: Flags, actions: LabelColumn | None, rewards: Floats) -> Flags | None:
    """Minari's Parquet follows each episode with a row for its last observation, whose other cells are all 0."""
    if not ({"terminations", "truncations"} <= set(sheet.raw.header) and len(ends) > 1 and ends[-2] and actions):
        return None
    padding = np.append(False, ends[:-1])
    zeros = [not np.any(np.array(value, object)) for value in actions.values] + [True]
    is_blank = ~ends[padding] & (rewards[padding] == 0) & np.array(zeros)[actions.codes[padding]]
    if sheet.has("episode"):
        keys = sheet.keys("episode")
        is_blank &= keys[padding] == keys[ends][: padding.sum()]
    return padding if is_blank.all() else None
