"""Run an experiment's trials on threads."""

import math
import queue
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from functools import partial

import numpy as np

from mcexp.mdp.task import Live
from mcexp.result import Batch, Result
from mcexp.runner.batch import Pace, run_batch
from mcexp.runner.collect import Collector
from mcexp.runner.experiment import Experiment
from mcexp.runner.scoring import rollout_method
from mcexp.runner.sizes import snapshot_bytes, working_bytes

# A batch is large enough that Python's work at a checkpoint vanishes beside the training before it,
# and small enough to stay in cache and to finish, and so be saved, often.
WINDOW = {"episodes": 25_000, "steps": 1_000_000}
BATCH_BYTES = 16 * 2**20
POLL_SECONDS = 0.1


def run_trials(
    experiment: Experiment,
    *,
    done: Sequence[Batch] = (),
    on_batch: Callable[[Batch], None] | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Result:
    """Run every trial that is not in `done`. Both callbacks are called on this thread."""
    collector = Collector(experiment)
    for batch in done:
        collector.add(batch)
    batches = plan_batches(experiment, collector.missing())
    already, played = experiment.trials - sum(map(len, batches)), dict.fromkeys(batches, 0.0)
    with experiment.surroundings(), closing(_finished_batches(experiment, batches, played)) as arrivals:
        for finished in arrivals:
            if finished is not None:
                collector.add(finished)
                if on_batch:
                    on_batch(finished)
            if on_progress:
                on_progress((already + sum(played.values())) / experiment.trials)
    return collector.result()


def plan_batches(experiment: Experiment, trials: Sequence[int]) -> list[range]:
    """Runs of consecutive trials, about equal, in a number that the workers share evenly."""
    program, window = experiment.program, experiment.checkpoints[-1] / len(experiment.checkpoints)
    snapshots = len(experiment.checkpoints) * snapshot_bytes(program) if experiment.config.get("snapshots") else 0
    size = min(math.ceil(WINDOW[experiment.unit] / window), BATCH_BYTES // (working_bytes(program) + snapshots))
    if isinstance(program.task.dynamics, Live) or (program.drawn and not program.task.model) or not size:
        size = 1
    count = experiment.workers * math.ceil(len(trials) / (size * experiment.workers))
    cuts = {len(trials) * k // count for k in range(1, count)} | set(np.flatnonzero(np.diff(trials) > 1) + 1)
    return [range(part[0], part[-1] + 1) for part in np.split(np.array(trials), sorted(cuts)) if len(part)]


def _finished_batches(
    experiment: Experiment, batches: Sequence[range], played: dict[range, float]
) -> Generator[Batch | None, None, None]:
    """Each batch as it finishes, and None now and then meanwhile. `played` follows their progress, in trials."""
    stop = threading.Event()
    rollouts = None if experiment.program.task.model else rollout_method(experiment.program)

    def run(trials: range, play: Pace) -> Batch:
        return run_batch(experiment, rollouts, trials, play, partial(played.__setitem__, trials))

    if experiment.program.debug:  # a debugger wants the main thread
        yield None
        yield from (run(trials, Pace(stop)) for trials in batches)
        return

    waiting = list(reversed(batches))
    outcomes: queue.SimpleQueue[Batch | BaseException] = queue.SimpleQueue()

    def work() -> None:
        play = Pace(stop)
        try:
            while trials := _take(waiting):
                outcomes.put(run(trials, play))
        except BaseException as error:
            outcomes.put(error)

    # Daemons, since a thread that is still compiling cannot be stopped.
    threads = [threading.Thread(target=work, daemon=True) for _ in batches[: experiment.workers]]
    try:
        for thread in threads:
            thread.start()
        yield None
        for _ in batches:
            while (outcome := _wait(outcomes)) is None:
                yield None
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome
    finally:
        stop.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(3 * POLL_SECONDS / len(threads))


def _take(waiting: list[range]) -> range | None:
    with suppress(IndexError):
        return waiting.pop()
    return None


def _wait(outcomes: queue.SimpleQueue[Batch | BaseException]) -> Batch | BaseException | None:
    with suppress(queue.Empty):
        return outcomes.get(timeout=POLL_SECONDS)
    return None
