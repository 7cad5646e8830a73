"""An episode, as an update rule sees it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.learning.primitives import span


class Episode(NamedTuple):
    """Arrays over t = 0 ... T-1, where `rewards[t]` follows `actions[t]`."""

    states: NDArray[np.int32]
    actions: NDArray[np.int32]
    rewards: NDArray[np.float64]
    behaviour: NDArray[np.float64]  # b(A_t | S_t); off-policy only
    ratios: NDArray[np.float64]  # pi(A_t | S_t) / b(A_t | S_t); off-policy only
    returns: NDArray[np.float64]  # for the rule to fill: each step's target
    weights: NDArray[np.float64]  # for the rule to fill: each target's weight is weights[t] * 2^scales[t]
    scales: NDArray[np.int32]
    visits: NDArray[np.int32]  # the steps that count (first visits, or all), latest first
    last_state: int  # where a capped episode is to be completed from; otherwise `agent.end`


class Trace(NamedTuple):
    """Room for the longest episode. It holds an `Episode`'s arrays while they are written."""

    states: NDArray[np.int32]
    actions: NDArray[np.int32]
    visits: NDArray[np.int32]
    scales: NDArray[np.int32]
    rewards: NDArray[np.float64]
    behaviour: NDArray[np.float64]
    ratios: NDArray[np.float64]
    returns: NDArray[np.float64]
    weights: NDArray[np.float64]
    last_seen: NDArray[np.int64]  # [state, column]: the latest episode to visit each entry


def empty_traces(n: int, max_steps: int, table_shape: tuple[int, ...]) -> Trace:
    """A trace per trial, along each array's first axis."""
    whole, real = np.zeros((4, n, max_steps), np.int32), np.zeros((5, n, max_steps))
    return Trace._make([*whole, *real, np.full((n, *table_shape), -1)])


def trace_of(traces: Trace, trial: int) -> Trace:
    return Trace(
        traces.states[trial],
        traces.actions[trial],
        traces.visits[trial],
        traces.scales[trial],
        traces.rewards[trial],
        traces.behaviour[trial],
        traces.ratios[trial],
        traces.returns[trial],
        traces.weights[trial],
        traces.last_seen[trial],
    )


def note_visit(trace: Trace, free: int, t: int, state: int, column: int, episode: int, every: bool) -> int:
    """Add step t to the visits if it counts. They fill `trace.visits[free:]`; returns the new `free`.

    Writing first and counting afterwards avoids a branch that no processor could predict.
    """
    counts = every or trace.last_seen[state, column] != episode
    if not every:
        trace.last_seen[state, column] = episode
    trace.visits[free - 1] = t
    return free - counts


def as_episode(trace: Trace, length: int, free: int, last_state: int) -> Episode:
    return Episode(
        span(trace.states, 0, length),
        span(trace.actions, 0, length),
        span(trace.rewards, 0, length),
        span(trace.behaviour, 0, length),
        span(trace.ratios, 0, length),
        span(trace.returns, 0, length),
        span(trace.weights, 0, length),
        span(trace.scales, 0, length),
        span(trace.visits, free, len(trace.visits)),
        last_state,
    )


def backwards(episode: Episode) -> range:
    """t = T-1, T-2, ..., 0."""
    return range(len(episode.rewards) - 1, -1, -1)
