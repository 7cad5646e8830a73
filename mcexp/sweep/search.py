"""Let one of Hydra's sweepers, such as Optuna's, choose the jobs."""

import logging
from collections.abc import Sequence
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import OmegaConf

from mcexp.config.jobs import job_at
from mcexp.config.library import composing
from mcexp.config.overrides import grid_of, is_hydra, key_of
from mcexp.errors import McexpError
from mcexp.planning import plan
from mcexp.sweep.launch import Sweep
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.request import Request


def maximises(request: Request) -> bool:
    """Returns are to be raised and errors lowered, unless the user set the sweeper's direction."""
    typed = [word.partition("=")[2] for word in request.words if key_of(word) == "hydra.sweeper.direction"]
    in_file = request.composer.merged(request.jobs[0].overrides).data["hydra"].get("sweeper", {}).get("direction")
    if direction := typed[-1] if typed else in_file:
        return direction == "maximize"
    goals = {job.settings.config["algorithm"]["goal"] for job in request.jobs}
    if len(goals) > 1:
        raise McexpError("a search cannot rank control's returns against prediction's errors; search each alone")
    return goals == {"control"}


def search(request: Request, sweep: Sweep) -> Outcome | None:
    """Run the search, and give its best job."""
    upwards = maximises(request)
    settings = request.config.hydra.sweeper
    if "direction" in settings:
        settings.direction = "maximize" if upwards else "minimize"
    if "max_failure_rate" in settings:
        settings.max_failure_rate = settings.max_failure_rate or 1.0
    if OmegaConf.select(settings, "sampler.seed", default=0) is None:
        settings.sampler.seed = request.jobs[0].settings.config["seed"]  # so that a repeat skips what has finished

    sweeper = Plugins.instance().instantiate_sweeper(
        hydra_context=sweep.context, task_function=sweep.worker, config=request.config
    )
    chooser: Any = getattr(sweeper, "sweeper", sweeper)  # Hydra's plugins wrap their implementation
    chooser.launcher = _Proposals(request, sweep)
    for name in ("optuna", "hydra_plugins"):  # the closing table says what they would
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        sweeper.sweep(request.space)
    except ValueError:
        if not sweep.outcomes or any(outcome.headline for outcome in sweep.outcomes.values()):
            raise  # anything but Optuna's complaint that every job failed
    scored = [outcome for outcome in sweep.outcomes.values() if outcome.headline]
    return (max if upwards else min)(scored, key=float, default=None)


class _Proposals:
    """The launcher as a sweeper sees it. Its jobs are composed, skipped and launched like a grid's."""

    def __init__(self, request: Request, sweep: Sweep) -> None:
        self.request = request
        self.sweep = sweep
        self.fixed = [word for word in request.words if word not in request.space and not is_hydra(word)]

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        composer = self.request.composer
        with composing():
            grids = [grid_of([*self.fixed, *words], composer.library) for words in job_overrides]
            jobs = [job_at({key: values[0] for key, values in grid.items()}, composer, {}) for grid in grids]
        outcomes = self.sweep.run(jobs, plan([job.settings for job in jobs]))
        return [
            JobReturn(words, status=JobStatus.COMPLETED, _return_value=None if outcome.error else float(outcome))
            for words, outcome in zip(job_overrides, outcomes, strict=True)
        ]
