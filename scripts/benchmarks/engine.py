"""Steps per CPU-second on one core, through `mcexp.run` with exact scoring on, against the peers."""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import gymnasium

from benchmarks import plain_numba, textbook
from benchmarks.measure import Row, cpu_seconds, wall_seconds
from benchmarks.peers.chance import seeded
from benchmarks.rates import TEXTBOOK, against_plain, best_of, compared, product_rate, run
from mcexp.cli import main

TABLES = "frozen_lake frozen_lake_8x8 taxi cliff blackjack random_walk gridworld two_goals windy gambler"
TABLES += " racetrack bandit infinite_variance"
SAMPLINGS = ("ordinary", "weighted", "per_decision", "discounting_aware")
METHODS = "mc_prediction mc_es mc_episode_sum off_policy_control td0 sarsa expected_sarsa q_learning"


def rows() -> Iterator[Row]:
    yield from against_other_peers()
    for env in TABLES.split():
        yield against_plain(f"`env={env}`", f"env={env} {TEXTBOOK}", 2)
    yield against_plain("`env=taxi env.rainy=true`", f"env=taxi env.rainy=true {TEXTBOOK}", 2)
    darts = best_of(lambda: 2e7 / cpu_seconds(lambda: plain_numba.darts(20_000_000, seeded(0))))
    yield compared("`env=pi`", product_rate("env=pi algorithm=mc_prediction"), darts, "plain Numba")
    choices = [f"algorithm={name}" for name in ("mc_recency", *METHODS.split())]
    choices += [f"algorithm=off_policy_prediction algorithm.sampling={name}" for name in SAMPLINGS]
    choices += [f"schedule={name}" for name in ("greedy", "glie", "linear", "exponential", "visits")]
    choices += [f"step_size={name}" for name in ("constant", "polynomial")]
    for choice in choices:
        yield against_plain(f"`{choice}`", choice, 1.5)
    yield own_rule()


def against_other_peers() -> Iterator[Row]:
    ours = product_rate(TEXTBOOK)
    if python := os.environ.get("BENCHMARK_JAX") or (find_spec("jax") and sys.executable):
        for script, peer, at_least in (
            ("jax_packed", "JAX packed by hand", 2),
            ("jax_loop", "JAX vmap and scan", None),
        ):
            rate = printed_rate([python, str(Path(__file__).with_name(f"{script}.py"))])
            yield compared("4x4 lake", product_rate(TEXTBOOK), rate, peer, at_least)
    slow = best_of(textbook_rate)
    yield compared("4x4 lake", ours, slow, "the textbook loop")
    live = product_rate(f"env=gymnasium env.id=FrozenLake-v1 env.table=ignore {TEXTBOOK}", trials=1, episodes=10_000)
    yield compared("4x4 lake, stepped in Gymnasium", live, slow, "the textbook loop", 1.5)
    line = f"env=gymnasium env.id=FrozenLake-v1 env.table=ignore {TEXTBOOK} trials=12 episodes=4000 checkpoints=2"
    one, two = (wall_seconds(lambda n=n: run(f"{line} workers={n}")) for n in (1, 2))
    yield Row("The same on two cores, against one", one / two, "x", detail=f"{two:.2f} s against {one:.2f} s")


def printed_rate(command: list[str]) -> float:
    return max(float(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(2))


def textbook_rate() -> float:
    env, steps = gymnasium.make("FrozenLake-v1"), []
    seconds = cpu_seconds(lambda: steps.append(textbook.train(env, 10_000, 0.99)))
    return steps[0] / seconds


def own_rule() -> Row:
    """At lam = 1 the starter's rule plays the same episodes as the built-in one, and does all of its own work."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
        main(["init", "."])
        theirs = product_rate("algorithm=lambda_return algorithm.lam=1 schedule=constant")
    return compared("The docs' own update rule", theirs, product_rate(TEXTBOOK), "the built-in", 0.8)
