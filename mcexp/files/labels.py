"""Finding states and actions by the names that people type."""

import re
from collections.abc import Hashable, Sequence

from mcexp.errors import McexpError

_PUNCTUATION = re.compile(r"""[\s,;()\[\]'"]+""")
_INDEX = re.compile(r"[0-9]{1,15}(\.0*)?")


class LabelIndex:
    """Matches a label however it is spelt: `(13, 2, True)`, `[13,2,true]` and `13 2 1` are one state."""

    def __init__(self, labels: Sequence[Hashable], kind: str) -> None:
        self.labels, self._kind = labels, kind
        self._exact = {str(label): index for index, label in enumerate(labels)}
        self._loose: dict[Hashable, int | None] = {}
        # Where labels are numbers, a number is a label, never an index.
        self._numbered = any(isinstance(label, int | float) for label in labels)

    def find(self, name: object) -> int:
        index = self.get(name)
        if index is None:
            examples = ", ".join(repr(label) for label in self.labels[:4])
            more = ", ..." if len(self.labels) > 4 else ""
            by_index = "" if self._numbered else f", or an index from 0 to {len(self.labels) - 1}"
            raise McexpError(f"there is no {self._kind} {name!r}; use one of {examples}{more}{by_index}")
        return index

    def get(self, name: object) -> int | None:
        if str(name) in self._exact:
            return self._exact[str(name)]
        words = _words(name)
        if not self._numbered and _INDEX.fullmatch(str(name)) and words[0] in range(len(self.labels)):
            return int(words[0])
        if not self._loose:
            for index, label in enumerate(self.labels):
                key = _words(label)
                self._loose[key] = None if key in self._loose else index
        return self._loose.get(words)


def find_label(labels: Sequence[Hashable], name: object, kind: str) -> int:
    return LabelIndex(labels, kind).find(name)


def _words(label: object) -> tuple[str | float, ...]:
    return tuple(_word(word) for word in _PUNCTUATION.split(str(label).casefold()) if word)


def _word(word: str) -> str | float:
    try:
        number = float(word)
    except ValueError:
        return {"true": 1, "false": 0}.get(word, word)
    return int(number) if number.is_integer() else number
