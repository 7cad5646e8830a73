"""Everything the loop keeps between calls, for a batch of trials: the trial is each array's first axis."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.agent import TIED, Agent
from mcexp.engine.tables import Blank
from mcexp.engine.tally import empty_tally

CLOCK = np.dtype(
    (
        np.record,
        [
            ("episodes", np.int64),  # finished
            ("steps", np.int64),  # in finished episodes
            ("truncations", np.int64),
            ("rewarded", np.int64),  # 1 once any reward was not 0
            # The episode in progress.
            ("t", np.int64),
            ("state", np.int64),
            ("action", np.int64),
            ("free", np.int64),
            ("collected", np.float64),
            ("discount", np.float64),
            ("chance", np.float64),  # of `action`, when it was chosen
            # Sums since the last checkpoint.
            ("returns", np.float64),
            ("parameters", np.float64),
            # Over the whole trial.
            ("parameter", np.float64),  # the schedule's latest value
            ("weights", np.float64),  # the sum of whole episodes' importance weights, times 2^-scale
            ("squared_weights", np.float64),
            ("scale", np.float64),
            # In rollouts: the moment of training at which the world stands still.
            ("world_episode", np.int64),
            ("world_steps", np.int64),
        ],
    )
)


class Memory(NamedTuple):
    """The arrays of an `Agent` that change; `Agent` says what each holds."""

    q: NDArray[np.float64]
    visits: NDArray[np.int64]
    greedy: NDArray[np.int64]
    best: NDArray[np.int32]
    n_best: NDArray[np.int32]
    divide: NDArray[np.float64]
    own: tuple[NDArray[Any], ...]
    arrivals: NDArray[np.int64]  # [state]: actions chosen there, if the schedule asks
    cut_in: NDArray[np.bool_]  # [state]: an episode was completed from its estimate
    tally: NDArray[np.int64]


class Shared(NamedTuple):
    """What no trial changes. Each array's first axis has one entry for all trials, or one for each."""

    legal: NDArray[np.int32]
    n_legal: NDArray[np.int32]
    policy: NDArray[np.float64]
    gamma: float
    max_steps: int
    random_ties: bool
    bootstraps: bool
    features: Any = ()


def with_end(rows: NDArray[Any]) -> NDArray[Any]:
    """Add the row for `end` to [..., state, action]. There only action 0 is taken."""
    end = np.zeros((*rows.shape[:-2], 1, rows.shape[-1]), rows.dtype)
    end[..., 0] = 1
    return np.concatenate([rows, end], axis=-2)


def legal_lists(legal: NDArray[np.bool_]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """For [instance, state, action]: the legal actions, moved to the front of their row, and how many there are."""
    legal = with_end(legal)
    return np.argsort(~legal, axis=2, kind="stable").astype(np.int32), legal.sum(axis=2, dtype=np.int32)


def fresh_memory(
    n: int, shared: Shared, learns_q: bool, initial_value: float, tables: Iterable[Blank] = (), tallies: bool = False
) -> Memory:
    """Every legal entry at `initial_value`, so that all of a state's actions start tied."""

    def for_all(rows: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(rows, n // len(rows), axis=0)

    instances, n_rows, n_actions = shared.legal.shape
    q = np.full((instances, n_rows, n_actions if learns_q else 1), float(initial_value))
    if learns_q:
        listed = np.arange(n_actions) < shared.n_legal[..., None]
        np.put_along_axis(q, shared.legal, np.where(listed, initial_value, -np.inf), axis=2)
    q[:, -1] = 0
    n_best = shared.n_legal if shared.random_ties else np.minimum(shared.n_legal, 1)
    return Memory(
        q=for_all(q),
        visits=np.zeros((n, *q.shape[1:]), np.int64),
        greedy=for_all(np.where(n_best == 1, shared.legal[..., 0], TIED).astype(np.int64)),
        best=for_all(shared.legal),
        n_best=for_all(n_best),
        divide=np.full((n, n_rows), float(initial_value)),
        own=tuple(table.filled(n) for table in tables),
        arrivals=np.zeros((n, n_rows), np.int64),
        cut_in=np.zeros((n, n_rows), np.bool_),
        tally=empty_tally((n, *q.shape[1:]) if tallies else (n, 0, 0)),
    )


def agent_of(
    memory: Memory,
    trial: int,
    shared: Shared,
    control: bool,
    learns_q: bool,
    step_size: Callable[..., float],
    step_size_settings: tuple[Any, ...],
    checks_updates: bool = False,
    tallies: bool = False,
    tools: Any = (),
) -> Agent:
    instance = trial if len(shared.legal) > 1 else 0
    return Agent(
        memory.q[trial],
        memory.visits[trial],
        memory.greedy[trial],
        memory.best[trial],
        memory.n_best[trial],
        memory.divide[trial],
        (memory.own, trial),
        shared.legal[instance],
        shared.n_legal[instance],
        shared.policy[instance],
        shared.gamma,
        shared.legal.shape[1] - 1,
        shared.max_steps,
        shared.random_ties,
        control,
        learns_q,
        step_size,
        step_size_settings,
        checks_updates,
        tallies,
        memory.tally[trial],
        shared.features,
        instance,
        tools,
    )
