"""The command line's jobs, from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcexp.config.composing import composing
from mcexp.config.composition import composer_for
from mcexp.config.given import command_of
from mcexp.config.jobs import settings_from
from mcexp.config.overrides import key_of
from mcexp.errors import McexpError

if TYPE_CHECKING:
    from mcexp.config.settings import Settings
    from mcexp.mdp.solution import Solution
    from mcexp.result import Result


def run(*overrides: str | Mapping[str, Any], config_dir: str | Path | None = None, **settings: Any) -> Result:
    """Run one job, as in `run("env=blackjack", trials=50, algorithm=my_rule)`. A finished run is loaded."""
    job = settings_from(overrides, config_dir, **settings)
    from mcexp.display import shown
    from mcexp.job import run_job

    return shown(run_job(job))


def multirun(
    *overrides: str | Mapping[str, Any], config_dir: str | Path | None = None, **settings: Any
) -> list[Result]:
    """What `mcexp -m` does, as in `multirun("env=taxi,cliff", algorithm=["sarsa", my_rule])`: a result for each job."""
    from mcexp.display import Results, shown
    from mcexp.sweep.request import requests_of
    from mcexp.sweep.running import run_requests

    with composing():
        command = command_of(overrides, settings, is_sweep=True)
        requests = requests_of(command.words, composer_for(config_dir, *command, multirun=True))
    found = Results()
    for request in requests:
        outcomes, tracking = run_requests([request], keeps_results=True), request.jobs[0].settings.tracking
        uri = tracking.uri if tracking else None
        for failed in (outcome for outcome in outcomes if outcome.error):
            raise McexpError(f"in the job {failed.name}: {failed.error}")
        found += [shown(one.result) if one.result else load(str(one.run_id), uri) for one in outcomes]
    return found


def load(run_id: str, uri: str | None = None) -> Result:
    """The result of a finished run, by its id or the first few digits of it.

    `uri` is the store's address: by default MLFLOW_TRACKING_URI, or else `mlflow.db` in the working folder.
    """
    from mcexp.display import shown
    from mcexp.tracking.reading import finished_run
    from mcexp.tracking.store import open_store

    return shown(finished_run(open_store(uri), run_id).load())


def solve(*overrides: str, config_dir: str | Path | None = None, **settings: Any) -> Solution:
    """An environment's exact optimum, as in `solve("env=taxi")`; with "policy=...", that policy's exact values."""
    return solved(overrides, config_dir, **settings)[0]


def solved(
    overrides: Sequence[str], config_dir: str | Path | None, **given: Any
) -> tuple[Solution, str | None, Settings]:
    """The solution, the name of the policy if one was asked for, and the settings."""
    keys = {key_of(str(word)).partition(".")[0] for word in (*overrides, *given)}
    prediction = ["algorithm=mc_prediction"] if "policy" in keys and "algorithm" not in keys else []
    settings = settings_from([*prediction, *overrides], config_dir, **given)
    from mcexp.config.making import build_policy, build_task
    from mcexp.mdp.solution import Solution

    task = build_task(settings)
    if "policy" not in keys:
        return Solution(task), None, settings
    return Solution(task, build_policy(settings, task)), settings.config["policy"]["name"], settings
