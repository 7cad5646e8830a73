"""The command line's jobs, from Python."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mcexp.config.jobs import settings_from
from mcexp.config.overrides import key_of

if TYPE_CHECKING:
    from mcexp.config.settings import Settings
    from mcexp.mdp.solution import Solution
    from mcexp.result import Result


def run(*overrides: str, config_dir: str | Path | None = None) -> Result:
    """Run one job, as in `run("env=blackjack", "trials=50")`. A finished run is loaded, not repeated."""
    settings = settings_from(overrides, config_dir)
    from mcexp.job import run_job

    return run_job(settings)


def solve(*overrides: str, config_dir: str | Path | None = None) -> Solution:
    """An environment's exact optimum, as in `solve("env=taxi")`; with "policy=...", that policy's exact values."""
    return solved(overrides, config_dir)[0]


def solved(overrides: Sequence[str], config_dir: str | Path | None) -> tuple[Solution, str | None, Settings]:
    """The solution, the name of the policy if one was asked for, and the settings."""
    keys = {key_of(str(word)).partition(".")[0] for word in overrides}
    prediction = ["algorithm=mc_prediction"] if "policy" in keys and "algorithm" not in keys else []
    settings = settings_from([*prediction, *overrides], config_dir)
    from mcexp.config.making import build_policy, build_task
    from mcexp.mdp.solution import Solution

    task = build_task(settings)
    if "policy" not in keys:
        return Solution(task), None, settings
    return Solution(task, build_policy(settings, task)), settings.config["policy"]["name"], settings
