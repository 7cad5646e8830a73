"""Play episodes through the training loop, with an update rule that keeps them in place of learning."""

from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.episode import Episode
from mcexp.engine.live import first_seed
from mcexp.engine.loop import Budget
from mcexp.engine.method import Method
from mcexp.engine.part import Part
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.mdp.task import Live, Task

STEP = np.dtype(
    (
        np.record,
        [(name, np.int64) for name in ("episode", "step", "state", "action", "next_state")]
        + [("reward", np.float64), ("is_last", np.bool_)],
    ),
    align=True,
)
SLICE = 1 << 17  # steps between two chances to write, or to obey Ctrl-C
STEPS, EPISODES = range(2)


def sample(task: Task, method: Method, episodes: int, seed: int, debug: bool = False) -> Iterator[NDArray[Any]]:
    """Batches of `STEP` records: the episodes that trial 0 of a prediction run with this seed learns from.

    The next state of a step that terminates is `task.n_states`. As a live environment's action masks come to light,
    the method's policies are narrowed in place, so that they give the probabilities that each batch was played by.
    """
    kept, counts = np.zeros(SLICE + task.max_steps, STEP), np.zeros(2, np.int64)
    method = replace(method, update=Part(keep, {"kept": kept, "counts": counts}), truncation="bootstrap")
    program = Program(method, task, Budget(float(episodes), np.inf), debug)
    world, seeds = task.dynamics, streams(seed, range(1))
    with closing(world.make(first_seed(seeds))) if isinstance(world, Live) else nullcontext() as environment:
        running, finished = Trials(program, seeds, environment), False
        while not finished:
            with environment.playing() if environment else nullcontext():
                finished = running.advance(episodes, allowance=SLICE)
            if masks := running.masks:
                for given, narrowed in ((method.policy, masks.shared.policy[0]), (method.behaviour, masks.behaviour)):
                    if given is not None and narrowed is not None:
                        given[:] = narrowed[:-1]
            yield kept[: counts[STEPS]].copy()
            counts[STEPS] = 0


def keep(episode: Episode, kept: NDArray[Any], counts: NDArray[np.int64]) -> None:
    length = len(episode.states)
    for t in range(length):
        row = kept[counts[STEPS] + t]
        row.episode, row.step, row.is_last = counts[EPISODES], t, t + 1 == length
        row.state, row.action, row.reward = episode.states[t], episode.actions[t], episode.rewards[t]
        row.next_state = episode.last_state if row.is_last else episode.states[t + 1]
    counts[STEPS] += length
    counts[EPISODES] += 1
