"""Action masks, in the three places where Gymnasium environments give them."""

from functools import cache
from itertools import compress
from typing import Any

import numpy as np
from gymnasium.envs.toy_text import TaxiEnv
from gymnasium.spaces import Dict

from mcexp.errors import McexpError

KEY = "action_mask"
IGNORE = "or set env.action_mask=ignore"


class MaskError(McexpError):
    """A mask that no table can follow."""


class MaskReader:
    """Reads `info["action_mask"]`, `observation["action_mask"]` or `env.action_masks()`, whichever comes first."""

    def __init__(self, env: Any, use: str) -> None:
        self.everything = tuple(range(int(env.action_space.n)))
        self._env, self._core, self._ignores = env, env.unwrapped, use == "ignore"
        self._in_observation = isinstance(env.observation_space, Dict) and KEY in env.observation_space.spaces
        self._by_method = env.has_wrapper_attr("action_masks") and callable(env.get_wrapper_attr("action_masks"))
        self.outside_info = self._in_observation or self._by_method
        # Taxi's own mask only marks the moves that would achieve nothing.
        self._advises = use == "auto" and isinstance(self._core, TaxiEnv)
        self._advice = cache(lambda state: TaxiEnv.action_mask(self._core, state).tolist())

    def allowed(self, observation: Any, info: Any) -> tuple[int, ...] | None:
        """The actions that may be taken now, or None if there is no mask to honour."""
        if self._ignores or (mask := self._find(observation, info)) is None:
            return None
        flags = np.ravel(mask).tolist()
        if len(flags) != len(self.everything) or flags.count(0) + flags.count(1) != len(flags):
            raise MaskError(
                f"the environment gave the action mask {flags}; give a 0 or 1 for each of its "
                f"{len(self.everything)} actions, {IGNORE}"
            )
        return tuple(compress(self.everything, flags))

    def _find(self, observation: Any, info: Any) -> Any:
        mask = info.get(KEY) if isinstance(info, dict) else None
        if mask is not None and not (self._advises and np.asarray(mask).tolist() == self._advice(self._core.s)):
            return mask
        if self._in_observation:
            return observation[KEY]
        return self._env.get_wrapper_attr("action_masks")() if self._by_method else None


def toy_text_masks(env: Any, use: str) -> dict[int, tuple[int, ...]]:
    """Every mask of a lake, cliff or Taxi, whose whole state is the number `s`."""
    core, reader, masks = env.unwrapped, MaskReader(env, use), {}
    for state in range(env.observation_space.n):
        core.s = state
        info = {KEY: core.action_mask(state)} if isinstance(core, TaxiEnv) else {}
        if allowed := reader.allowed(state, info):
            masks[state] = allowed
    return masks
