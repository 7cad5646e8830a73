"""One thread's work: a few trials, played side by side from checkpoint to checkpoint."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace

import numpy as np

from mcexp.engine.live import first_seed
from mcexp.engine.method import Instance
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.mdp.graph import terminating
from mcexp.mdp.task import Live
from mcexp.result import Batch
from mcexp.runner.experiment import Experiment
from mcexp.runner.learned import Learned
from mcexp.runner.measuring import Measurer
from mcexp.runner.recorder import Recorder
from mcexp.runner.scoring import ExactScorer, RolloutScorer, rollout_method
from mcexp.runner.truth import Truth, phases, truth_for

CURVE, TABLE, SNAPSHOT, INSTANCE = "curve.", "table.", "snapshot.", "instance."  # prefixes of a batch's arrays
SLICE_SECONDS = 0.05


class StoppedError(Exception):
    """The run was interrupted while this batch was unfinished."""


class Pace:
    """Plays in slices of about 50 ms, whatever a step costs, so that Ctrl-C is soon obeyed."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._allowance = stop, 4

    def __call__(self, running: Trials, unit: str, position: int) -> None:
        while not self._stop.is_set():
            began = time.perf_counter()
            if running.advance(**{unit: position}, allowance=self._allowance):
                return
            speed_up = min(16.0, SLICE_SECONDS / (time.perf_counter() - began))
            self._allowance = max(1, int(self._allowance * speed_up))
        raise StoppedError


def run_batch(
    experiment: Experiment, rollouts: Program | None, trials: range, play: Pace, on_progress: Callable[[float], None]
) -> Batch:
    program, budget = experiment.program, int(experiment.checkpoints[-1])
    instances = [*map(experiment.draw, trials)] if experiment.draw else [Instance(program.task, program.method)]
    by_phase = list(zip(*(phases(instance, budget) for instance in instances), strict=True))
    truths = [[truth] for truth in experiment.truths]
    if experiment.draw:
        truths = [[truth_for(method, task) for task, method in phase] for phase in by_phase]
    if experiment.draw and rollouts:  # with no table to stack, each trial is a program of its own
        task, method = instances[0]
        program = Program(method, task, program.budget, program.debug, watches=program.watches)
        experiment, rollouts = replace(experiment, program=program), rollout_method(program)
    world, seeds = program.task.dynamics, streams(experiment.seed, trials)
    with ExitStack() as stack:
        environment = twin = None
        if isinstance(world, Live):
            environment = stack.enter_context(closing(world.make(first_seed(seeds))))
            twin = stack.enter_context(closing(world.twin(environment) if world.twin else world.make()))
        running = Trials(program, seeds, environment, instances=instances if experiment.draw else ())
        learned = Learned(running, experiment.offers("acting", "occupancy") and "probability" in program.actor)
        recorder, k, checkpoints = Recorder(experiment, running, learned, truths[0]), 0, experiment.checkpoints.tolist()
        for phase, end in enumerate([*experiment.changes, budget]):
            if phase:
                running.change(by_phase[phase])
                recorder.change(k, truths[phase])
            scorer: ExactScorer | RolloutScorer
            if rollouts:
                scorer = RolloutScorer(experiment, rollouts, trials, running, learned, twin, play)
            else:
                scorer = ExactScorer(by_phase[phase], truths[phase], learned)
            measure = Measurer(program, by_phase[phase], truths[phase], learned)
            while k < len(checkpoints) and (position := checkpoints[k]) <= end:
                with environment.playing() if environment else nullcontext():
                    play(running, experiment.unit, position)
                learned.update()
                asked = measure(experiment.metrics, recorder.counts()) if experiment.metrics else {}
                recorder.record(k, scorer(position) | asked)
                on_progress(len(trials) * position / budget)
                k += 1
            if end < budget:
                play(running, experiment.unit, end)
    return {
        "trial": np.array(trials),
        "fingerprints": recorder.fingerprints.T,
        **learned.as_result(),
        **_signs_of_trouble(running, learned, by_phase[-1]),
        **{CURVE + name: curve.T for name, curve in recorder.curves().items()},
        **{TABLE + name: table for name, table in learned.tables.items()},
        **{SNAPSHOT + name: tables for name, tables in recorder.snapshots.items()},
        **(_own_answers(experiment, instances, truths[-1]) if experiment.draw else {}),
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
    answers[INSTANCE + "terminal"] = np.array([~task.legal[: len(task.states)].any(axis=1) for task in tasks])
    return answers | {"same_layout": np.array([task.layout == experiment.program.task.layout for task in tasks])}
