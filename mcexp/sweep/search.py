"""Let one of Hydra's sweepers, such as Optuna's or Nevergrad's, choose the jobs."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import DictConfig, OmegaConf, open_dict

from mcexp.config.composing import composing
from mcexp.config.jobs import job_at
from mcexp.config.overrides import grid_of, is_hydra
from mcexp.errors import McexpError
from mcexp.keys import flattened
from mcexp.planning import plan
from mcexp.sweep.launch import Sweep
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.request import Request

# The settings by which sweepers are told which way is better, with their values for down and for up.
DIRECTIONS: dict[str, tuple[Any, Any]] = {
    "direction": ("minimize", "maximize"),
    "maximize": (False, True),
    "minimize": (True, False),
}


def search(request: Request, sweep: Sweep) -> Outcome | None:
    """Run the search, and give its best job."""
    config, composer = deepcopy(request.config), request.composer
    upwards, can_be_told = _set_up(config.hydra.sweeper, request)
    sign = -1 if upwards and not can_be_told else 1  # such a sweeper is taken to minimise
    fixed = [word for word in request.words if word not in request.space and not is_hydra(word)]

    def run(proposals: Sequence[Sequence[str]], first: int) -> list[JobReturn]:
        with composing():
            grids = [grid_of([*words, *fixed], composer.library.options) for words in proposals]
            points = [{key: values[0] for key, values in grid.items()} for grid in grids]
            jobs = [job_at(point, composer, number, {}) for number, point in enumerate(points, first)]
        outcomes = sweep.run(jobs, plan([job.settings for job in jobs]))
        return [_returned(words, outcome, sign) for words, outcome in zip(proposals, outcomes, strict=True)]

    with open_dict(config.hydra):
        del config.hydra.launcher
        config.hydra.launcher = {"_target_": "hydra_plugins.mcexp_proposals.Proposals"}
    task_function: Any = run
    sweeper = Plugins.instance().instantiate_sweeper(
        hydra_context=sweep.context, task_function=task_function, config=config
    )
    for name in ("optuna", "hydra_plugins"):  # the closing table says what they would
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        sweeper.sweep(request.space)
    except ValueError as error:
        errors = [outcome.error for outcome in sweep.outcomes.values() if outcome.error]
        if not errors or (isinstance(error, McexpError) and str(error) not in errors):
            raise  # anything but a sweeper's giving up over failed jobs, which the closing table lists
    scored = [outcome for outcome in sweep.outcomes.values() if outcome.headline]
    return (max if upwards else min)(scored, key=float, default=None)


def _set_up(sweeper: DictConfig, request: Request) -> tuple[bool, bool]:
    """Fill in what the user has left open. Says whether higher is better, and whether the sweeper knows it."""
    settings: Any = OmegaConf.to_container(sweeper, enum_to_str=True)
    upwards, can_be_told = None, False
    for key, value in flattened(settings).items():
        name, is_stated = key.rpartition(".")[2], f"hydra.sweeper.{key}" in request.stated
        if name in DIRECTIONS:
            upwards, can_be_told = value == DIRECTIONS[name][True] if is_stated else _is_control(request), True
            OmegaConf.update(sweeper, key, DIRECTIONS[name][upwards])
        elif name == "max_failure_rate" and not is_stated:
            OmegaConf.update(sweeper, key, 1.0)
        elif name in ("seed", "random_seed") and value is None:  # so that a repeat skips what has finished
            OmegaConf.update(sweeper, key, request.jobs[0].settings.config["seed"] % 2**32)
    return _is_control(request) if upwards is None else upwards, can_be_told


def _is_control(request: Request) -> bool:
    goals = {job.settings.config["algorithm"]["goal"] for job in request.jobs}
    if len(goals) > 1:
        raise McexpError("a search cannot rank control's returns against prediction's errors; search each alone")
    return goals == {"control"}


def _returned(words: Sequence[str], outcome: Outcome, sign: int) -> JobReturn:
    returned = JobReturn(overrides=words, status=JobStatus.FAILED if outcome.error else JobStatus.COMPLETED)
    returned.return_value = McexpError(outcome.error) if outcome.error else sign * float(outcome)
    return returned
