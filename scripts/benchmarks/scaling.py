"""How time and memory grow with cores, checkpoints, trials and episodes, and on tasks that nothing was tuned to."""

import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, cast

import numpy as np

from benchmarks.measure import Row, cpu_seconds, process, wall_seconds
from benchmarks.rates import TEXTBOOK, against_plain, run, steps_of
from mcexp.config.build import build
from mcexp.config.jobs import settings_from
from mcexp.runner.batch import Cohort
from mcexp.runner.pace import Pace


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from memory(folder)
    one, two = (seconds(f"trials=100 workers={workers}", wall_seconds) for workers in (1, 2))
    yield Row("Two cores against one", one / two, "x", at_least=1.8, detail=f"{two:.2f} s against {one:.2f} s")
    for env in ("frozen_lake", "frozen_lake_8x8", "taxi", "cliff", "blackjack", "gambler", "racetrack"):
        yield scoring(env)
    many, few = (per_step(f"trials={n} episodes={10**7 // n} checkpoints=1 workers=1") for n in (10_000, 10))
    detail = f"{many * 1e9:.1f} against {few * 1e9:.1f} ns a step"
    yield Row("10,000 trials of 1,000 episodes against 10 of a million", many / few, "x", at_most=2, detail=detail)
    with tempfile.TemporaryDirectory() as folder:
        yield from unfamiliar(Path(folder))


def seconds(line: str, clock: Callable[[Callable[[], object]], float] = cpu_seconds) -> float:
    return min(clock(lambda: run(line)) for _ in range(4))


def per_step(line: str) -> float:
    return seconds(line) / steps_of(run(line))


def scoring(env: str) -> Row:
    """The runner's own round of training and scoring, with a clock on each."""
    experiment = build(settings_from([f"env={env}", "steps=5e6", "checkpoints=50"]))
    pace, turns = Pace(threading.Event()), list[float]()

    def timed(*arguments: Any) -> bool:
        turns.append(cpu_seconds(partial(pace, *arguments)))
        return True

    with ExitStack() as cleanup:
        cohort = Cohort(experiment, None, range(10), cast(Pace, timed), cleanup)
        total = cpu_seconds(partial(cohort.play, inf))
    training, scored = sum(turns), total - sum(turns)
    each = f"{scored / (10 * len(turns)) * 1e6:.0f} µs a scoring"
    target = None if env == "racetrack" else 15
    return Row(f"Scoring `env={env}` every 100,000 steps", 100 * scored / training, "% of training", None, target, each)


def memory(folder: str) -> Iterator[Row]:
    def peak(line: str) -> float:
        command = [sys.executable, "-m", "mcexp", "tracking=none", *line.split()]
        return min(process(command, folder).peak_mb for _ in range(2))

    short, long = peak("trials=2 episodes=1e5"), peak("trials=2 episodes=1e7")
    yield Row("Peak memory, 100 times the episodes", long / short, "x", at_most=1.05, detail=f"{long:.0f} MB")
    sizes = [peak(f"env=taxi episodes=10 checkpoints=1 trials={trials}") for trials in (1, 1_000, 10_000)]
    growth = (sizes[2] - sizes[0]) / (sizes[1] - sizes[0])
    yield Row(
        "Added memory, ten times the trials", growth, "x", at_most=11, detail=f"{sizes[2]:.0f} MB for 10,000 on Taxi"
    )


def unfamiliar(folder: Path) -> Iterator[Row]:
    random = np.random.default_rng(0)
    cells = random.choice(["F", "H"], (50, 50), p=[0.98, 0.02])
    cells[0, 0], cells[-1, -1] = "S", "G"
    lake = f"env.map=[{','.join(map(''.join, cells))}] env.max_steps=1000"
    yield against_plain("A 50x50 lake", f"{lake} {TEXTBOOK}", 2)

    states, actions, outcomes = 200, 50, 10
    moves = np.zeros((actions, states, states))
    successors = random.permuted(np.broadcast_to(np.arange(states), moves.shape), axis=2)[..., :outcomes]
    np.put_along_axis(moves, successors, random.dirichlet(np.ones(outcomes), moves.shape[:2]), axis=2)
    np.savez(folder / "random.npz", P=moves, R=random.normal(size=(states, actions)), terminal=np.arange(states) < 5)
    line = f"env=file env.path={folder / 'random.npz'} env.gamma=0.95 {TEXTBOOK}"
    yield against_plain("A random model with 50 actions and uneven probabilities", line, 2)

    line = "env=random_walk env.size=199 env.max_steps=100000 algorithm=mc_prediction"
    yield against_plain("Episodes of 10,000 steps", line, 1.5, episodes=1_000)
