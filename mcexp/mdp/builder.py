"""From arrays of outcomes to a checked model. Every environment with a table comes through here."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcexp.errors import McexpError
from mcexp.mdp.model import Model

MAX_PAIRS = 20_000_000
MAX_OUTCOMES = 50_000_000
MAX_REWARD = 1e100  # so that returns and their squares stay finite
SUM_TOLERANCE = 1e-6  # admits probabilities saved as float32


def check_size(n_states: int, n_actions: int, n_outcomes: int = 0) -> None:
    if n_states * n_actions > MAX_PAIRS:
        raise McexpError(
            f"{n_states:,} states with {n_actions:,} actions exceed the limit of {MAX_PAIRS:,} "
            "state-action pairs; use a smaller environment"
        )
    if n_outcomes > MAX_OUTCOMES:
        raise McexpError(f"{n_outcomes:,} transitions exceed the limit of {MAX_OUTCOMES:,}; use a smaller environment")


def build_model(
    states: Sequence[Hashable],
    actions: Sequence[Hashable],
    *,
    state: ArrayLike,
    action: ArrayLike,
    probability: ArrayLike,
    successor: ArrayLike,
    reward: ArrayLike,
    noise: ArrayLike = 0.0,
    start: ArrayLike | None = None,
    terminal: ArrayLike | None = None,
) -> Model:
    """Check and pack outcomes, given in any order as arrays that broadcast together.

    `noise` is the standard deviation of a Gaussian reward, whose mean is `reward`.
    The successor `len(states)` ends the episode, and so does a state that has no outcomes or that the mask
    `terminal` marks. Without `start`, every other state is an equally likely start.
    """
    n_states, n_actions = len(states), len(actions)
    columns = np.broadcast_arrays(state, action, successor, probability, reward, noise)
    check_size(n_states, n_actions, columns[0].size)
    s, a, following = (column.ravel().astype(np.int64, copy=False) for column in columns[:3])
    p, r, sd = (column.ravel().astype(np.float64, copy=False) for column in columns[3:])
    if ((s < 0) | (s >= n_states) | (a < 0) | (a >= n_actions)).any():
        raise McexpError(f"a transition starts outside the {n_states} states or the {n_actions} actions")

    pair = s * n_actions + a
    kept = np.argsort(pair, kind="stable")
    if terminal is not None:
        kept = kept[~np.asarray(terminal, dtype=bool)[s[kept]]]
    pair, following, p, r, sd = pair[kept], following[kept], p[kept], r[kept], sd[kept]
    total = np.bincount(pair, p, n_states * n_actions)[pair]

    for wrong, values, problem in (
        (~(p >= 0), p, "a probability is {:g}; give a number from 0 to 1"),
        (~(abs(r) <= MAX_REWARD), r, "a reward is {:g}; give a finite number, at most 1e100 in size"),
        (~((sd >= 0) & (sd <= MAX_REWARD)), sd, "a reward's sd is {:g}; give a number from 0 to 1e100"),
        ((following < 0) | (following > n_states), following, "the next state {} does not exist"),
        (abs(total - 1) > SUM_TOLERANCE, total, "the probabilities sum to {:.9g}; make them sum to 1"),
    ):
        if wrong.any():
            first = wrong.argmax()
            row, column = divmod(int(pair[first]), n_actions)
            place = f"state {states[row]!r}, action {actions[column]!r}"
            raise McexpError(f"{place}: {problem.format(values[first])}")

    possible = p > 0
    counts = np.bincount(pair[possible], minlength=n_states * n_actions)
    live = np.append(counts.reshape(n_states, n_actions).any(axis=1), False)
    return Model(
        n_states,
        n_actions,
        offsets=np.append(0, np.cumsum(counts)).astype(np.int64),
        probability=(p / total)[possible],
        successor=np.where(live[following], following, n_states)[possible].astype(np.int32),
        reward=r[possible],
        start=_start_distribution(states, live[:-1], start),
        reward_noise=sd[possible] if sd[possible].any() else np.zeros(0),
    )


def _start_distribution(
    states: Sequence[Hashable], live: NDArray[np.bool_], start: ArrayLike | None
) -> NDArray[np.float64]:
    if not live.any():
        raise McexpError("every state is terminal; give at least one state a transition")
    if start is None:
        return live / live.sum()
    chances = np.asarray(start, dtype=np.float64)
    if chances.shape != live.shape:
        raise McexpError(f"start has shape {chances.shape}; give one probability for each of {len(live)} states")
    for wrong, problem in (
        (~(chances >= 0), "give a number from 0 to 1"),
        ((chances > 0) & ~live, "it is terminal, so start elsewhere"),
    ):
        if wrong.any():
            first = int(wrong.argmax())
            raise McexpError(f"state {states[first]!r} has start probability {chances[first]:g}; {problem}")
    if abs(chances.sum() - 1) > SUM_TOLERANCE:
        raise McexpError(f"the start probabilities sum to {chances.sum():.9g}; make them sum to 1")
    return chances / chances.sum()
