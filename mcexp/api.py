"""The command line's jobs, from Python."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from mcexp.config.compose import settings_from

if TYPE_CHECKING:
    from mcexp.mdp.solution import Solution
    from mcexp.result import Result


def run(*overrides: str, config_dir: str | Path | None = None) -> Result:
    """Run one job, as in `run("env=blackjack", "trials=50")`. A finished run is loaded, not repeated."""
    settings = settings_from(overrides, config_dir)
    from mcexp.job import run_job

    return run_job(settings)


def solve(*overrides: str, config_dir: str | Path | None = None) -> Solution:
    """The exact optimum of an environment, as in `solve("env=taxi")`."""
    settings = settings_from(overrides, config_dir)
    from mcexp.config.making import build_task
    from mcexp.mdp import solution

    return solution.solve(build_task(settings))
