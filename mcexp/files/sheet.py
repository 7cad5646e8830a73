"""A sheet of rows whose columns are found by their role, and whose errors name the file's own rows."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from mcexp.arrays import Flags, Floats, Indices
from mcexp.errors import McexpError
from mcexp.files.cells import (
    EMPTY,
    BadCell,
    Column,
    LabelColumn,
    cell_at,
    combined,
    to_flags,
    to_integers,
    to_labels,
    to_numbers,
)
from mcexp.files.labels import label_text, label_value
from mcexp.files.messages import listed, quoted

Known = Mapping[str, Collection[str]]  # role -> its usual column names; the role's own name always counts
Chosen = Mapping[str, Sequence[str]]  # role -> the columns that the user named; none leaves the role out
Position = int | np.integer
T = TypeVar("T")


def name_key(name: Any) -> str:
    """`Next State`, `next_state` and `nextState` are one name; a unit in brackets is no part of it."""
    text = unicodedata.normalize("NFKC", str(name)).casefold().replace("’", "'").replace("′", "'")
    return re.sub(r"(?<=.)\(.*\)|[^\w'+]|_", "", text, flags=re.DOTALL)


@dataclass(frozen=True, eq=False)
class RawSheet:
    """What a file holds below its header, less empty rows."""

    header: Sequence[str]
    load: Callable[[int], Column]
    rows: Sequence[int] | Indices  # each row's number in the file
    comma_likely: bool = False  # semicolons suggest a decimal comma, which makes 1.234 ambiguous


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    raw: RawSheet
    known: Known
    chosen: Chosen = field(default_factory=dict)
    option: str = ""  # how the user names a role's column, such as "--column {role}=NAME"

    def __len__(self) -> int:
        return len(self.raw.rows)

    def row(self, index: Position) -> int:
        return int(self.raw.rows[int(index)])

    def error(self, index: Position, problem: str) -> McexpError:
        return McexpError(f"{self.name}, row {self.row(index)}: {problem}")

    def has(self, role: str) -> bool:
        return bool(self._places(role))

    def is_left_out(self, role: str) -> bool:
        return role in self.chosen and not self.chosen[role]

    def title(self, role: str) -> str:
        """The role's column as the file spells it."""
        return ",".join(self.raw.header[place] for place in self._required(role))

    def columns(self, role: str) -> list[Column]:
        return [self.raw.load(place) for place in self._required(role)]

    def labels(self, role: str, *, optional: bool = False) -> LabelColumn:
        """With `optional`, an empty cell has the code EMPTY; otherwise it is an error."""
        parts = [to_labels(column) for column in self.columns(role)]
        for part in [] if optional else parts:
            if part.codes.min() == EMPTY:
                raise self.empty_cell(role, part.codes.argmin())
        return parts[0] if len(parts) == 1 else combined(parts)

    def texts(self, role: str, *, optional: bool = False) -> list[str]:
        """Each row's label."""
        labels = self.labels(role, optional=optional)
        names = [*labels.names, ""]
        return [names[code] for code in labels.codes.tolist()]

    def numbers(self, role: str, *, optional: bool = False) -> Floats:
        """Finite numbers. With `optional`, an empty cell is NaN; otherwise it is an error."""
        numbers = self._converted(role, lambda column: to_numbers(column, self.raw.comma_likely))
        if not optional and (empty := np.isnan(numbers)).any():
            raise self.empty_cell(role, empty.argmax())
        return numbers

    def integers(self, role: str) -> Indices:
        if (plain := self._converted(role, to_integers)) is not None:
            return plain
        numbers = self.numbers(role)
        if (broken := (numbers % 1 != 0) | (abs(numbers) > 2**53)).any():
            index = int(broken.argmax())
            raise self.error(index, f"the {role} {quoted(self.cell(role, index))} is no whole number; count in ones")
        return numbers.astype(np.int64)

    def keys(self, role: str) -> Indices:
        """Equal where the labels are equal. Ids that are whole numbers stand for themselves."""
        first, *others = self.columns(role)
        if not others and (plain := to_integers(first)) is not None:
            return plain
        labels = self.labels(role)
        if all(re.fullmatch(r"\d{1,15}(\.0)?", name) for name in labels.names):
            return np.array([float(name) for name in labels.names], np.int64)[labels.codes]
        return labels.codes.astype(np.int64)

    def flags(self, role: str) -> Flags:
        return self._converted(role, to_flags)

    def cell(self, role: str, index: int) -> str:
        cells = [cell_at(column, index) for column in self.columns(role)]
        return label_text(label_value(cells))

    def mend(self, role: str, otherwise: str) -> str:
        return f"{otherwise}, or use {self.option.format(role=role)}" if self.option else otherwise

    def _converted(self, role: str, convert: Callable[[Column], T]) -> T:
        first, *others = self.columns(role)
        if others:
            raise McexpError(f"{self.name}: the {role} cannot span several columns; name one")
        try:
            return convert(first)
        except BadCell as bad:
            cell = quoted(self.cell(role, bad.index))
            raise self.error(bad.index, f"{cell} in column {quoted(self.title(role))} {bad.problem}") from None

    def empty_cell(self, role: str, index: Position) -> McexpError:
        return self.error(index, f"column {quoted(self.title(role))} has no value; fill it in or delete the row")

    def _required(self, role: str) -> list[int]:
        if places := self._places(role):
            return places
        mend = self.mend(role, f"name one {role!r}")
        raise McexpError(f"{self.name} has no {role} column among {listed(self.raw.header)}; {mend}")

    def _places(self, role: str) -> list[int]:
        if role in self.chosen:
            return [self._named(name) for name in self.chosen[role]]
        taken = {self._named(name) for names in self.chosen.values() for name in names}
        usual = {name_key(name) for name in (role, *self.known[role])}
        header = self.raw.header
        places = [place for place, name in enumerate(header) if name_key(name) in usual and place not in taken]
        if len(places) > 1:
            raise McexpError(
                f"{self.name}: the {role} column is ambiguous, since the header has "
                f"{listed(header[place] for place in places)}; {self.mend(role, 'rename all but one')}"
            )
        return places

    def _named(self, wanted: str) -> int:
        header = self.raw.header
        places = [place for place, name in enumerate(header) if name == wanted]
        places = places or [place for place, name in enumerate(header) if name_key(name) == name_key(wanted)]
        if len(places) != 1:
            problem = "more than one column" if places else "no column"
            raise McexpError(f"{self.name} has {problem} named {quoted(wanted)}; its header is {listed(header)}")
        return places[0]
