"""A Gymnasium environment that is stepped for real."""

from collections.abc import Callable
from math import isfinite
from typing import Any

from mcexp.errors import McexpError


class Stepped:
    """Speaks in indices, and lets nothing through that would fall outside a table."""

    def __init__(self, env: Any, index: Callable[[Any], int], known: dict[Any, int]) -> None:
        self._env, self._step, self._index = env, env.step, index
        self._quick_index = known.__getitem__ if known else index
        self._first_action = int(env.action_space.start)

    def reset(self, seed: int | None) -> int:
        observation, _ = self._env.reset(seed=seed)
        try:
            return self._quick_index(observation)
        except (LookupError, TypeError, ValueError):
            return self._careful_index(observation)

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        observation, reward, terminated, truncated, _ = self._step(action + self._first_action)
        if not isfinite(reward):
            raise McexpError(f"the environment gave the reward {reward}; make its rewards finite")
        if terminated:
            return 0, float(reward), True, False  # no table is read there, so it need not lie in the space
        try:
            return self._quick_index(observation), float(reward), False, bool(truncated)
        except (LookupError, TypeError, ValueError):
            return self._careful_index(observation), float(reward), False, bool(truncated)

    def close(self) -> None:
        self._env.close()

    def _careful_index(self, observation: Any) -> int:
        try:
            return self._index(observation)
        except (LookupError, TypeError, ValueError):
            raise McexpError(
                f"the environment gave the observation {observation!r}, which is outside its space "
                f"{self._env.observation_space}; mend its observation_space"
            ) from None
