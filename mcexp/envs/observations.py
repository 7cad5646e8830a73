"""Numbering a Gymnasium environment's observations. The last component varies fastest."""

import math
from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from mcexp.errors import McexpError

MAX_STATES = 2_000_000
UNBOUNDED = 1e30  # some spaces write the largest float32 for infinity
PROBE_STEPS = 2_000

Bounds = Sequence[float | None] | None


@dataclass(frozen=True)
class Numbering:
    states: list[Hashable]
    index: Callable[[Any], int]  # raises LookupError, TypeError or ValueError outside the space
    known: dict[Any, int]  # the observations that are their own labels: a faster way to the same index


@dataclass(frozen=True)
class _Component:
    low: float
    high: float
    whole: bool  # takes whole numbers only
    boxed: bool = False  # belongs to a Box, so it may be binned


def number_observations(env: Any, bins: int | list[int] | None, low: Bounds, high: Bounds) -> Numbering:
    space = env.observation_space
    components, flatten = _components(space), _flattener(space)
    boxed = [n for n, component in enumerate(components) if component.boxed]
    if (bins is None or not boxed) and (bins, low, high) != (None, None, None):
        raise McexpError("env.bins is for Box observations, and env.low and env.high need it; remove them")
    if bins is None and not all(component.whole for component in components):
        raise McexpError(
            f"its observations hold {len(boxed)} continuous numbers; say how to divide each, as in env.bins=6"
        )

    counts = {} if bins is None else _each(boxed, [bins] * len(boxed) if isinstance(bins, int) else bins, "bins")
    sizes = [counts.get(n) or int(part.high) - int(part.low) + 1 for n, part in enumerate(components)]
    if math.prod(sizes) > MAX_STATES:
        raise McexpError(f"its observations make over {MAX_STATES:,} states; use fewer env.bins")
    ranges = _ranges(env, components, _each(boxed, low, "low"), _each(boxed, high, "high")) if counts else {}
    axes = [
        _binned(*ranges[n], size) if n in counts else _counted(int(components[n].low), size)
        for n, size in enumerate(sizes)
    ]
    places = [(size, place) for size, (_, place) in zip(sizes, axes, strict=True)]

    def index(observation: Any) -> int:
        number = 0
        for value, (size, place) in zip(flatten(observation), places, strict=True):
            number = number * size + place(value)
        return number

    lone = isinstance(space, spaces.Discrete)
    states = list(axes[0][0] if lone else product(*(labels for labels, _ in axes)))
    plain = lone or (isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space))
    return Numbering(states, index, {state: n for n, state in enumerate(states)} if plain else {})


def _components(space: Any) -> list[_Component]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [component for part in parts for component in _components(part)]
    if isinstance(space, spaces.Discrete):
        return [_Component(int(space.start), int(space.start) + int(space.n) - 1, True)]
    if isinstance(space, spaces.MultiBinary):
        return [_Component(0, 1, True)] * math.prod(space.shape)
    if isinstance(space, spaces.MultiDiscrete):
        firsts, counts = space.start.ravel().tolist(), space.nvec.ravel().tolist()
        return [_Component(first, first + n - 1, True) for first, n in zip(firsts, counts, strict=True)]
    if isinstance(space, spaces.Box):
        lows = np.where(space.bounded_below, space.low, -np.inf).ravel().tolist()
        highs = np.where(space.bounded_above, space.high, np.inf).ravel().tolist()
        whole = space.dtype is not None and space.dtype.kind in "biu" and space.is_bounded()
        return [_Component(*bounds, whole, boxed=True) for bounds in zip(lows, highs, strict=True)]
    raise McexpError(f"a table cannot index {type(space).__name__} observations; wrap them as Discrete or Box")


def _flattener(space: Any) -> Callable[[Any], list[Any]]:
    if not isinstance(space, spaces.Tuple | spaces.Dict):
        return lambda observation: np.asarray(observation).ravel().tolist()
    parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
    inner = [(key, _flattener(part)) for key, part in parts]
    return lambda observation: [value for key, flatten in inner for value in flatten(observation[key])]


def _each(boxed: list[int], values: Sequence[Any] | None, key: str) -> dict[int, Any]:
    if values is not None and len(values) != len(boxed):
        raise McexpError(f"env.{key} has {len(values)} entries; give one for each of {len(boxed)} numbers")
    return {n: value for n, value in zip(boxed, values or (), strict=False) if value is not None}


def _ranges(
    env: Any, components: list[_Component], low: dict[int, float], high: dict[int, float]
) -> dict[int, tuple[float, float]]:
    """Each range is the user's, else the space's, else what random play covers."""
    bounds = np.array([(low.get(n, part.low), high.get(n, part.high)) for n, part in enumerate(components)])
    if (unbounded := abs(bounds) > UNBOUNDED).any():
        bounds = np.where(unbounded, _covered(env), bounds)
    ranges = {n: (least, most) for n, (least, most) in enumerate(bounds.tolist()) if components[n].boxed}
    for position, (least, most) in enumerate(ranges.values(), 1):
        if not least < most:
            raise McexpError(
                f"number {position} of the observation ranges from {least:g} to {most:g}; "
                "set env.low below env.high for it"
            )
    return ranges


def _covered(env: Any) -> list[list[float]]:
    """[component]: the middle 98% of what a fixed random walk observes, to two digits of its width."""
    flatten, rng = _flattener(env.observation_space), np.random.default_rng(0)
    seen = [flatten(env.reset(seed=0)[0])]
    for action in rng.integers(env.action_space.n, size=PROBE_STEPS) + env.action_space.start:
        observation, _, terminated, truncated, _ = env.step(int(action))
        seen.append(flatten(env.reset()[0] if terminated or truncated else observation))
    return [
        [_rounded(least, most - least), _rounded(most, most - least)]
        for least, most in np.quantile(np.array(seen, dtype=np.float64), [0.01, 0.99], axis=0).T.tolist()
    ]


def _rounded(number: float, width: float) -> float:
    return round(number, 1 - math.floor(math.log10(width))) + 0.0 if 0 < width < math.inf else number


def _binned(low: float, high: float, count: int) -> tuple[Sequence[Hashable], Callable[[Any], int]]:
    """Equal bins, labelled by their centres. The outer two also take whatever lies beyond them."""
    width = (high - low) / count
    centres = [_rounded(low + (n + 0.5) * width, width / 10) for n in range(count)]
    return centres, partial(bisect_right, [low + n * width for n in range(1, count)])


def _counted(first: int, count: int) -> tuple[Sequence[Hashable], Callable[[Any], int]]:
    values = range(first, first + count)
    return values, values.index
