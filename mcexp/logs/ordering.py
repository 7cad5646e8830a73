"""Group a sheet's rows into episodes, in step order, and find the steps that are missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Flags, Indices
from mcexp.errors import McexpError
from mcexp.files.messages import quoted
from mcexp.files.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Order:
    sheet: Sheet
    offsets: Indices
    indices: Indices | None = None  # each step's row of the sheet; None if the rows are in order already

    def of(self, per_row: NDArray[Any]) -> NDArray[Any]:
        return per_row if self.indices is None else per_row[self.indices]

    def index(self, step: Any) -> Any:
        return step if self.indices is None else self.indices[step]

    def name(self, episode: int) -> str:
        if not self.sheet.has("episode"):
            return str(episode + 1)
        name = self.sheet.cell("episode", self.index(self.offsets[episode]))
        return name if name.isalnum() else quoted(name)

    def error(self, step: int | np.integer, problem: str) -> McexpError:
        episode = int(np.searchsorted(self.offsets, step, "right")) - 1
        return self.sheet.error(self.index(step), f"episode {self.name(episode)} {problem}")


def find_order(sheet: Sheet, ends: Flags | None) -> Order:
    """`ends` marks the rows that the log flags as an episode's last."""
    steps = sheet.integers("step") if sheet.has("step") else None
    if sheet.has("episode"):
        order = _by_episode(sheet, sheet.keys("episode"), steps)
    elif ends is None and steps is None:
        mend = sheet.mend("episode", "add an episode, step or done column")
        raise McexpError(
            f"{sheet.name}: no column tells where an episode ends; {mend}; if each row is one, use --bandit"
        )
    else:
        breaks = np.zeros(len(sheet) - 1, bool) if ends is None else ends[:-1]
        if steps is not None:
            breaks = breaks | (steps[1:] <= steps.min())
        order = Order(sheet, _offsets(breaks))
    if steps is not None:
        _check_steps(order, order.of(steps))
    return order


def _offsets(breaks: Flags) -> Indices:
    return np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(breaks) + 1]])


def _by_episode(sheet: Sheet, keys: Indices, steps: Indices | None) -> Order:
    breaks = keys[1:] != keys[:-1]
    offsets = _offsets(breaks)
    ranks = _ranks(keys[offsets[:-1]])
    if (ranks[1:] > ranks[:-1]).all() and (steps is None or (breaks | (steps[1:] > steps[:-1])).all()):
        return Order(sheet, offsets)
    episode = np.repeat(ranks, np.diff(offsets))
    offsets = np.append(0, np.bincount(episode).cumsum())
    if steps is None:
        return Order(sheet, offsets, np.argsort(episode, kind="stable"))
    # Where no step is missing, each row's place is known without sorting.
    places = offsets[episode] + (steps - steps.min())
    indices = np.full(len(places), -1)
    if ((places >= 0) & (places < offsets[1:][episode])).all():
        indices[places] = np.arange(len(places))
    return Order(sheet, offsets, indices if indices.min() >= 0 else np.lexsort((steps, episode)))


def _ranks(keys: Indices) -> Indices:
    """Number the episodes from 0: by their ids where those look like a counter, else as they first appear."""
    if int(keys.max()) - int(keys.min()) <= 10 * len(keys):
        keys = keys - keys.min()
        present = np.zeros(keys.max() + 1, bool)
        present[keys] = True
        return (present.cumsum() - 1)[keys]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def _check_steps(order: Order, steps: Indices) -> None:
    """Steps count from 0 or from 1 in every episode, or run on through the whole log."""
    starts = order.offsets[:-1]
    wrong = np.append(False, np.diff(steps) != 1)
    if len(starts) > 1 and not wrong.any():
        return
    first = min(1, steps.min())
    wrong[starts] = steps[starts] != first
    if wrong.any():
        step = wrong.argmax()
        expected = first if step in starts else steps[step - 1] + 1
        if steps[step] > expected:
            raise order.error(step, f"is missing step {expected}; add that row or delete the episode")
        raise order.error(step, f"has step {steps[step]} twice; delete one, or give each episode its own id")
