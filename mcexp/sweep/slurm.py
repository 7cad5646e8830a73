"""What a sweep needs if its jobs are to run on a Slurm cluster's nodes."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from omegaconf import DictConfig

from mcexp.config.jobs import Job
from mcexp.errors import McexpError
from mcexp.tracking.address import locate

REQUEUES = 10
UNITS = {"K": 2**10, "": 2**20, "M": 2**20, "G": 2**30, "T": 2**40}


def is_slurm(config: DictConfig) -> bool:
    return str(config.hydra.launcher._target_).endswith(".SlurmLauncher")


def requeue_on_timeout(config: DictConfig, stated: Container[str]) -> None:
    """The plugin's default is never, since most programs cannot resume. `stated` has the keys that the user set."""
    if is_slurm(config) and "hydra.launcher.max_num_timeout" not in stated:
        config.hydra.launcher.max_num_timeout = config.hydra.launcher.max_num_timeout or REQUEUES


@contextmanager
def as_on_the_nodes(jobs: Sequence[Job], config: DictConfig) -> Iterator[Sequence[Job]]:
    """The jobs, for checking within the block against the cores and memory that they ask Slurm for."""
    from mcexp.runner.memory import granted

    if not is_slurm(config):
        yield jobs
        return
    if any(job.settings.tracking and locate(job.settings.tracking.uri).database for job in jobs):
        raise McexpError(
            "Slurm's nodes cannot safely share a SQLite store, since network file systems may not keep its locks: "
            "set MLFLOW_TRACKING_URI to a server, as docs/cluster.md shows, or use hydra/launcher=parallel on one node"
        )
    cores = config.hydra.launcher.cpus_per_task or 1
    with granted(_memory_asked(config.hydra.launcher, cores)):
        yield [replace(job, settings=replace(job.settings, workers=job.settings.workers or cores)) for job in jobs]


def _memory_asked(launcher: DictConfig, cores: int) -> float:
    """In bytes. If Slurm is left to choose, only the job itself can tell, as it starts."""
    if "mem" in launcher.additional_parameters:
        return _size(launcher.additional_parameters.mem)
    return launcher.mem_gb * 2**30 if launcher.mem_gb else _size(launcher.mem_per_cpu) * cores


def _size(text: object) -> float:
    found = re.fullmatch(r"([1-9]\d*)([KMGT]?)B?", str(text).upper())
    return int(found[1]) * UNITS[found[2]] if found else math.inf
