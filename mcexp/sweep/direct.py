"""A sweep's jobs without Hydra's launcher, which takes longer than a small job does."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf

from omegaconf import DictConfig, OmegaConf

from mcexp.config.files import own_groups
from mcexp.config.jobs import Job
from mcexp.config.settings import Settings
from mcexp.forking import WORTH_FORKING, can_fork, results_of
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.worker import Worker
from mcexp.tracking.mlflow_setup import quiet
from mcexp.tracking.mlflow_store import now
from mcexp.tracking.run import TIMES
from mcexp.tracking.store import open_store

SMALL_JOB = 0.5  # seconds. Such a job is mostly Python, which threads cannot share out
MANY_JOBS = 16
SIZE = ("trials", "episodes", "steps", "checkpoints", "snapshots")


def runs_here(config: DictConfig) -> bool:
    return str(config.hydra.launcher._target_).endswith(".BasicLauncher")


def needs_hydra(config: DictConfig, jobs: Sequence[Job]) -> bool:
    """Whether anything could tell if Hydra launched the jobs."""
    hydra = config.hydra
    asked = [hydra.callbacks, hydra.output_subdir, hydra.job.env_set, hydra.verbose]
    asked += [logs.get(key) for logs in (hydra.job_logging, hydra.hydra_logging) for key in ("root", "loggers")]
    has_folders = OmegaConf.to_container(hydra.sweep) != {"dir": ".", "subdir": "."}
    is_theirs = any(own_groups(job.settings.config) for job in jobs)  # their code may ask for `HydraConfig`
    return not runs_here(config) or any(asked) or has_folders or is_theirs


def run_directly(worker: Worker, jobs: Sequence[Settings]) -> list[Outcome]:
    """A job waits if one of its size has proved small. Those that waited are then shared among processes."""
    if len(jobs) < MANY_JOBS or not all(map(_may_be_shared, jobs)) or not can_fork():
        return list(map(worker.run, jobs))
    # A report lists runs in the order in which they were made, which must be the sweep's, whatever the race.
    began_at = now()
    tags = [{TIMES: json.dumps([began_at + number] * 2)} for number in range(len(jobs))]
    outcomes, seconds, waiting = dict[int, Outcome](), dict[str, float](), dict[int, float]()
    for number, job in enumerate(jobs):
        size = json.dumps(
            [job.config["algorithm"]["_target_"], job.config["env"], *map(job.config.get, SIZE)], default=str
        )
        if seconds.get(size, inf) < SMALL_JOB:
            waiting[number] = seconds[size]
            continue
        began = time.perf_counter()
        outcomes[number] = worker.run(job, tags[number])
        seconds[size] = inf if outcomes[number].error else time.perf_counter() - began
    is_worth_it = sum(waiting.values()) > WORTH_FORKING
    tasks = [partial(worker.run, replace(jobs[n], workers=1) if is_worth_it else jobs[n], tags[n]) for n in waiting]
    with quiet():  # once, and not at every call of the store
        outcomes |= zip(waiting, results_of(tasks, jobs[0].workers if is_worth_it else 1), strict=True)
    return [outcomes[number] for number in range(len(jobs))]


def _may_be_shared(job: Settings) -> bool:
    """A database server's connections would not survive a fork."""
    address = open_store(job.tracking.uri).address if job.tracking else None
    return job.workers != 1 and not job.debug and (not address or bool(address.database) or address.is_server)
