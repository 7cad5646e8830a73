"""One thread's work: a few trials, played side by side from checkpoint to checkpoint."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace

import numpy as np

from mcexp.engine.live import first_seed
from mcexp.engine.method import Instance
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.mdp.graph import terminating
from mcexp.mdp.task import Live
from mcexp.result import Batch, prefixed, under
from mcexp.runner.experiment import Experiment
from mcexp.runner.learned import Learned
from mcexp.runner.logging_trials import LoggingTrials
from mcexp.runner.measuring import Measurer
from mcexp.runner.pace import Pace
from mcexp.runner.recorder import Recorder
from mcexp.runner.scoring import ExactScorer, RolloutScorer, rollout_method
from mcexp.runner.truth import Truth, phases, truth_for

CURVE, TABLE, SNAPSHOT, INSTANCE = "curve.", "table.", "snapshot.", "instance."  # prefixes of a batch's arrays


class Cohort:
    """It can pause at any step. Unless its task is `Live`, it can then be saved, and made again from what was saved."""

    def __init__(
        self,
        experiment: Experiment,
        rollouts: Program | None,
        trials: range,
        pace: Pace,
        cleanup: ExitStack,
        saved: Batch | None = None,
    ) -> None:
        program, self._checkpoints = experiment.program, experiment.checkpoints.tolist()
        instances = [*map(experiment.draw, trials)] if experiment.draw else [Instance(program.task, program.method)]
        self._phases = list(zip(*(phases(instance, self._checkpoints[-1]) for instance in instances), strict=True))
        self._truths = [[truth] for truth in experiment.truths]
        if experiment.draw:
            self._truths = [[truth_for(method, task) for task, method in phase] for phase in self._phases]
        if experiment.draw and rollouts:  # with no table to stack, each trial is a program of its own
            task, method = instances[0]
            program = Program(method, task, program.budget, program.debug, watches=program.watches)
            experiment, rollouts = replace(experiment, program=program), rollout_method(program)
        self._experiment, self._rollouts, self._trials, self._pace = experiment, rollouts, trials, pace

        world, seeds = program.task.dynamics, streams(experiment.seed, trials)
        self._environment = self._twin = None
        if isinstance(world, Live):
            self._environment = cleanup.enter_context(closing(world.make(first_seed(seeds))))
            self._twin = cleanup.enter_context(closing(world.twin(self._environment) if world.twin else world.make()))
        kind = LoggingTrials if program.method.update.is_offline else Trials
        self._running = kind(program, seeds, self._environment, instances=instances if experiment.draw else ())
        self._learned = Learned(
            self._running, experiment.offers("acting", "occupancy") and "probability" in program.actor
        )
        self._recorder = Recorder(experiment, self._running, self._learned, self._truths[0])
        self._phase, self._reached = map(int, saved["place"] if saved else (0, 0))  # the second counts checkpoints
        if saved:
            self._running.restore(under("engine.", saved))
            self._recorder.restore(under("record.", saved), self._truths[self._phase])
        self._enter_phase()

    def _enter_phase(self) -> None:
        experiment, instances, truths = self._experiment, self._phases[self._phase], self._truths[self._phase]
        if self._phase:
            self._running.change(instances)
        self._score: ExactScorer | RolloutScorer
        if self._rollouts:
            self._score = RolloutScorer(
                experiment, self._rollouts, self._trials, self._running, self._learned, self._twin, self._pace
            )
        else:
            self._score = ExactScorer(instances, truths, self._learned)
        self._measure = Measurer(experiment.program, instances, truths, self._learned)

    def play(self, deadline: float) -> bool:
        """Whether the trials have finished. They always get somewhat further, however soon the deadline."""
        experiment, changes = self._experiment, [*self._experiment.changes, self._checkpoints[-1]]
        while True:
            checkpoint = self._checkpoints[self._reached]
            position = min(checkpoint, changes[self._phase])  # a checkpoint that falls on a change comes first
            with self._environment.playing() if self._environment else nullcontext():
                if not self._pace(self._running, experiment.unit, position, deadline):
                    return False
            if position == checkpoint:
                self._learned.update()
                asked = self._measure(experiment.metrics, self._recorder.counts()) if experiment.metrics else {}
                self._recorder.record(self._reached, self._score(position) | asked)
                self._reached += 1
            else:
                self._phase += 1
                self._enter_phase()
                self._recorder.change(self._reached, self._truths[self._phase])
            if (is_done := self._reached == len(self._checkpoints)) or time.perf_counter() >= deadline:
                return is_done

    @property
    def played(self) -> float:
        """In whole trials. Another thread may ask."""
        clocks = self._running.clocks
        spent = clocks["episodes"] if self._experiment.unit == "episodes" else clocks["steps"] + clocks["t"]
        return float(spent.sum() / self._checkpoints[-1])

    def saved(self) -> Batch:
        place = {"place": np.array([self._phase, self._reached])}
        return place | prefixed("engine.", self._running.saved()) | prefixed("record.", self._recorder.saved())

    def so_far(self) -> Batch:
        """The curves, of which the first `reached` checkpoints are known."""
        curves = self._recorder.curves() if self._reached else {}
        known = {"trial": np.array(self._trials), "reached": np.full(len(self._trials), self._reached)}
        return known | {CURVE + name: curve.T for name, curve in curves.items()}

    def finished(self) -> Batch:
        experiment, learned = self._experiment, self._learned
        return {
            **self.so_far(),
            "fingerprints": self._recorder.fingerprints.T,
            **learned.as_result(),
            **_signs_of_trouble(self._running, learned, self._phases[-1]),
            **prefixed(TABLE, learned.tables),
            **prefixed(SNAPSHOT, self._recorder.snapshots),
            **(_own_answers(experiment, self._phases[0], self._truths[-1]) if experiment.draw else {}),
        }


def _signs_of_trouble(running: Trials, learned: Learned, instances: Sequence[Instance]) -> Batch:
    n, models = len(running.clocks), [task.model for task, _ in instances if task.model]
    endless = np.zeros(n, np.bool_)
    if models and running.program.method.is_greedy and learned.policies is not None:
        for k, (model, policies) in enumerate(
            zip(models, np.split(learned.policies[:, 0] > 0, len(models)), strict=True)
        ):
            if (model.successor == model.end).any():  # otherwise the cap is the task's own way to end
                endless[k : k + len(policies)] = ~terminating(model, policies)
    guessed = running.memory.cut_in & ~learned.visits.any(axis=2)
    return {
        "saw_reward": running.clocks["rewarded"] > 0,
        "completed_from_guess": np.asarray(guessed[:, :-1].any(axis=1)),
        "endless": endless,
    }


def _own_answers(experiment: Experiment, instances: Sequence[Instance], truths: Sequence[Truth]) -> Batch:
    """An answer that only some instances have is NaN in the others."""
    tasks, answers = [task for task, _ in instances], Batch()
    for name, example in vars(experiment.truth.reference).items():
        if example is not None:
            found = [getattr(truth.reference, name) for truth in truths]
            answers[INSTANCE + name] = np.array(
                [np.full(np.shape(example), np.nan) if one is None else one for one in found]
            )
    answers[INSTANCE + "terminal"] = np.array([task.terminal for task in tasks])
    return answers | {"same_layout": np.array([task.layout == experiment.program.task.layout for task in tasks])}
