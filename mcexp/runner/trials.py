"""Run an experiment's trials, in batches."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from mcexp.mdp.task import Live
from mcexp.result import Batch, Result
from mcexp.runner.collect import Collector
from mcexp.runner.experiment import Experiment
from mcexp.runner.sizes import snapshot_bytes, working_bytes
from mcexp.runner.turns import Shelf, Turns

# A batch is large enough that Python's work at a checkpoint vanishes beside the training before it,
# and small enough to stay in cache and to be saved quickly.
WINDOW = {"episodes": 25_000, "steps": 1_000_000}
BATCH_BYTES = 16 * 2**20
BATCHES_A_WORKER = 4  # more would only make their turns shorter
PROGRESS_SECONDS = 0.05  # between reports, each of which looks at every trial


class Progress(NamedTuple):
    share: float
    curves: Collector  # as far as they are known


def run_trials(
    experiment: Experiment,
    *,
    done: Sequence[Batch] = (),
    shelf: Shelf | None = None,
    on_batch: Callable[[Batch], None] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Run every trial that is not in `done`, from where the shelf has it. Both callbacks are called on this thread."""
    collector = Collector(experiment)
    for finished in done:
        collector.add(finished)
    missing, batches = set(collector.missing()), []
    for trials in shelf.paused() if shelf else ():
        if missing.issuperset(trials):
            missing.difference_update(trials)
            batches.append(trials)
    batches = plan_batches(experiment, sorted(missing)) + batches
    already, turns, due = experiment.trials - sum(map(len, batches)), Turns(experiment, batches, shelf), 0.0
    with experiment.surroundings(), closing(turns.news()) as news:
        for batch in news:
            if batch is not None and collector.add(batch) and on_batch:
                on_batch(batch)
            if on_progress and time.monotonic() >= due:
                on_progress(Progress((already + turns.played) / experiment.trials, collector))
                due = time.monotonic() + PROGRESS_SECONDS
    if on_progress:
        on_progress(Progress(1.0, collector))
    return collector.result()


def plan_batches(experiment: Experiment, trials: Sequence[int]) -> list[range]:
    """Runs of consecutive trials, about equal, in a number that the workers share evenly."""
    program, window = experiment.program, experiment.checkpoints[-1] / len(experiment.checkpoints)
    snapshots = len(experiment.checkpoints) * snapshot_bytes(program) if experiment.config.get("snapshots") else 0
    wanted = max(WINDOW[experiment.unit] / window, len(trials) / (BATCHES_A_WORKER * experiment.workers))
    size = min(math.ceil(wanted), BATCH_BYTES // (working_bytes(program) + snapshots))
    if isinstance(program.task.dynamics, Live) or (program.drawn and not program.task.model) or not size:
        size = 1
    count = experiment.workers * math.ceil(len(trials) / (size * experiment.workers))
    cuts = {len(trials) * k // count for k in range(1, count)} | set(np.flatnonzero(np.diff(trials) > 1) + 1)
    return [range(part[0], part[-1] + 1) for part in np.split(np.array(trials), sorted(cuts)) if len(part)]
