"""A trial is scored on a twin of its environment: the same bandit, as far drifted, but with other luck."""

import gc
import logging
import random
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from types import BuiltinMethodType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from mcexp.envs.gym_chance import seed_globals
from mcexp.envs.gym_live import Stepped, layers

LARGE = 100  # a container with more members is taken for plain data, such as the table P


class Manner(NamedTuple):
    """How a twin is made ready to score. The rehearsal finds one that suits the environment."""

    catches_up: bool  # it takes over the trial's attributes
    takes_seed: bool  # its reset is given the seed, which would make some environments draw themselves anew


class Twin(Stepped):
    """Made and first reset as the trial's environment was, which gives it even what cannot be copied."""

    def __init__(self, manner: Manner, trial: Stepped) -> None:
        super().__init__(trial.blueprint, trial.seed)
        self._manner, self._trial, self._is_new = manner, trial, True

    def reset(self, seed: int | None) -> int:
        """A seed begins a round of scoring."""
        if self._is_new:
            self._is_new = False
            super().reset(self.seed)
        if seed is not None:
            if self._manner.catches_up:
                _catch_up(self.env, self._trial.env)
            reseed(self.env, seed)
        return super().reset(seed if self._manner.takes_seed else None)


def reseed(env: Any, seed: int) -> None:
    """Give `np_random` the stream that `reset(seed=seed)` would, and every other generator a new one too."""
    core = env.unwrapped
    core.np_random = seeding.np_random(seed)[0]
    for number, generator in enumerate(other_generators(env), 1):
        if isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)([seed, number]).state
        else:
            generator.seed(int(np.random.default_rng([seed, number]).integers(2**32)))
    seed_globals(seed)


def other_generators(env: Any) -> list[Any]:
    """Those that the environment holds beside its `np_random`."""
    kinds, own = (np.random.Generator, np.random.RandomState, random.Random), env.unwrapped.np_random
    attributes = [value for layer in layers(env) for _, value in sorted(vars(layer).items())]
    return [held for held in _within(attributes, layers(env)) if isinstance(held, kinds) and held is not own]


def _catch_up(twin: Any, trial: Any) -> None:
    """Copy the trial's attributes, one at a time. Where one cannot be copied, the twin keeps its own."""
    pairs = list(zip(layers(twin), layers(trial), strict=True))
    copies = {id(theirs): ours for ours, theirs in pairs}  # deepcopy's memo: what refers to a layer gets the twin's
    for ours, theirs in ((vars(ours), vars(theirs)) for ours, theirs in pairs):
        for name in ours.keys() - theirs.keys():
            del ours[name]
        for name, value in theirs.items():
            if name in ours and _unchanged(ours[name], value):
                copies.setdefault(id(value), ours[name])
            elif not any(map(_is_bound, _within([value], layers(trial)))):
                with suppress(Exception):  # a lock, an open file, a physics engine
                    ours[name], copies = deepcopy(value, further := dict(copies)), further


def _unchanged(ours: Any, theirs: Any) -> bool:
    """Comparing a large table is far quicker than copying it."""
    with suppress(Exception):  # it holds arrays
        return ours is theirs or (isinstance(theirs, dict | list) and len(theirs) > LARGE and ours == theirs)
    return False


def _is_bound(value: Any) -> bool:
    """Whether this is a function that would go on using the trial's objects, since deepcopy hands it on as it is."""
    if isinstance(value, FunctionType):
        return bool(value.__closure__ or value.__defaults__)
    return isinstance(value, BuiltinMethodType) and not isinstance(value.__self__, ModuleType | None)


def _within(values: list[Any], passed_over: list[Any]) -> Iterator[Any]:
    """`values` and the objects that they hold, short of what belongs to the whole program."""
    seen, waiting = set(map(id, passed_over)), list(values)
    while waiting:
        value = waiting.pop()
        if id(value) not in seen and not isinstance(value, type | ModuleType | logging.Logger | EnvSpec):
            seen.add(id(value))
            yield value
            if isinstance(value, FunctionType):
                waiting += [*(value.__closure__ or ()), *(value.__defaults__ or ())]
            elif not (isinstance(value, dict | list | tuple) and len(value) > LARGE):
                waiting += filter(gc.is_tracked, gc.get_referents(value))
