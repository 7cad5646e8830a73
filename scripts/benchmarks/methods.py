"""Steps per CPU-second of each further method, on one core, against a plain Numba loop that was written for it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.measure import Row, cpu_seconds
from benchmarks.peers import linear, n_step, planning, policy_gradient, q_learning, traces, tree_search
from benchmarks.peers.acting import Table
from benchmarks.peers.chance import seeded
from benchmarks.plain_numba import tables_from_model
from benchmarks.rates import best_of, compared, run, steps_of
from mcexp.config.build import build
from mcexp.config.jobs import settings_from
from mcexp.runner.experiment import Experiment

SECONDS = 0.5  # in one timing, at least
CHECKPOINTS = 2
DRAWN_TASKS = 500

WALK, LAKE, LARGE_LAKE = "env=random_walk env.size=19", "env=frozen_lake", "env=frozen_lake_8x8"
LONG_WALK = "env=random_walk env.size=1000 env.jump=100 env.left_reward=-1 features=aggregate features.groups=10"
BOYAN, RIVER = "env=boyan", "env=river_swim"
PLACES = {
    WALK: "the 19-state walk",
    LAKE: "the 4x4 lake",
    LARGE_LAKE: "the 8x8 lake",
    LONG_WALK: "the 1000-state walk",
    BOYAN: "Boyan's chain",
    RIVER: "RiverSwim",
}
ALPHA = "step_size=constant step_size.value="


def rows() -> Iterator[Row]:
    """Each row has its own number of episodes, so that a trial takes about a tenth of a timing."""
    for env, episodes in ((WALK, 20_000), (LARGE_LAKE, 30_000)):
        yield against_loop("n_step_td algorithm.n=4", env, f"{ALPHA}0.1", episodes, 1.5)
        for trace in traces.TRACES:
            yield against_loop(
                f"td_lambda algorithm.trace={trace}", env, f"algorithm.lam=0.8 {ALPHA}0.1", episodes, 1.5
            )
    control = f"schedule=constant {ALPHA}0.1"
    yield against_loop("n_step_sarsa algorithm.n=4", LAKE, control, 40_000, 1.5)
    for trace in traces.TRACES:
        yield against_loop(f"sarsa_lambda algorithm.trace={trace}", LAKE, f"algorithm.lam=0.8 {control}", 30_000, 1.5)
    yield against_loop("retrace", LAKE, f"algorithm.lam=0.8 {control}", 30_000, 1.5)
    yield against_loop("double_q", LAKE, control, 40_000)
    yield against_loop("dyna_q algorithm.planning_steps=5", LAKE, control, 20_000)
    yield against_loop("reinforce algorithm.baseline=false", LAKE, f"{ALPHA}0.1", 15_000)
    yield against_loop("reinforce algorithm.baseline=true", LAKE, f"algorithm.baseline_step=0.1 {ALPHA}0.1", 15_000)
    for env, episodes in ((LONG_WALK, 10_000), (BOYAN, 200_000)):
        yield against_loop("gradient_mc", env, f"{ALPHA}0.001", episodes)
        yield against_loop("linear_td", env, f"{ALPHA}0.01", episodes)
        yield against_loop("tdc", env, f"algorithm.beta=0.01 {ALPHA}0.01", episodes)
    yield against_loop("psrl", RIVER, "", 10_000)
    yield against_loop("ucbvi", RIVER, "", 20_000)
    yield against_loop("mcts algorithm.simulations=10", LAKE, "algorithm.depth=50 algorithm.c=1", 200)
    yield from map(drawing_tasks, ("garnet", "testbed"))


def against_loop(algorithm: str, env: str, settings: str, episodes: int, at_least: float = 1) -> Row:
    line = f"algorithm={algorithm} {env} {settings} episodes={episodes} checkpoints={CHECKPOINTS} workers=1"
    ours = rate_of(lambda trials: steps_of(run(f"{line} trials={trials}")))
    theirs = loop_rate(build(settings_from(line.split())), episodes)
    return compared(f"`algorithm={algorithm}` on {PLACES[env]}", ours, theirs, "a plain loop", at_least)


def rate_of(train: Callable[[int], float]) -> float:
    """`train(trials)` returns the steps taken, and is given as many trials as fill a timing."""
    train(1)  # compiles
    one, nine = (cpu_seconds(partial(train, trials)) for trials in (1, 9))
    each = max(nine - one, nine / 4) / 8
    trials = max(2, round(max(SECONDS, 10 * (one - each)) / each))  # so that building the task is a small part

    def rate() -> float:
        steps = []
        seconds = cpu_seconds(lambda: steps.append(train(trials)))
        return steps[0] / seconds

    return best_of(rate)


def loop_rate(experiment: Experiment, episodes: int) -> float:
    """The plain loop is timed alone: no config, scoring or result."""
    task = experiment.program.task
    table = Table(*tables_from_model(task.model)[:4], float(task.gamma), task.max_steps)

    def trial(seed: int) -> int:
        loop, *arguments = peer_of(experiment)
        return loop(seeded(seed), table, episodes, *arguments)

    return rate_of(lambda trials: sum(map(trial, range(trials))))


def peer_of(experiment: Experiment) -> tuple:
    """The method's loop, and then its new tables and its settings."""
    config, task, method = experiment.config, experiment.program.task, experiment.program.method
    algorithm = config["algorithm"]
    alpha, epsilon = ((config.get(group) or {}).get("value") for group in ("step_size", "schedule"))
    v, q = np.zeros(task.n_states), np.zeros((task.n_states, task.n_actions))
    if method.policy is not None:
        behaviour = method.policy if method.behaviour is None else method.behaviour
        choices = behaviour.cumsum(axis=1) * (1 + 1e-12)
        ratios = np.divide(method.policy, behaviour, out=np.zeros(q.shape), where=behaviour > 0)
    match algorithm["name"]:
        case "n_step_td":
            return n_step.n_step_td, v, choices, alpha, algorithm["n"]
        case "n_step_sarsa":
            return n_step.n_step_sarsa, q, alpha, epsilon, algorithm["n"]
        case "td_lambda":
            return traces.td_lambda, v, choices, alpha, algorithm["lam"], traces.TRACES[algorithm["trace"]]
        case "sarsa_lambda":
            return traces.sarsa_lambda, q, alpha, epsilon, algorithm["lam"], traces.TRACES[algorithm["trace"]]
        case "retrace":
            return traces.retrace, q, alpha, epsilon, algorithm["lam"]
        case "double_q":
            return q_learning.double_q, np.stack([q, q]), alpha, epsilon
        case "dyna_q":
            return q_learning.dyna_q, q, alpha, epsilon, algorithm["planning_steps"]
        case "reinforce":
            x = method.features
            theta, w = np.zeros((x.count, task.n_actions)), np.zeros(x.count) if algorithm["baseline"] else None
            return policy_gradient.reinforce, theta, w, x, alpha, algorithm.get("baseline_step")
        case "gradient_mc":
            return linear.gradient_mc, np.zeros(method.features.count), method.features, choices, alpha
        case "linear_td":
            return linear.linear_td, np.zeros(method.features.count), method.features, choices, ratios, alpha
        case "tdc":
            x = method.features
            return linear.tdc, np.zeros(x.count), x, choices, ratios, alpha, algorithm["beta"]
        case "psrl" | "ucbvi" as name:
            tables = np.zeros((task.max_steps, *q.shape)), np.zeros((*q.shape, task.n_states + 1)), np.zeros(q.shape)
            prior = algorithm.get("prior", 0) / task.n_states
            return (planning.psrl, *tables, prior) if name == "psrl" else (planning.ucbvi, *tables)
        case "mcts":
            return tree_search.mcts, q, q.copy(), algorithm["simulations"], algorithm["depth"], algorithm["c"]
    raise ValueError(f"no plain loop was written for {algorithm['name']}")


def drawing_tasks(env: str) -> Row:
    line = f"env={env} trials={DRAWN_TASKS} episodes=1 checkpoints=1 workers=1"
    per_second = best_of(lambda: DRAWN_TASKS / cpu_seconds(lambda: run(line)))
    return Row(f"Drawing and solving a task for each trial, `env={env}`", 1000 / per_second, "ms", at_most=2)
