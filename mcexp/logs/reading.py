"""Read a log of episodes in any of its forms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mcexp.errors import McexpError
from mcexp.files.formats import parse_sheet
from mcexp.files.messages import listed, quoted
from mcexp.files.opening import SHEET_FORMATS, known_suffix, reading
from mcexp.files.sheet import Chosen, Sheet, name_key
from mcexp.logs import libraries
from mcexp.logs.arrows import arrow_sheet
from mcexp.logs.assembly import assemble
from mcexp.logs.columns import FLAGS, IGNORE, ROLES, with_implied_columns
from mcexp.logs.lists import holds_lists, one_row_per_step
from mcexp.logs.log import Log

if TYPE_CHECKING:
    import pandas as pd

Columns = Mapping[str, str | Sequence[str] | None]


def read_log(
    source: "bytes | pd.DataFrame",
    name: str,
    columns: Columns | None = None,
    sheet_name: str | None = None,
    terminal_states: Sequence[str] = (),
    *,
    guess_cuts: bool = False,
    bandit: bool = False,
) -> Log:
    """`columns` maps a role to the column that plays it, to several, or to None to leave the role out.

    In a `bandit` log, each row is an episode.
    """
    chosen = _chosen(columns or {})
    suffix = known_suffix(name, [*SHEET_FORMATS, ".npz"]) if isinstance(source, bytes) else ""
    if sheet_name is not None and suffix != ".xlsx":
        raise McexpError(f"{name} is no workbook, so it has no sheet {sheet_name!r}; leave the sheet out")
    if isinstance(source, bytes) and suffix == ".txt":
        if any(chosen.values()) or bandit:
            raise McexpError(f"{name} is read as arrow notation, which has no columns; if it is a table, name it .csv")
        with reading(name):
            return assemble(arrow_sheet(source.decode("utf-8-sig"), name), terminal_states, guess_cuts)
    option = "--column {role}=NAME" if isinstance(source, bytes) else "columns={{{role!r}: NAME}}"
    if isinstance(source, bytes) and suffix == ".npz":
        apart = {role: [part for one in names for part in one.split(",")] for role, names in chosen.items()}
        sheet = libraries.array_sheet(source, name, apart, option)
    else:
        sheet = libraries.with_one_policy(parse_sheet(source, name, ROLES, chosen, option, sheet_name))
    sheet = with_implied_columns(_split_names(sheet))
    if libraries.is_open_bandit(sheet):
        sheet, bandit = libraries.with_open_bandit_roles(sheet), True
    roles = {role: sheet.title(role) for role in ROLES if role != IGNORE and sheet.has(role)}
    if bandit:
        sheet = replace(sheet, chosen={**sheet.chosen, **dict.fromkeys(("episode", "step", "next_state", *FLAGS), ())})
        roles = {role: title for role, title in roles.items() if sheet.has(role)}
    elif holds_lists(sheet):
        sheet = one_row_per_step(sheet)
    return replace(assemble(sheet, terminal_states, guess_cuts, bandit), roles=roles)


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
