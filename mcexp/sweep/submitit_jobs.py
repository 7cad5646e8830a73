"""Follow each job that Hydra's submitit launcher sends off.

Left alone, that launcher gives up at the first job that dies, and leaves the others running on Ctrl-C.
"""

import sys
from collections.abc import Sequence
from typing import Any

import submitit
from hydra.plugins.launcher import Launcher

from mcexp.config.hydra_internals import submit_without_waiting
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.worker import outcome_of


def outcomes_of(launcher: Launcher, jobs: Sequence[list[str]], names: Sequence[str], first: int) -> list[Outcome]:
    submitted: list[Any] = []
    try:
        submit_without_waiting(lambda: launcher.launch(jobs, initial_job_idx=first), submitted)
        return [_outcome(job, name).announced() for job, name in zip(submitted, names, strict=True)]
    except KeyboardInterrupt:
        print("\nCancelling the submitted jobs.", file=sys.stderr)
        if submitted and isinstance(submitted[0], submitit.SlurmJob):
            submitit.SlurmJob(submitted[0].paths.folder, submitted[0].job_id.partition("_")[0]).cancel(check=False)
        else:
            for job in submitted:
                job.cancel(check=False)
        raise


def _outcome(job: Any, name: str) -> Outcome:
    try:
        return outcome_of(job.result(), name)
    except (submitit.core.utils.UncompletedJobError, submitit.core.utils.FailedJobError):
        return Outcome(name, error=f"its process was killed or ran out of time or memory; see {job.paths.stderr}")
