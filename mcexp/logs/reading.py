"""Read a log of episodes in any of its forms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mcexp.errors import McexpError
from mcexp.files.formats import parse_sheet
from mcexp.files.messages import listed, quoted
from mcexp.files.opening import reading
from mcexp.files.sheet import Chosen, Sheet, name_key
from mcexp.logs.arrows import arrow_sheet
from mcexp.logs.assembly import assemble
from mcexp.logs.columns import ROLES, with_implied_columns
from mcexp.logs.lists import holds_lists, one_row_per_step
from mcexp.logs.log import Log

if TYPE_CHECKING:
    import pandas as pd

Columns = Mapping[str, str | Sequence[str] | None]


def read_log(
    source: "bytes | pd.DataFrame",
    name: str,
    columns: Columns | None = None,
    *,
    sheet_name: str | None = None,
    terminal_states: Sequence[str] = (),
    guess_cuts: bool = False,
) -> Log:
    """`columns` maps a role to the column that plays it, to several, or to None to leave the role out."""
    chosen = _chosen(columns or {})
    suffix = Path(name).suffix.lower()
    if sheet_name is not None and suffix != ".xlsx":
        raise McexpError(f"{name} is no workbook, so it has no sheet {sheet_name!r}; leave the sheet out")
    if isinstance(source, bytes) and suffix == ".txt":
        if any(chosen.values()):
            raise McexpError(f"{name} is read as arrow notation, which has no columns; if it is a table, name it .csv")
        with reading(name):
            sheet = arrow_sheet(source.decode("utf-8-sig"), name)
    else:
        option = "--column {role}=NAME" if isinstance(source, bytes) else "columns={{{role!r}: NAME}}"
        sheet = with_implied_columns(_split_names(parse_sheet(source, name, ROLES, chosen, option, sheet_name)))
        if holds_lists(sheet):
            sheet = one_row_per_step(sheet)
    return assemble(sheet, terminal_states, guess_cuts)


def _chosen(columns: Columns) -> Chosen:
    roles = {name_key(name): role for role, usual in ROLES.items() for name in (role, *usual)}
    chosen = {}
    for role, names in columns.items():
        if name_key(role) not in roles:
            raise McexpError(f"a column has no role {quoted(role)}; choose among {listed(ROLES)}")
        several = names if isinstance(names, list | tuple) else [] if names in (None, "") else [names]
        chosen[roles[name_key(role)]] = [str(name) for name in several]
    return chosen


def _split_names(sheet: Sheet) -> Sheet:
    """`x,y` is two columns, unless one has that very name."""
    chosen = {
        role: [part for name in names for part in ([name] if name in sheet.raw.header else name.split(","))]
        for role, names in sheet.chosen.items()
    }
    return replace(sheet, chosen=chosen)
