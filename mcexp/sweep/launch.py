"""Hand the unfinished jobs of a sweep to Hydra's launcher, and gather how each ended."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hydra.core.plugins import Plugins
from omegaconf import DictConfig

from mcexp.config.build import build
from mcexp.config.compose import Job
from mcexp.config.composer import Composer
from mcexp.errors import McexpError
from mcexp.job import Plan, join_sweep, plan
from mcexp.sweep.hydra_app import context_of, ticket
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.worker import Worker, reason
from mcexp.tracking.names import run_name


def check(jobs: Sequence[Job], plans: Sequence[Plan]) -> None:
    """Find what only building shows, such as a policy that does not fit, before any job starts."""
    for job, planned in zip(jobs, plans, strict=True):
        try:
            if planned.finished is None:
                build(job.settings)
        except McexpError as error:
            raise McexpError(f"in the job {run_name(job.settings.config)}: {error}") from None


class Sweep:
    def __init__(self, name: str, config: DictConfig, composer: Composer) -> None:
        self.name = name
        self.config = config
        self.outcomes: dict[str, Outcome] = {}  # by identity and experiment
        self.worker = Worker(name, composer.code_folders)
        self.context = context_of(config, composer)
        self._kind = str(config.hydra.launcher._target_).rpartition(".")[2]
        self._launched = 0
        self._launcher = Plugins.instance().instantiate_launcher(self.context, self.worker, config)

    def run(self, jobs: Sequence[Job], plans: Sequence[Plan]) -> list[Outcome]:
        """The outcome of each job. Those that have finished before are not launched."""
        keys = [
            f"{planned.identity} {job.settings.tracking}" for job, planned in zip(jobs, plans, strict=True)
        ]
        new = {key: pair for key, *pair in zip(keys, jobs, plans, strict=True) if key not in self.outcomes}
        join_sweep([planned.finished for planned in plans if planned.finished], self.name)
        waiting: dict[str, Job] = {}
        for key, job, planned in zip(keys, jobs, plans, strict=True):
            if key in new and (run := planned.finished):
                self.outcomes[key] = Outcome(
                    run_name(job.settings.config), run.run_id, run.headline, skipped=True
                )
            elif key in new:
                waiting.setdefault(key, job)
        for batch in self._batches(list(waiting)):
            self.outcomes |= zip(batch, self._launch([waiting[key] for key in batch]), strict=True)
        return [self.outcomes[key] for key in keys]

    def _batches(self, keys: list[str]) -> Iterator[list[str]]:
        # Submitit's local executor starts all that it is given at once.
        size = _cores() if self._kind == "LocalLauncher" else self.config.hydra.sweeper.get("max_batch_size")
        size = size or max(len(keys), 1)
        return (keys[start : start + size] for start in range(0, len(keys), size))

    def _launch(self, jobs: list[Job]) -> list[Outcome]:
        threads = self._threads(len(jobs))
        tickets = [
            ticket(replace(job, raw=job.raw | {"workers": job.settings.workers or threads})) for job in jobs
        ]
        first, self._launched = self._launched, self._launched + len(jobs)
        try:
            return [
                returned.return_value for returned in self._launcher.launch(tickets, initial_job_idx=first)
            ]
        except (
            Exception
        ) as error:  # a process was killed, or the scheduler refused: the store knows who finished
            lost = f"the launcher failed: {reason(error)}"
        plans = plan([job.settings for job in jobs])
        return [
            Outcome(name, run.run_id, run.headline)
            if (run := planned.finished)
            else Outcome(name, error=lost)
            for name, planned in zip((run_name(job.settings.config) for job in jobs), plans, strict=True)
        ]

    def _threads(self, count: int) -> int | None:
        """Share the cores among the jobs that run at once."""
        launcher = self.config.hydra.launcher
        if self._kind == "SlurmLauncher":
            return launcher.cpus_per_task or 1
        if self._kind == "JoblibLauncher":
            count = min(
                count, launcher.n_jobs if launcher.n_jobs > 0 else max(_cores() + 1 + launcher.n_jobs, 1)
            )
        elif self._kind != "LocalLauncher":
            return None
        return max(_cores() // count, 1)


def _cores() -> int:
    return len(os.sched_getaffinity(0))
