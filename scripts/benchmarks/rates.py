"""Steps per CPU-second of the product and of the plain Numba loop, on the same work."""

from collections.abc import Callable

import numpy as np

import mcexp
from benchmarks import plain_numba
from benchmarks.measure import Row, cpu_seconds
from mcexp.config.build import build
from mcexp.config.jobs import settings_from

TEXTBOOK = "algorithm=mc_control schedule=constant"
EPISODES = 100_000
STEPS = 60_000_000  # in one timing of the product, about
STEPS_PER_CHECKPOINT = 100_000


def best_of(rate: Callable[[], float], times: int = 3) -> float:
    """The first time also pays for compiling, and noise only ever slows."""
    return max(rate() for _ in range(times))


def steps_of(result: mcexp.Result) -> float:
    return result.by_trial("steps")[:, -1].sum()


def run(line: str) -> mcexp.Result:
    return mcexp.run("tracking=none", *line.split())


def product_rate(line: str, trials: int | None = None, episodes: int = EPISODES) -> float:
    line = f"{line} workers=1 episodes={episodes}"
    steps = steps_of(run(f"{line} trials=1 checkpoints=1"))
    checkpoints = int(np.clip(steps // STEPS_PER_CHECKPOINT, 1, 100))
    line += f" trials={trials or max(2, round(STEPS / steps))} checkpoints={checkpoints}"

    def rate() -> float:
        results = []
        seconds = cpu_seconds(lambda: results.append(run(line)))
        return steps_of(results[0]) / seconds

    return best_of(rate)


def plain_rate(line: str, episodes: int = EPISODES) -> float:
    """The plain loop is timed alone: no config, scoring or result."""
    experiment = build(settings_from(line.split()))
    config, task, target = experiment.config, experiment.program.task, experiment.program.method.policy
    algorithm, predicts = config["algorithm"], target is not None
    method = algorithm.get("sampling", algorithm["name"]) if predicts else algorithm["name"]
    train = plain_numba.trainer(
        method, config.get("schedule", {"name": "constant"})["name"], config["step_size"]["name"]
    )
    policy = target if predicts else np.zeros(task.legal.shape)
    fixed = (
        *plain_numba.tables_from_model(task.model),
        policy,
        task.gamma,
        task.max_steps,
        task.model.reward_noise.max(initial=0),
    )

    def rate() -> float:
        steps: list[int] = []

        def trials() -> None:
            while sum(steps) < STEPS / 5:
                q, n = np.zeros((2, task.n_states, 1 if predicts else task.n_actions))
                steps.append(train(*fixed, q, n, 0, episodes, episodes, len(steps))[0])

        seconds = cpu_seconds(trials)
        return sum(steps) / seconds

    return best_of(rate)


def compared(what: str, ours: float, theirs: float, peer: str, at_least: float | None = None) -> Row:
    detail = f"{ours / 1e6:.3g}M against {theirs / 1e6:.3g}M steps/s"
    return Row(f"{what}, against {peer}", ours / theirs, "x", at_least=at_least, detail=detail)


def against_plain(what: str, line: str, at_least: float | None, episodes: int = EPISODES) -> Row:
    ours, theirs = product_rate(line, episodes=episodes), plain_rate(line, episodes)
    return compared(what, ours, theirs, "plain Numba", at_least)
