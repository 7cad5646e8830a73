"""How good the tables are at a checkpoint: exactly where there is a model, and by rollouts where there is none."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats
from mcexp.engine.agent import greedy_action
from mcexp.engine.loop import Budget, nothing
from mcexp.engine.method import Instance, Method
from mcexp.engine.part import Part
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.engine.tables import Shape, Table
from mcexp.mdp.capped import CappedReturns
from mcexp.mdp.occupancy import pair_visits
from mcexp.mdp.task import LiveEnvironment
from mcexp.runner.experiment import Experiment
from mcexp.runner.learned import Learned
from mcexp.runner.table_scores import start_estimates
from mcexp.runner.truth import Truth

Scores = dict[str, NDArray[np.float64]]
ROUNDING = 1e-13  # by which two routes to the optimum may differ
NO_POLICY = np.zeros((1, 1, 0, 0))


class ExactScorer:
    """For one phase of a batch's tasks: one for all its trials, or one for each."""

    def __init__(self, instances: Sequence[Instance], truths: Sequence[Truth], learned: Learned) -> None:
        (self._task, self._method), self._learned = instances[0], learned
        self.models = [task.require_model("exact scoring") for task, _ in instances]
        self._capped = [CappedReturns(model, self._task.gamma, self._task.max_steps) for model in self.models]
        self._optimum = np.array([truth.reference.optimal_return for truth in truths], float)
        self._returns, self._is_new = np.zeros(len(learned.changed)), True
        chances, shown = np.array([model.start for model in self.models]), len(self._task.states)
        self._settled = np.zeros(len(truths))
        for k, truth in enumerate(truths if self._method.starts == "exploring" else ()):
            # Exploring starts never begin in a hidden state. Nothing is decided there, so its value is given.
            if truth.table is not None:
                self._settled[k] = chances[k, shown:] @ np.nanmax(truth.table[shown:], axis=1)
                chances[k, shown:] = 0
        self._starts = np.flatnonzero(chances.any(axis=0))
        self._chances = np.ascontiguousarray(chances[:, self._starts])

    def __call__(self, position: int) -> Scores:
        learned, scores = self._learned, {}
        if self._method.goal == "control" and learned.policies is not None:
            self._score(learned.policies, np.flatnonzero(learned.changed | self._is_new))
            name = "greedy_return" if self._method.is_greedy else "policy_return"
            regret = self._optimum - self._returns
            scores = {name: self._returns, "regret": np.where(regret <= ROUNDING * abs(self._optimum), 0.0, regret)}
        self._is_new = False
        return scores | _start_value(learned, self._starts, self._chances, self._settled)

    def _score(self, policies: Floats, trials: NDArray[np.int64]) -> None:
        if len(trials) and len(self.models) == policies.shape[1] == 1:
            self._returns[trials] = self._capped[0](
                policies[:, 0] if len(trials) == len(policies) else policies[trials, 0]
            )
            return
        for trial in trials.tolist():
            k, policy = trial % len(self.models), policies[trial]
            if len(policy) == 1:
                self._returns[trial] = self._capped[k](policy)[0]
            else:
                visits = pair_visits(self.models[k], policy, self._task.gamma, self._task.max_steps)
                self._returns[trial] = (visits * self.models[k].mean_reward).sum()


def _start_value(learned: Learned, starts: NDArray[np.int64], chances: Floats, settled: Floats | float = 0.0) -> Scores:
    if learned.estimates is None:
        return {}
    estimates = np.empty(len(learned.estimates))
    start_estimates(
        learned.estimates, NO_POLICY if learned.policies is None else learned.policies, starts, chances, estimates
    )
    return {"start_value": estimates + settled}


class RolloutScorer:
    """Plays the policy being learned about in a copy of the trial's world, on streams apart from training's."""

    def __init__(
        self,
        experiment: Experiment,
        program: Program,
        trials: range,
        running: Trials,
        learned: Learned,
        environment: LiveEnvironment | None,
        play: Callable[[Trials, str, int], object],
    ) -> None:
        self._experiment, self._program, self._trials = experiment, program, trials
        self._running, self._learned, self._environment, self._play = running, learned, environment, play

    def __call__(self, position: int) -> Scores:
        if self._learned.policies is None:
            return {}
        rollouts, environment, clocks, taught = (
            self._experiment.rollouts,
            self._environment,
            self._running.clocks,
            self._running.tables,
        )
        own = [
            taught[key].copy() if key in taught else table.filled(len(clocks))
            for key, table in self._program.tables.items()
        ]
        memory = self._running.memory._replace(own=())
        if environment or self._program.theirs:  # what only scoring has met or done must not reach training's table
            memory = deepcopy(memory)
        seeds = streams(self._experiment.seed, self._trials, position)
        players = Trials(self._program, seeds, environment, memory._replace(own=tuple(own)))
        players.clocks["world_episode"] = clocks["episodes"] - (clocks["t"] == 0)  # as they were at the latest step
        players.clocks["world_steps"] = clocks["steps"] + clocks["t"] - 1
        if "schedule" in self._program.parts:
            players.tables[f"{__name__}.frozen"][:, 0] = clocks["parameter"]
        with environment.playing() if environment else nullcontext():
            self._play(players, "episodes", rollouts)
        begun = players.tables[f"{__name__}.begun"]
        starts = np.flatnonzero(begun.any(axis=0))
        scores = {"rollout_return": players.clocks["returns"] / rollouts}
        return scores | _start_value(self._learned, starts, np.ascontiguousarray(begun[:, starts] / rollouts))


def rollout_method(program: Program) -> Program:
    taught = program.method
    borrowed = {kind: part for kind, part in taught.rule.items() if kind == "policy"}
    method = Method(
        update=Part(count_start),
        step_size=Part(nothing),
        goal=taught.goal,
        learn=taught.learn,
        ties=taught.ties,
        truncation="cut",
        initial_value=taught.initial_value,
        policy=taught.policy,
        behaviour=taught.policy,
        exploration=Part(greedy_action),
        schedule=Part(as_it_stood) if borrowed else None,
        borrowed=borrowed,
        features=taught.features,
    )
    return Program(method, program.task, Budget(np.inf, np.inf), program.debug)


def count_start(t: int, state: int, begun: Annotated[Table, Shape("state")]) -> None:
    begun[state] += t == 0


def as_it_stood(frozen: Annotated[Table, Shape(1)]) -> float:
    return frozen[0]
