"""A task: dynamics, with the discount, cap and labels that make them a problem to solve."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcexp.bounds import MAX_STEPS
from mcexp.errors import McexpError
from mcexp.mdp.layout import Layout
from mcexp.mdp.model import Model

Masks = Mapping[int, Sequence[int]]  # state -> the actions that are allowed there, where some are not


@dataclass(frozen=True)
class Simulator:
    """Dynamics with no table, as two functions that are compiled into the loop.

    `reset` returns a state index and may take `rng`. `step` returns `(next_state, reward, terminated)` and
    may take `state`, `action`, `t` and `rng`. Both may also take `episode`, `steps` and any of `settings`, by name.
    """

    reset: Callable[..., int]
    step: Callable[..., tuple[int, float, bool]]
    settings: Mapping[str, float] = field(default_factory=dict)
    start_value: float | None = None  # the true value at the start, where it is known


class LiveEnvironment(Protocol):
    """One running copy of an environment that only Python can step. States and actions are indices."""

    @property
    def masks(self) -> Masks:
        """It grows as states are met."""

    def playing(self) -> AbstractContextManager[None]:
        """Reset and step within this, so that the environment's chance is its own."""

    def reset(self, seed: int | None) -> int:
        """Start an episode. Only a trial's first reset is given a seed."""

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        """Return `(next_state, reward, terminated, truncated)`."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Live:
    """Dynamics that are stepped for real, one copy per trial."""

    make: Callable[..., LiveEnvironment]  # takes the seed that its first reset will be given
    advice: str = ""  # how exact answers might be had after all
    replay: str = ""  # a digest of what a short, seeded stretch of play observed
    code: tuple[object, ...] = ()  # the classes of the environment and its wrappers, and what they were made with
    masks: Masks = field(default_factory=dict)  # those that are known before training
    twin: Callable[[Any], LiveEnvironment] | None = None  # of a trial's copy, to score on; a seeded reset updates it


def allowed_by(masks: Masks, n_states: int, n_actions: int) -> NDArray[np.bool_]:
    """[state, action]."""
    allowed = np.ones((n_states, n_actions), dtype=bool)
    for state, actions in masks.items():
        allowed[state] = False
        allowed[state, list(actions)] = True
    return allowed


def checked_features(given: ArrayLike, states: Sequence[Hashable]) -> NDArray[np.float64]:
    """[state, feature], as a copy."""
    try:
        features = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise McexpError("the features are no array of numbers; give every state a list of the same length") from None
    if features.ndim != 2 or len(features) != len(states) or not features.size:
        raise McexpError(
            f"the features have shape {features.shape}; give a list of numbers for each of {len(states):,} states"
        )
    for state, feature in np.argwhere(~np.isfinite(features))[:1].tolist():
        raise McexpError(
            f"feature {feature} of state {states[state]!r} is {features[state, feature]}; give a finite number"
        )
    return features


@dataclass(frozen=True, eq=False)
class Task:
    """A model may have more states than labels. Those come last, and stay out of tables and errors."""

    dynamics: Model | Simulator | Live
    states: Sequence[Hashable]  # labels: strings, numbers, or tuples of them
    actions: Sequence[Hashable]
    gamma: float
    max_steps: int
    layout: Layout | None = None
    features: NDArray[np.float64] | None = None  # [state, feature], for learners that generalise between states
    changes: Mapping[int, Model] = field(default_factory=dict)  # the dynamics after so much of the budget, in order

    def __post_init__(self) -> None:
        if not 0 <= self.gamma <= 1:
            raise McexpError(f"gamma is {self.gamma}; give a discount from 0 to 1")
        if not isinstance(self.max_steps, Integral) or not 1 <= self.max_steps <= MAX_STEPS:
            raise McexpError(f"max_steps is {self.max_steps}; give a whole number from 1 to {MAX_STEPS:,}")
        if self.features is not None:
            object.__setattr__(self, "features", checked_features(self.features, self.states))
        if self.changes:
            self._check_changes()

    def _check_changes(self) -> None:
        first, earlier = self.require_model("a task that changes"), 0
        for point, model in self.changes.items():
            if not isinstance(point, Integral) or point <= earlier:
                raise McexpError(f"a change is at {point!r}; give whole numbers from 1, in increasing order")
            if not isinstance(model, Model) or model.legal.shape != first.legal.shape:
                raise McexpError(
                    f"the change at {point:,} is no model with this task's states and actions; use mcexp.changing_task"
                )
            for state, action in np.argwhere(model.legal != first.legal)[:1].tolist():
                raise McexpError(
                    f"the change at {point:,} alters whether action {self.actions[action]!r} is legal in "
                    f"{self.name_state(state)}; keep the same legal actions and terminal states throughout"
                )
            earlier = point

    @property
    def model(self) -> Model | None:
        return self.dynamics if isinstance(self.dynamics, Model) else None

    @property
    def n_states(self) -> int:
        return self.model.n_states if self.model else len(self.states)

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def terminal(self) -> NDArray[np.bool_]:
        """[labelled state]."""
        return np.asarray(~self.legal[: len(self.states)].any(axis=1))

    @property
    def legal(self) -> NDArray[np.bool_]:
        """[state, action]. Without a model, every action that no known mask forbids."""
        if self.model:
            return self.model.legal
        return allowed_by(self.dynamics.masks if isinstance(self.dynamics, Live) else {}, self.n_states, self.n_actions)

    def require_model(self, purpose: str) -> Model:
        if self.model is None:
            advice = self.dynamics.advice if isinstance(self.dynamics, Live) else ""
            mend = advice or "estimate by training on it instead"
            raise McexpError(
                f"{purpose} needs a transition table, and this environment has none known to be exact; {mend}"
            )
        return self.model

    def name_state(self, state: int) -> str:
        """A state as messages call it."""
        return f"state {self.states[state]!r}" if state < len(self.states) else f"hidden state {state}"
