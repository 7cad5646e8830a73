"""Follow each job that Hydra's submitit launcher sends off.

Left alone, that launcher gives up at the first job that dies, and leaves the others running on Ctrl-C.
"""

import sys
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import submitit
from hydra.plugins.launcher import Launcher

from mcexp.sweep.outcome import Outcome


def outcomes_of(launcher: Launcher, tickets: Sequence[list[str]], names: Sequence[str], first: int) -> list[Outcome]:
    submitted: list[Any] = []
    map_array = submitit.AutoExecutor.map_array

    def submit_without_waiting(*arguments: Any) -> list[Any]:
        submitted.extend(map_array(*arguments))
        return []

    try:
        with patch.object(submitit.AutoExecutor, "map_array", submit_without_waiting):
            launcher.launch(tickets, initial_job_idx=first)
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
        outcome: Outcome = job.result().return_value
    except (submitit.core.utils.UncompletedJobError, submitit.core.utils.FailedJobError):
        return Outcome(name, error=f"its process was killed or ran out of time or memory; see {job.paths.stderr}")
    return outcome
