"""A Gymnasium environment that is stepped for real."""

import traceback
from collections.abc import Callable
from math import isfinite
from pathlib import Path
from typing import Any

from mcexp.errors import McexpError


def blamed(error: Exception) -> McexpError:
    """An environment's failure in one line: where its own code raised, or else the interface it must keep."""
    cause = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if Path(__file__).parents[1] not in Path(frame.filename).parents]
    if not theirs:
        return McexpError(
            f"the environment does not keep Gymnasium's interface ({cause}); reset(seed=...) must return "
            "(observation, info), and step (observation, reward, terminated, truncated, info)"
        )
    place = ([frame for frame in theirs if "site-packages" not in frame.filename] or theirs)[-1]
    return McexpError(f"{place.filename}, line {place.lineno}: the environment failed ({cause}); mend it there")


class Stepped:
    """Speaks in indices, and lets nothing through that would fall outside a table."""

    def __init__(self, env: Any, index: Callable[[Any], int], known: dict[Any, int]) -> None:
        self._env, self._step, self._index = env, env.step, index
        self._quick_index = known.__getitem__ if known else index
        self._first_action = int(env.action_space.start)

    def reset(self, seed: int | None) -> int:
        try:
            observation, _ = self._env.reset(seed=seed)
        except Exception as error:
            raise blamed(error) from error
        try:
            return self._quick_index(observation)
        except (LookupError, TypeError, ValueError):
            return self._careful_index(observation)

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        try:
            observation, reward, terminated, truncated, _ = self._step(action + self._first_action)
            finite = isfinite(reward)
        except Exception as error:
            raise blamed(error) from error
        if not finite:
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
