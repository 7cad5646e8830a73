"""Hand the unfinished jobs of a sweep to Hydra's launcher, and gather how each ended."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import replace

from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from mcexp.config.jobs import Job
from mcexp.errors import McexpError
from mcexp.forking import usable_cores
from mcexp.planning import Plan, plan, reuse, what_is_assembled
from mcexp.record.names import run_name
from mcexp.stats.headline import USUAL, headline
from mcexp.sweep.direct import SIZE, needs_hydra, run_directly
from mcexp.sweep.hydra_app import packed
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.worker import Worker, outcome_of, reason
from mcexp.tracking.run import MEMBER_OF, StoredRun, sweep_tags
from mcexp.tracking.store import open_store


def check(jobs: Sequence[Job], plans: Sequence[Plan]) -> None:
    """Find what only building shows, such as a policy that does not fit, before any job starts."""
    kinds: dict[tuple[object, ...], Job] = {}
    for job in (job for job, planned in zip(jobs, plans, strict=True) if not planned.finished):
        sizes = map(job.settings.config.get, SIZE)
        kinds.setdefault((what_is_assembled(job.settings), job.settings.workers, *sizes), job)
    for job in kinds.values():
        from mcexp.config.build import build

        try:
            build(job.settings)
        except McexpError as error:
            raise McexpError(f"in the job {_name(job)}: {error}") from None


class Sweep:
    def __init__(self, worker: Worker, config: DictConfig, context: HydraContext) -> None:
        self.name, self.objective = worker.sweep, worker.objective
        self.config = config
        self.outcomes: dict[str, Outcome] = {}  # by identity and experiment
        self.context = context
        self._kind = str(config.hydra.launcher._target_).rpartition(".")[2]
        self._launched, self._worker = 0, worker
        self._launcher = Plugins.instance().instantiate_launcher(context, worker, config)

    def run(self, jobs: Sequence[Job], plans: Sequence[Plan]) -> list[Outcome]:
        """The outcome of each job. Those that have finished before are not launched."""
        reuse(plans, sweep_tags(self.name))
        keys = [f"{planned.identity} {job.settings.tracking}" for job, planned in zip(jobs, plans, strict=True)]
        waiting: dict[str, Job] = {}
        for key, job, planned in zip(keys, jobs, plans, strict=True):
            if run := planned.finished:
                self.outcomes.setdefault(key, replace(self._finished(job, run), skipped=True))
            elif key not in self.outcomes:
                waiting.setdefault(key, job)
        if waiting and self._kind != "BasicLauncher" and (tracking := jobs[0].settings.tracking):
            open_store(tracking.uri).prepare()  # here, so that the processes do not queue to create it
        # Submitit's local executor starts all that it is given at once.
        size = usable_cores() if self._kind == "LocalLauncher" else self.config.hydra.sweeper.get("max_batch_size")
        while batch := list(waiting)[:size]:
            self.outcomes |= zip(batch, self._launch([waiting.pop(key) for key in batch]), strict=True)
        return [self.outcomes[key] for key in keys]

    def _finished(self, job: Job, run: StoredRun) -> Outcome:
        judged = run.headline if self.objective == USUAL else headline(run.load(), self.objective)
        return Outcome(_name(job), run.run_id, judged, run.notes)

    def _launch(self, jobs: list[Job]) -> list[Outcome]:
        if not needs_hydra(self.config, jobs):
            return run_directly(self._worker, [job.settings for job in jobs])
        threads = self._threads(len(jobs))
        shared = [replace(job, raw=job.raw | {"workers": job.settings.workers or threads}) for job in jobs]
        try:
            return self._submit(shared)
        except KeyboardInterrupt:
            if self._kind != "BasicLauncher":
                self._mark_killed(jobs[0])
            raise
        except BrokenExecutor:
            return self._after_death(jobs)
        except Exception as error:
            raise McexpError(f"the launcher failed: {reason(error, traced=False)}") from None

    def _submit(self, jobs: list[Job]) -> list[Outcome]:
        words, names = list(map(packed, jobs)), list(map(_name, jobs))
        first, self._launched = self._launched, self._launched + len(jobs)
        if self._kind in ("LocalLauncher", "SlurmLauncher"):
            from mcexp.sweep.submitit_jobs import outcomes_of

            return outcomes_of(self._launcher, words, names, first)
        return list(map(outcome_of, self._launcher.launch(words, initial_job_idx=first), names))

    def _after_death(self, jobs: list[Job]) -> list[Outcome]:
        """Joblib abandons every job when one process dies. Halve the unfinished ones until it is alone."""
        if len(jobs) == 1:
            self._mark_killed(jobs[0])
            return [Outcome(_name(jobs[0]), error="its process was killed or ran out of memory").announced()]
        runs = [planned.finished for planned in plan([job.settings for job in jobs])]
        rest = [job for job, run in zip(jobs, runs, strict=True) if not run]
        halves = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        again = iter([outcome for half in halves if half for outcome in self._launch(half)])
        return [self._finished(job, run) if run else next(again) for job, run in zip(jobs, runs, strict=True)]

    def _mark_killed(self, job: Job) -> None:
        """A launcher ends its processes before they can mark their own runs."""
        from mcexp.tracking.logging import stop_runs

        if job.settings.tracking:
            with suppress(McexpError):  # the next attempt clears up in any case
                store = open_store(job.settings.tracking.uri)
                running = [run.run_id for run in store.runs(tagged=MEMBER_OF + self.name) if run.status == "RUNNING"]
                stop_runs(store, running, "KILLED", "its process was stopped")

    def _threads(self, count: int) -> int | None:
        """Share the cores among the jobs that run at once."""
        launcher, cores = self.config.hydra.launcher, usable_cores()
        if self._kind == "SlurmLauncher":
            return launcher.cpus_per_task or 1
        if self._kind == "JoblibLauncher":
            count = min(count, launcher.n_jobs if launcher.n_jobs > 0 else max(cores + 1 + launcher.n_jobs, 1))
        elif self._kind != "LocalLauncher":
            return None
        return max(cores // count, 1)


def _name(job: Job) -> str:
    return run_name(job.settings.config)
