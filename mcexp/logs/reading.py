"""Read a log of episodes in any of its forms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mcexp.errors import McexpError
from mcexp.files.table import Chosen, Table, listed, name_key, quoted
from mcexp.files.tables import not_utf8, parse_table
from mcexp.logs.arrows import arrow_table, is_arrow_notation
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
    sheet: str | None = None,
    terminal_states: Sequence[str] = (),
    guess_cuts: bool = False,
) -> Log:
    """`columns` maps a role to the column that plays it, to several, or to None to leave the role out."""
    chosen = _chosen(columns or {})
    if isinstance(source, bytes) and not any(chosen.values()) and sheet is None and is_arrow_notation(source):
        try:
            table = arrow_table(source.decode("utf-8-sig"), name)
        except UnicodeDecodeError:
            raise not_utf8(name) from None
    else:
        option = "--column {role}=NAME" if isinstance(source, bytes) else "columns={{{role!r}: NAME}}"
        table = with_implied_columns(_split_names(parse_table(source, name, ROLES, chosen, option, sheet)))
        if holds_lists(table):
            table = one_row_per_step(table)
    return assemble(table, terminal_states, guess_cuts)


def _chosen(columns: Columns) -> Chosen:
    roles = {name_key(name): role for role, usual in ROLES.items() for name in (role, *usual)}
    chosen = {}
    for role, names in columns.items():
        if name_key(role) not in roles:
            raise McexpError(f"a column has no role {quoted(role)}; choose among {listed(ROLES)}")
        several = names if isinstance(names, list | tuple) else [] if names in (None, "") else [names]
        chosen[roles[name_key(role)]] = [str(name) for name in several]
    return chosen


def _split_names(table: Table) -> Table:
    """`x,y` is two columns, unless one has that very name."""
    chosen = {
        role: [part for name in names for part in ([name] if name in table.grid.header else name.split(","))]
        for role, names in table.chosen.items()
    }
    return replace(table, chosen=chosen)
