"""Logged episodes, checked and in order, whatever form they came in."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from mcexp.arrays import Flags, Floats, Indices
from mcexp.errors import McexpError

UNKNOWN = -1


class Pairs(NamedTuple):
    """The state-action pairs, numbered. Where that is quicker, they include pairs that never occur."""

    of_step: Indices
    state: Indices
    action: Indices


@dataclass(frozen=True, eq=False)
class Log:
    """Episode `e` is the steps `offsets[e]:offsets[e + 1]`. Each reward follows its state and action."""

    name: str
    states: Sequence[Hashable]
    actions: Sequence[Hashable]  # empty if the log has none
    offsets: Indices

    # Per step
    state: Indices
    action: Indices | None
    reward: Floats
    behaviour: Floats | None  # b(action | state)
    target: Floats | None  # pi(action | state)

    # Per episode
    cut: Flags
    last: Indices  # the state that a cut episode stopped in, or UNKNOWN

    # For messages
    row: Callable[[int], int]  # of a step, in the file
    episode_name: Callable[[int], str]
    notes: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)  # the column that played each

    # A guess at the target's values, if one was given
    q_hat: Floats | None = None  # per step
    v_hat: Floats | None = None  # per state

    @property
    def n_episodes(self) -> int:
        return len(self.cut)

    @cached_property
    def ratio(self) -> Floats:
        assert self.target is not None
        assert self.behaviour is not None
        return self.target / self.behaviour

    @cached_property
    def pairs(self) -> Pairs:
        if self.action is None:
            raise McexpError(f"{self.name} has no action column, so there is no Q; add one, or learn v")
        n_actions = len(self.actions)
        of_step: Indices
        if (size := len(self.states) * n_actions) <= len(self.action):
            keys, of_step = np.arange(size), self.state * np.int32(n_actions) + self.action
        else:
            keys, of_step = np.unique(self.state * np.int64(n_actions) + self.action, return_inverse=True)
        return Pairs(of_step.astype(np.int32, copy=False), *divmod(keys, n_actions))

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def too_large(self, mend: str) -> McexpError:
        return McexpError(f"{self.name}: the returns are too large for a floating-point number; {mend}")

    def error_at_end(self, episode: int, problem: str) -> McexpError:
        row = self.row(self.offsets[episode + 1] - 1)
        return McexpError(f"{self.name}, row {row}: episode {self.episode_name(episode)} {problem}")

    def only(self, kept: Flags) -> Self:
        """The log of the kept episodes."""
        lengths = np.diff(self.offsets)
        episodes, steps = np.flatnonzero(kept), np.flatnonzero(np.repeat(kept, lengths))
        return replace(
            self,
            offsets=np.append(0, lengths[kept].cumsum()),
            state=self.state[steps],
            action=None if self.action is None else self.action[steps],
            reward=self.reward[steps],
            behaviour=None if self.behaviour is None else self.behaviour[steps],
            target=None if self.target is None else self.target[steps],
            q_hat=None if self.q_hat is None else self.q_hat[steps],
            cut=self.cut[kept],
            last=self.last[kept],
            row=lambda step: self.row(steps[step]),
            episode_name=lambda episode: self.episode_name(episodes[episode]),
        )
