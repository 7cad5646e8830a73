"""Features of states, kept as sparse rows, and the linear functions over them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats, Indices
from mcexp.engine.agent import Agent, step_size
from mcexp.engine.compile.primitives import span

FEATURE = np.dtype((np.record, [("index", np.int64), ("value", np.float64)]))


class Features(NamedTuple):
    """State s has the entries `offsets[s]:offsets[s + 1]`. The state `end` has none."""

    offsets: Indices
    index: Indices  # type: ignore[assignment]
    value: Floats
    count: int  # type: ignore[assignment]


class FeatureRows(NamedTuple):
    """The features of each task of a batch."""

    offsets: Indices  # [instance, state]
    entries: NDArray[Any]
    width: int


def feature_rows(each: Sequence[Features]) -> FeatureRows:
    firsts = np.cumsum([0, *(len(features.index) for features in each)])
    entries = np.empty(firsts[-1], FEATURE)
    entries["index"] = np.concatenate([features.index for features in each])
    entries["value"] = np.concatenate([features.value for features in each])
    return FeatureRows(np.array([features.offsets for features in each]) + firsts[:-1, None], entries, each[0].count)


def features_of(agent: Agent, state: int) -> NDArray[Any]:
    """The state's features that are not 0, each with its `index` and `value`."""
    if agent.checks_updates and not 0 <= state <= agent.end:
        raise IndexError("features were asked for a state that does not exist")
    offsets = agent.features.offsets[agent.instance]
    return span(agent.features.entries, offsets[state], offsets[state + 1])


def dot(agent: Agent, weights: Floats, state: int) -> float:
    """w . x(s)."""
    _check_length(agent, weights)
    total = 0.0
    for feature in features_of(agent, state):
        total += weights[feature.index] * feature.value
    return total


def add_features(agent: Agent, weights: Floats, state: int, amount: float) -> None:
    """w += amount x(s)."""
    _check_length(agent, weights)
    for feature in features_of(agent, state):
        weights[feature.index] += amount * feature.value


def count_features(agent: Agent, uses: Indices, state: int) -> None:
    """Count one more use of each feature that the state has."""
    _check_length(agent, uses)
    for feature in features_of(agent, state):
        uses[feature.index] += 1


def learn_weights(agent: Agent, weights: Floats, uses: Indices, state: int, error: float) -> None:
    """w += alpha error x(s). Each weight's alpha goes by the uses of its feature, as an entry's goes by its N."""
    _check_length(agent, weights)
    _check_length(agent, uses)
    for feature in features_of(agent, state):
        weights[feature.index] += step_size(agent, max(uses[feature.index], 1)) * error * feature.value


def _check_length(agent: Agent, weights: NDArray[Any]) -> None:
    if agent.checks_updates and len(weights) != agent.features.width:
        raise IndexError("weights do not have an entry for each feature")
