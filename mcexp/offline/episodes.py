"""Episodes as these estimators see them, and what they give back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from mcexp.arrays import Flags, Floats, Indices
from mcexp.engine.compile.on_demand import on_demand, read_only


class Steps(NamedTuple):
    """Episode `e` is the steps `offsets[e]:offsets[e + 1]`. Each reward follows its state and action."""

    offsets: Indices
    state: Indices
    pair: Indices  # the number of the state and action
    reward: Floats
    ratio: Floats  # pi(A | S) / b(A | S)


class Policy(NamedTuple):
    """The target, by pair. Pairs are numbered state by state, and may leave out those that were never tried."""

    state: Indices
    chance: Floats


class Guess(NamedTuple):
    """Action values that owe nothing to the episodes."""

    q: Floats  # [pair]
    v: Floats  # [state]: their mean under the target


@dataclass(frozen=True, eq=False)
class Entries:
    """What is valued: each state, each pair, or the start of an episode, wherever that is."""

    of_step: Indices
    count: int
    are_pairs: bool = False
    every_visit: bool = False
    is_start: bool = False

    @classmethod
    def start(cls, n_steps: int) -> Self:
        """The one entry that every step has, so that its first visit is the first step."""
        return cls(np.zeros(n_steps, np.int32), 1, is_start=True)


class Visits(NamedTuple):
    """The steps that count. Episode `e` made the visits `offsets[e]:offsets[e + 1]`."""

    offsets: Indices
    step: Indices
    entry: Indices


class Errors(NamedTuple):
    """To first order, an estimate's error is the sum of its visits' errors. They are laid out as in `Visits`."""

    offsets: Indices
    entry: Indices
    share: Floats  # of the estimate's weight
    error: Floats


class Estimates(NamedTuple):
    value: Floats  # [entry]; NaN where nothing is known
    count: Indices  # type: ignore[assignment]
    errors: Callable[[], Errors]


Estimator: TypeAlias = Callable[[Entries], Estimates]


@dataclass(frozen=True, eq=False)
class Episodes:
    steps: Steps
    last_state: Indices  # [episode]: the state whose value completes it, or `end`
    end: int  # the number of states
    gamma: float
    every_visit: bool
    policy: Policy
    q_hat: Guess | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "steps", Steps._make(map(read_only, self.steps)))

    def __len__(self) -> int:
        return len(self.last_state)

    @cached_property
    def states(self) -> Entries:
        return Entries(self.steps.state, self.end, every_visit=self.every_visit)

    @cached_property
    def pairs(self) -> Entries:
        return Entries(self.steps.pair, len(self.policy.state), are_pairs=True, every_visit=self.every_visit)

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.steps.offsets)

    def visits(self, entries: Entries) -> Visits:
        offsets = self.steps.offsets
        visits = Visits(np.zeros(len(offsets), np.int64), *np.empty((2, offsets[-1]), np.int32))
        _list_visits(offsets, read_only(entries.of_step), entries.every_visit, np.full(entries.count, -1), visits)
        return Visits(visits.offsets, *(array[: visits.offsets[-1]] for array in visits[1:]))

    def only(self, kept: Flags) -> Self:
        steps = np.repeat(kept, self.lengths)
        columns = (column[steps] if len(column) else column for column in self.steps[1:])
        offsets = np.append(0, self.lengths[kept].cumsum())
        return replace(self, steps=Steps(offsets, *columns), last_state=self.last_state[kept])


@on_demand
def _list_visits(offsets: Indices, entry: Indices, every_visit: bool, last_seen: Indices, visits: Visits) -> None:
    n = 0
    for episode in range(len(offsets) - 1):
        for step in range(offsets[episode], offsets[episode + 1]):
            visits.step[n], visits.entry[n] = step, entry[step]
            n += every_visit | (last_seen[entry[step]] != episode)
            last_seen[entry[step]] = episode
        visits.offsets[episode + 1] = n


def means(entries: Entries, visits: Visits, targets: Floats) -> Estimates:
    """The mean of each entry's targets, of which there is one for each visit."""
    count = np.bincount(visits.entry, minlength=entries.count)
    with np.errstate(invalid="ignore"):
        value = np.bincount(visits.entry, targets, entries.count) / count

    def errors() -> Errors:
        return errors_of_mean(visits.offsets, visits.entry, (1 / np.maximum(count, 1))[visits.entry], targets, value)

    return Estimates(value, count, errors)


def errors_of_mean(offsets: Indices, entry: Indices, share: Floats, targets: Floats, value: Floats) -> Errors:
    error = value[entry]  # worked on in place, since a log may have tens of millions of visits
    np.subtract(targets, error, out=error)
    return Errors(offsets, entry, share, np.multiply(error, share, out=error))
