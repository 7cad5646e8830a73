"""The launcher that mcexp gives to a sweeper. Hydra takes launchers only from this package."""

from collections.abc import Sequence
from typing import Any

from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher


class Proposals(Launcher):
    """Hands each batch back to `mcexp.sweep.search`, where its jobs are skipped or launched like a grid's."""

    def setup(self, *, hydra_context: Any, task_function: Any, config: Any) -> None:
        self._run_batch = task_function

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        return self._run_batch(job_overrides, initial_job_idx)
