"""How good the tables are at a checkpoint: exactly where there is a model, and by rollouts where there is none."""

from collections.abc import Callable
from contextlib import nullcontext
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.agent import Agent, Table, greedy_action, state_value
from mcexp.engine.loop import Budget, nothing
from mcexp.engine.method import Method
from mcexp.engine.part import Part
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.engine.state import Memory
from mcexp.mdp.capped import CappedReturns
from mcexp.mdp.model import Model
from mcexp.mdp.task import LiveEnvironment
from mcexp.runner.experiment import Experiment
from mcexp.runner.table_scores import follow_greedy, start_estimates

Scores = dict[str, NDArray[np.float64]]
NOT_KNOWN = -2


class ExactScorer:
    def __init__(self, experiment: Experiment, model: Model, memory: Memory) -> None:
        task, method, n = experiment.program.task, experiment.program.method, len(memory.q)
        self._memory, self._optimum = memory, experiment.truth.reference.optimal_return
        self._starts = np.flatnonzero(model.start)
        self._chances, self._settled = model.start[self._starts], 0.0
        if method.starts == "exploring" and experiment.truth.table is not None:
            # Exploring starts never begin in a hidden state. Nothing is decided there, so its value is given.
            hidden = self._starts >= len(task.states)
            self._settled = float(
                self._chances[hidden] @ np.nanmax(experiment.truth.table[self._starts[hidden]], axis=1)
            )
            self._starts, self._chances = self._starts[~hidden], self._chances[~hidden]
        if method.policy is not None:
            self.policies = (method.policy if method.learn == "q" else np.ones((model.n_states, 1)))[None]
        else:
            self.policies = np.zeros((n, *model.legal.shape))
            self._known = np.full((n, model.n_states), NOT_KNOWN, np.int32)
            self._capped_returns, self._returns = (CappedReturns(model, task.gamma, task.max_steps), np.zeros(n))

    def __call__(self, position: int) -> Scores:
        memory, scores = self._memory, {}
        if self._optimum is not None:
            changed = np.empty(len(memory.q), np.bool_)
            follow_greedy(memory.greedy, memory.best, memory.n_best, self._known, self.policies, changed)
            if changed.any():
                self._returns[changed] = self._capped_returns(
                    self.policies if changed.all() else self.policies[changed]
                )
            scores = {"greedy_return": self._returns, "regret": np.maximum(self._optimum - self._returns, 0)}
        estimates = np.empty(len(memory.q))
        start_estimates(memory.q, self.policies, self._starts, self._chances, estimates)
        return {**scores, "start_value": estimates + self._settled}


class RolloutScorer:
    """Plays the policy being learned about in a copy of the trial's world, on streams apart from training's."""

    def __init__(
        self,
        experiment: Experiment,
        program: Program,
        trials: range,
        memory: Memory,
        environment: LiveEnvironment | None,
        play: Callable[[Trials, str, int], None],
    ) -> None:
        self._experiment, self._program, self._trials = experiment, program, trials
        self._memory, self._environment, self._play = memory, environment, play
        self._world = [program.parts[kind] for kind in ("reset", "step") if kind in program.parts]

    def __call__(self, position: int) -> Scores:
        rollouts, tables = self._experiment.rollouts, self._program.tables
        own = np.zeros((len(self._trials), len(tables), *self._program.shared.legal.shape))
        for key in (key for part in self._world for key in part.table_keys.values()):
            own[:, tables.index(key)] = self._memory.own[:, self._experiment.program.tables.index(key)]
        memory, environment = self._memory._replace(own=own), self._environment
        if environment:
            memory = deepcopy(memory)  # a mask that only scoring has met must not reach training's table
        players = Trials(self._program, streams(self._experiment.seed, self._trials, position), environment, memory)
        with environment.playing() if environment else nullcontext():
            self._play(players, "episodes", rollouts)
        start_values = memory.own[:, tables.index(self._program.method.update.table_keys["start_values"]), 0, 0]
        return {"rollout_return": players.clocks["returns"] / rollouts, "start_value": start_values / rollouts}


def rollout_method(program: Program) -> Program:
    taught = program.method
    method = Method(
        update=Part(add_start_value),
        step_size=Part(nothing),
        goal=taught.goal,
        learn=taught.learn,
        ties=taught.ties,
        truncation="cut",
        policy=taught.policy,
        behaviour=taught.policy,
        exploration=Part(greedy_action),
    )
    return Program(method, program.task, Budget(np.inf, np.inf), program.debug)


def add_start_value(agent: Agent, t: int, state: int, start_values: Table) -> None:
    if t == 0:
        start_values[0, 0] += state_value(agent, state)
