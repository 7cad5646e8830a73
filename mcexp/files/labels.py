"""The names of states and actions: how a cell becomes one, and the one way to match them."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from mcexp.errors import McexpError

MOST_TYPED_LABELS = 10_000  # more come from a program, which spells alike
_SHIELDED_FORMULAS = ("'=", "'+", "'-", "'@")  # the apostrophe only tells a spreadsheet that this is text
_QUOTED = re.compile(r"""(?<!\w)(['"])(.*?)\1""")
_WORD = re.compile(r"[^\s,;()\[\]]+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_INDEX = re.compile(r"[0-9]{1,15}(\.0*)?")
_TRUTHS = {"true": 1, "false": 0}


def label_value(cell: Any) -> Hashable:
    """A cell as a label; None if it is empty. Text is only trimmed, so `007` and `NA` stay as they are."""
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", cell.strip())
        is_shielded = text.startswith(_SHIELDED_FORMULAS) and not text.endswith("'")
        return text[is_shielded:] or None
    if isinstance(cell, bytes):
        return label_value(cell.decode(errors="backslashreplace"))
    if isinstance(cell, np.ndarray | np.generic):
        return label_value(cell.tolist())
    if isinstance(cell, dict):
        return label_value([cell[key] for key in sorted(cell)])
    if isinstance(cell, list | tuple):
        parts = tuple(label_value(part) for part in cell)
        if len(parts) == 1:
            return parts[0]
        return parts if any(part is not None for part in parts) else None
    if isinstance(cell, float):
        return None if cell != cell else int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return cell if cell is None or isinstance(cell, int) else str(cell)


def label_text(value: Hashable) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(label_text, value))})"
    return "" if value is None else str(value)


def label_key(text: str) -> Hashable:
    """Equal for the spellings of one label: `(13, 2, True)`, `[13,2,true]` and `13.0 2 1`, or `Left.` and `left`."""
    plain = _QUOTED.sub(r"\2", unicodedata.normalize("NFKC", text).casefold())
    words = _WORD.findall(plain.rstrip("."))
    return tuple(Decimal(word) if _NUMBER.fullmatch(word) else _TRUTHS.get(word, word) for word in words) or text


def lookalikes(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each name that is another spelling of an earlier one, after that one."""
    first: dict[Hashable, str] = {}
    for name in islice(names, MOST_TYPED_LABELS):
        if (earlier := first.setdefault(label_key(name), name)) != name:
            yield earlier, name


class LabelFinder:
    """Finds the place of a label among `labels`."""

    def __init__(self, labels: Sequence[Hashable], kind: str = "label") -> None:
        self._labels, self._kind = labels, kind
        self._exact = {str(label): index for index, label in enumerate(labels)}
        # Where labels are numbers, a number is a label, never an index.
        self._numbered = any(isinstance(label, int | float) for label in labels)

    def by_name(self, name: str) -> int | None:
        """The label that is spelt exactly so, or else the only one of which this is a spelling."""
        return self._exact[name] if name in self._exact else self._by_key.get(label_key(name))

    def by_name_or_index(self, name: str) -> int | None:
        is_index = name not in self._exact and not self._numbered and _INDEX.fullmatch(name)
        return int(float(name)) if is_index and float(name) < len(self._labels) else self.by_name(name)

    def find(self, name: object) -> int:
        index = self.by_name_or_index(str(name))
        if index is None:
            examples = ", ".join(repr(label) for label in self._labels[:4])
            more = ", ..." if len(self._labels) > 4 else ""
            by_index = "" if self._numbered else f", or an index from 0 to {len(self._labels) - 1}"
            raise McexpError(f"there is no {self._kind} {name!r}; use one of {examples}{more}{by_index}")
        return index

    @cached_property
    def _by_key(self) -> dict[Hashable, int | None]:
        places: dict[Hashable, int | None] = {}
        for index, label in enumerate(self._labels):
            key = label_key(str(label))
            places[key] = None if key in places else index
        return places


def find_label(labels: Sequence[Hashable], name: object, kind: str) -> int:
    return LabelFinder(labels, kind).find(name)
