"""One thread's work: a few trials, played side by side from checkpoint to checkpoint."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.live import first_seed
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.engine.tally import updates
from mcexp.mdp.graph import terminating
from mcexp.mdp.task import Live
from mcexp.result import Batch
from mcexp.runner.experiment import Experiment
from mcexp.runner.scoring import ExactScorer, RolloutScorer, Scores
from mcexp.runner.table_scores import compare_tables

CURVE = "curve."  # the prefix of a batch's [trial, checkpoint] arrays
SLICE_SECONDS = 0.05


class StoppedError(Exception):
    """The run was interrupted while this batch was unfinished."""


class Pace:
    """Plays in slices of about 50 ms, whatever a step costs, so that Ctrl-C is soon obeyed."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._allowance = stop, 1024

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
    task = experiment.program.task
    world, seeds = task.dynamics, streams(experiment.seed, trials)
    with ExitStack() as stack:
        environment = twin = None
        if isinstance(world, Live):
            environment = stack.enter_context(closing(world.make(first_seed(seeds))))
            twin = stack.enter_context(closing(world.twin(environment) if world.twin else world.make()))
        running = Trials(experiment.program, seeds, environment)
        memory = running.memory
        scorer: ExactScorer | RolloutScorer
        if rollouts:
            scorer = RolloutScorer(experiment, rollouts, trials, memory, twin, play)
        else:
            scorer = ExactScorer(experiment, task.require_model("exact scoring"), memory)
        recorder = Recorder(experiment, running)
        for k, position in enumerate(experiment.checkpoints.tolist()):
            with environment.playing() if environment else nullcontext():
                play(running, experiment.unit, position)
            recorder.record(k, scorer(position))
            on_progress(len(trials) * position / experiment.checkpoints[-1])

    endless = np.zeros(len(trials), np.bool_)
    if task.model and isinstance(scorer, ExactScorer) and experiment.program.switches.control:
        endless = ~terminating(task.model, scorer.policies > 0)
    if running.masks:
        memory.q.flat[running.masks.forbidden] = np.nan
    visits = updates(memory.visits, memory.tally)
    return {
        "trial": np.array(trials),
        "table": memory.q[:, : len(task.states)],
        "visits": visits[:, : len(task.states)],
        "fingerprints": recorder.fingerprints.T,
        "saw_reward": running.clocks["rewarded"] > 0,
        "completed_from_guess": np.any((memory.cut_in & ~visits.any(axis=2))[:, :-1], axis=1),
        "endless": endless,
        **{CURVE + name: curve.T for name, curve in recorder.curves().items()},
    }


class Recorder:
    """Keeps each checkpoint's raw numbers, and turns them into metrics once, at the end."""

    def __init__(self, experiment: Experiment, running: Trials) -> None:
        self._experiment, self._running = experiment, running
        truth, shape = experiment.truth, (len(experiment.checkpoints), len(running.clocks))
        self._scored = np.flatnonzero(truth.scored).astype(np.uint64)
        self._true = np.zeros(len(self._scored)) if truth.table is None else truth.table[truth.scored]
        self._values = running.memory.q.reshape(shape[1], -1)
        self._clocks = np.empty(shape, running.clocks.dtype)
        self._scores: Scores = defaultdict(lambda: np.empty(shape))
        self._errors, self._coverage = np.empty((2, *shape))
        self.fingerprints = np.empty(shape, np.uint64)

    def record(self, k: int, scores: Scores) -> None:
        for name, values in scores.items():
            self._scores[name][k] = values
        memory, masks = self._running.memory, self._running.masks
        if masks and masks.forbidden:
            self._scored = np.setdiff1d(self._scored, np.array(masks.forbidden, np.uint64))
        visits = updates(memory.visits, memory.tally).reshape(self._values.shape)
        tables = self._values, self._values.view(np.uint64), visits
        compare_tables(*tables, self._scored, self._true, self._errors[k], self._coverage[k], self.fingerprints[k])
        clocks = self._running.clocks
        self._clocks[k].view(np.uint8)[:] = clocks.view(np.uint8)
        clocks["returns"] = clocks["parameters"] = 0.0

    @np.errstate(all="ignore")  # a window with no finished episode is NaN
    def curves(self) -> dict[str, NDArray[Any]]:
        """[checkpoint, trial] for each metric that applies."""
        program, truth, clocks = self._experiment.program, self._experiment.truth, self._clocks

        def in_window(totals: NDArray[Any]) -> NDArray[Any]:
            return np.diff(totals, axis=0, prepend=0)

        steps, episodes = clocks["steps"] + clocks["t"], in_window(clocks["episodes"])
        curves = {"episode": clocks["episodes"], "steps": steps, "train_return": clocks["returns"] / episodes}
        curves |= self._scores
        if truth.table is not None:
            curves["value_rmse"] = self._errors
        if truth.reference.start_value is not None:
            curves["start_squared_error"] = (curves["start_value"] - truth.reference.start_value) ** 2
        curves["episode_length"] = in_window(clocks["steps"]) / episodes
        curves["truncated_share"] = in_window(clocks["truncations"]) / episodes
        curves["coverage"] = self._coverage
        if program.method.schedule:
            by_state = program.method.schedule.takes("visits")
            curves["epsilon"] = clocks["parameters"] / in_window(steps) if by_state else clocks["parameter"]
        if program.switches.weighs_episodes:
            curves["effective_sample_size"] = np.nan_to_num(clocks["weights"] ** 2 / clocks["squared_weights"])
        return curves
