"""An episode, as an update rule sees it."""

import mmap
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.compile.primitives import span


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


class Buffer(NamedTuple):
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


def empty_buffers(n: int, max_steps: int, table_shape: tuple[int, ...]) -> Buffer:
    """A buffer per trial, along each array's first axis."""
    whole, real = _untouched((4, n, max_steps), np.int32), _untouched((5, n, max_steps), np.float64)
    return Buffer._make([*whole, *real, np.full((n, *table_shape), -1)])


def _untouched(shape: tuple[int, ...], kind: type[np.number]) -> NDArray[Any]:
    """Zeros that cost only where they are used. Few episodes reach the cap, and `np.zeros` may write them all."""
    return np.frombuffer(mmap.mmap(-1, prod(shape) * kind().itemsize, access=mmap.ACCESS_COPY), kind).reshape(shape)


def buffer_of(buffers: Buffer, trial: int) -> Buffer:
    return Buffer(
        buffers.states[trial],
        buffers.actions[trial],
        buffers.visits[trial],
        buffers.scales[trial],
        buffers.rewards[trial],
        buffers.behaviour[trial],
        buffers.ratios[trial],
        buffers.returns[trial],
        buffers.weights[trial],
        buffers.last_seen[trial],
    )


def note_visit(buffer: Buffer, free: int, t: int, state: int, column: int, episode: int, every: bool) -> int:
    """Add step t to the visits if it counts. They fill `buffer.visits[free:]`; returns the new `free`.

    Writing first and counting afterwards avoids a branch that no processor could predict.
    """
    counts = every or buffer.last_seen[state, column] != episode
    if not every:
        buffer.last_seen[state, column] = episode
    buffer.visits[free - 1] = t
    return free - counts


def as_episode(buffer: Buffer, length: int, free: int, last_state: int) -> Episode:
    return Episode(
        span(buffer.states, 0, length),
        span(buffer.actions, 0, length),
        span(buffer.rewards, 0, length),
        span(buffer.behaviour, 0, length),
        span(buffer.ratios, 0, length),
        span(buffer.returns, 0, length),
        span(buffer.weights, 0, length),
        span(buffer.scales, 0, length),
        span(buffer.visits, free, len(buffer.visits)),
        last_state,
    )


def backwards(episode: Episode) -> range:
    """t = T-1, T-2, ..., 0."""
    return range(len(episode.rewards) - 1, -1, -1)


def fill_returns(episode: Episode, gamma: float, g: float) -> None:
    """`for t in backwards(episode): returns[t] = g = rewards[t] + gamma * g`, only sooner.

    Each g must wait for the one after it. Going back two steps at a time halves that wait.
    """
    rewards, returns, t = episode.rewards, episode.returns, len(episode.rewards) - 1
    while t > 0:
        returns[t] = rewards[t] + gamma * g
        returns[t - 1] = g = (rewards[t - 1] + gamma * rewards[t]) + gamma * gamma * g
        t -= 2
    left = t + 1  # one step, or none: a branch here would be guessed wrong half the time
    returns[0] = left * rewards[0] + (gamma if left else 1.0) * g
