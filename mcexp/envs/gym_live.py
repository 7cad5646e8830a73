"""A Gymnasium environment that is stepped for real."""

import traceback
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from gymnasium import Space, Wrapper

from mcexp.envs.gym_chance import Chance
from mcexp.envs.gym_masks import IGNORE, KEY, MaskError, MaskReader
from mcexp.envs.observations import Numbering
from mcexp.errors import McexpError
from mcexp.files.places import is_library, is_mcexp


def blamed(error: Exception) -> McexpError:
    """An environment's failure in one line: where its own code raised, or else the interface it must keep."""
    cause = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not is_mcexp(frame.filename)]
    if not theirs:
        return McexpError(
            f"the environment does not keep Gymnasium's interface ({cause}); reset(seed=...) must return "
            "(observation, info), and step (observation, reward, terminated, truncated, info)"
        )
    place = ([frame for frame in theirs if not is_library(frame.filename)] or theirs)[-1]
    return McexpError(f"{place.filename}, line {place.lineno}: the environment failed ({cause}); mend it there")


def layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, and then the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, Wrapper) else [env]


@dataclass(frozen=True)
class Blueprint:
    """What every instance of one environment has in common."""

    make: Callable[[], Any]
    numbering: Numbering
    action_mask: str  # the setting
    masks: Mapping[int, tuple[int, ...]] = field(default_factory=dict)  # those known beforehand


class Stepped:
    """Speaks in indices, and lets nothing through that would fall outside a table."""

    def __init__(self, blueprint: Blueprint, seed: int = 0) -> None:
        self.blueprint, self.seed, self.playing = blueprint, seed, Chance(seed).playing
        with self.playing():
            self.env = env = blueprint.make()
            _unshare_spaces(env.unwrapped)
        self._step, self._index, known = env.step, blueprint.numbering.index, blueprint.numbering.known
        self._quick_index = known.__getitem__ if known else self._index
        self._first_action = int(env.action_space.start)
        self._reader = MaskReader(env, blueprint.action_mask)
        self.masks = dict(blueprint.masks)  # state -> the actions allowed, where some are not
        self._unmasked: set[int] = set()

    def reset(self, seed: int | None) -> int:
        try:
            observation, info = self.env.reset(seed=seed)
        except Exception as error:
            raise blamed(error) from error
        try:
            state = self._quick_index(observation)
        except (LookupError, TypeError, ValueError):
            state = self._careful_index(observation)
        if self.masks or self._reader.outside_info or (isinstance(info, dict) and KEY in info):
            self._note_mask(state, observation, info, False)
        else:
            self._unmasked.add(state)
        return state

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        try:
            observation, reward, terminated, truncated, info = self._step(action + self._first_action)
        except Exception as error:
            raise blamed(error) from error
        try:
            finite = isfinite(reward)
        except (TypeError, ValueError):
            raise McexpError(
                f"the environment gave the reward {reward!r}, which is not one number; wrap it to give one, such as "
                "a weighted sum of its objectives"
            ) from None
        if not finite:
            raise McexpError(f"the environment gave the reward {reward}; make its rewards finite")
        if terminated:
            return 0, float(reward), True, False  # no table is read there, so it need not lie in the space
        try:
            state = self._quick_index(observation)
        except (LookupError, TypeError, ValueError):
            state = self._careful_index(observation)
        if self.masks or self._reader.outside_info or (isinstance(info, dict) and KEY in info):
            self._note_mask(state, observation, info, truncated)
        elif not truncated:
            self._unmasked.add(state)
        return state, float(reward), False, bool(truncated)

    def allowed(self, state: int) -> tuple[int, ...]:
        return self.masks.get(state, self._reader.everything)

    def close(self) -> None:
        with self.playing():
            self.env.close()

    def _note_mask(self, state: int, observation: Any, info: Any, truncated: bool) -> None:
        try:
            allowed = self._reader.allowed(observation, info)
        except MaskError:
            raise
        except Exception as error:
            raise blamed(error) from error
        if truncated and not allowed:
            return  # nothing more will be done, so the environment need not say what could be
        if allowed is None:
            allowed = self._reader.everything
        if not allowed:
            label = self.blueprint.numbering.states[state]
            raise MaskError(f"the action mask forbids everything in state {label!r}; end the episode there, {IGNORE}")
        if (state in self.masks or state in self._unmasked) and allowed != self.allowed(state):
            raise MaskError(
                f"the action mask of state {self.blueprint.numbering.states[state]!r} allows "
                f"{self._named(self.allowed(state))} at one visit and {self._named(allowed)} at another, which no "
                f"table can follow; put what decides it in the observation, {IGNORE}"
            )
        if len(allowed) < len(self._reader.everything):
            self.masks[state] = allowed
        else:
            self._unmasked.add(state)

    def _named(self, actions: tuple[int, ...]) -> list[int]:
        return [action + self._first_action for action in actions]

    def _careful_index(self, observation: Any) -> int:
        try:
            return self._index(observation)
        except (LookupError, TypeError, ValueError):
            raise McexpError(
                f"the environment gave the observation {observation!r}, which is outside its space "
                f"{self.env.observation_space}; mend its observation_space"
            ) from None


def _unshare_spaces(core: Any) -> None:
    """A space declared on the class would have one generator for all instances."""
    for name in ("action_space", "observation_space"):
        if isinstance(shared := getattr(type(core), name, None), Space) and getattr(core, name) is shared:
            setattr(core, name, deepcopy(shared))
            getattr(core, name).seed()
