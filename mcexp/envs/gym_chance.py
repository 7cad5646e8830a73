"""The generators that an environment may draw from without being handed a seed, made its own."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gymnasium.utils import seeding

_TURN = threading.RLock()  # the global generators belong to all threads
_np_random = seeding.np_random


class Chance:
    """One environment's `np.random` and `random`. They take the place of the caller's while it is played."""

    def __init__(self, seed: int) -> None:
        self._states: tuple[Any, Any] | None = None
        self._seed = seed ^ 2**31  # not the stream of an environment that calls np.random.seed(seed) itself

    @contextmanager
    def playing(self) -> Iterator[None]:
        with _TURN:
            outside, np_random = global_states(), seeding.np_random
            try:
                # An environment or a space can draw in its constructor, before anyone can reach it with a seed.
                seeding.np_random = _never_unseeded
                if self._states:
                    set_global_states(*self._states)
                else:
                    seed_globals(self._seed)
                yield
            finally:
                self._states, seeding.np_random = global_states(), np_random
                set_global_states(*outside)


def seed_globals(seed: int) -> None:
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)


def global_states() -> tuple[Any, Any]:
    return np.random.get_state(legacy=False), random.getstate()  # noqa: NPY002


def set_global_states(of_numpy: Any, of_python: Any) -> None:
    np.random.set_state(of_numpy)  # noqa: NPY002
    random.setstate(of_python)


def _never_unseeded(seed: int | None = None) -> tuple[np.random.Generator, int]:
    return _np_random(random.getrandbits(63) if seed is None else seed)
