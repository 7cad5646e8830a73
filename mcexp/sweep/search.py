"""Let one of Hydra's sweepers, such as Optuna's or Nevergrad's, choose the jobs."""

import logging
import math
import re
from collections.abc import Sequence
from copy import deepcopy
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from omegaconf import DictConfig, OmegaConf, open_dict

from mcexp.config.composing import composing
from mcexp.config.jobs import job_at
from mcexp.config.overrides import grid_of, is_hydra, key_of, parsed, words_of
from mcexp.errors import McexpError
from mcexp.keys import flattened
from mcexp.planning import plan
from mcexp.stats.declared import HIGHER
from mcexp.stats.headline import Objective
from mcexp.stats.labels import is_number, meant
from mcexp.stats.study import problem_settings
from mcexp.sweep.launch import Sweep
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.request import Request

# The settings by which sweepers are told which way is better, with their values for down and for up.
DIRECTIONS: dict[str, tuple[Any, Any]] = {
    "direction": ("minimize", "maximize"),
    "maximize": (False, True),
    "minimize": (True, False),
}


class Search(NamedTuple):
    """One method on one task. Each has the sweeper's whole budget to itself."""

    name: str
    fixed: list[str]
    space: list[str]


def searches(request: Request) -> list[Search]:
    """Values that name a task or a method are not searched over. Each combination of them gets a search."""
    apart = request.options.view.best_per or ["algorithm"]
    words = [word for word in request.words if not is_hydra(word)]
    listed = [word for word in request.space if (found := parsed(word)) and not found.is_interval_sweep()]
    listed = [w for w in listed if problem_settings({key_of(w): None}) or any(meant(key, [key_of(w)]) for key in apart)]
    with composing():
        grid = grid_of(listed, request.composer.library.options)
    found_searches: dict[str, Search] = {}
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        jobs = [
            job for job in request.jobs if all(job.overrides.get(key, value) == value for key, value in point.items())
        ]
        applies = {key for job in jobs for key in job.overrides}
        own = words_of({key: value for key, value in point.items() if key in applies})
        space = [word for word in request.space if word not in listed and key_of(word) in applies]
        name = " ".join(own)
        found_searches.setdefault(
            name, Search(name, [*(word for word in words if word not in request.space), *own], space)
        )
    return list(found_searches.values())


def search(request: Request, sweep: Sweep, one: Search) -> Outcome | None:
    """Run the search, and give its best job."""
    config, composer, tried = deepcopy(request.config), request.composer, list[tuple[list[float], Outcome]]()
    upwards, can_be_told = _set_up(config.hydra.sweeper, request, one.name)
    if one.name:  # or each search's results would replace the last one's
        config.hydra.sweep.dir = str(Path(config.hydra.sweep.dir, re.sub(r"[^\w=.-]+", "_", one.name)[:100]))
        Path(config.hydra.sweep.dir).mkdir(parents=True, exist_ok=True)
    sign = -1 if upwards and not can_be_told else 1  # such a sweeper is taken to minimise

    def run(proposals: Sequence[Sequence[str]], first: int) -> list[JobReturn]:
        with composing():
            grids = [grid_of([*words, *one.fixed], composer.library.options) for words in proposals]
            points = [{key: values[0] for key, values in grid.items()} for grid in grids]
            jobs = [job_at(point, composer, number, {}) for number, point in enumerate(points, first)]
        outcomes = sweep.run(jobs, plan([job.settings for job in jobs]))
        numbers = ([*filter(is_number, flattened(job.settings.config).values())] for job in jobs)
        tried.extend(zip(numbers, outcomes, strict=True))
        _refuse_other_metric(outcomes, request.objective)
        return [_returned(words, outcome, sign) for words, outcome in zip(proposals, outcomes, strict=True)]

    if one.space or request.has_own_space:
        _let_sweeper_choose(run, config, sweep, one.space)
    else:
        run([[]], 0)
    tried.sort(key=itemgetter(0))  # so that a tie goes the same way as in a report
    scored = [outcome for _, outcome in tried if not math.isnan(float(outcome))]
    return (max if upwards else min)(scored, key=float, default=None)


def _let_sweeper_choose(task_function: Any, config: DictConfig, sweep: Sweep, space: list[str]) -> None:
    with open_dict(config.hydra):
        del config.hydra.launcher
        config.hydra.launcher = {"_target_": "hydra_plugins.mcexp_proposals.Proposals"}
    sweeper = Plugins.instance().instantiate_sweeper(
        hydra_context=sweep.context, task_function=task_function, config=config
    )
    for name in ("optuna", "hydra_plugins"):  # the closing table says what they would
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        sweeper.sweep(space)
    except ValueError as error:
        errors = [outcome.error for outcome in sweep.outcomes.values() if outcome.error]
        if not errors or (isinstance(error, McexpError) and str(error) not in errors):
            raise  # anything but a sweeper's giving up over failed jobs, which the closing table lists


def _refuse_other_metric(outcomes: Sequence[Outcome], objective: Objective) -> None:
    for outcome in outcomes if objective.metric else ():
        if outcome.headline and outcome.headline.metric != objective.how.named(objective.metric or ""):
            raise McexpError(f"{outcome.name} has no {objective.metric} to search by; choose another report.metric")


def _set_up(sweeper: DictConfig, request: Request, search_name: str) -> tuple[bool, bool]:
    """Fill in what the user has left open. Says whether higher is better, and whether the sweeper knows it."""
    settings: Any = OmegaConf.to_container(sweeper, enum_to_str=True)
    upwards, can_be_told = None, False
    for key, value in flattened(settings).items():
        name, is_stated = key.rpartition(".")[2], f"hydra.sweeper.{key}" in request.stated
        if name in DIRECTIONS:
            upwards, can_be_told = value == DIRECTIONS[name][True] if is_stated else _is_higher_better(request), True
            OmegaConf.update(sweeper, key, DIRECTIONS[name][upwards])
        elif name == "max_failure_rate" and not is_stated:
            OmegaConf.update(sweeper, key, 1.0)
        elif name == "study_name" and value and search_name:  # Optuna's storage would mix the searches
            OmegaConf.update(sweeper, key, f"{value} {search_name}")
        elif name in ("seed", "random_seed") and value is None:  # so that a repeat skips what has finished
            OmegaConf.update(sweeper, key, request.jobs[0].settings.config["seed"] % 2**32)
    return _is_higher_better(request) if upwards is None else upwards, can_be_told


def _is_higher_better(request: Request) -> bool:
    if metric := request.objective.metric:
        return request.objective.how.about(request.jobs[0].settings.config, metric).direction == HIGHER
    goals = {job.settings.config["algorithm"]["goal"] for job in request.jobs}
    if len(goals) > 1:
        raise McexpError("a search cannot rank control's returns against prediction's errors; search each alone")
    return goals == {"control"}


def _returned(words: Sequence[str], outcome: Outcome, sign: int) -> JobReturn:
    returned = JobReturn(overrides=words, status=JobStatus.FAILED if outcome.error else JobStatus.COMPLETED)
    returned.return_value = McexpError(outcome.error) if outcome.error else sign * float(outcome)
    return returned
