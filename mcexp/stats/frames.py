"""A study as tidy DataFrames, each with a column for every setting that varies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mcexp.stats import metrics
from mcexp.stats.standings import Standing
from mcexp.stats.study import Arm, Problem, Study

# Settings whose names are taken by columns of the curves.
RENAMED = {"episodes": "budget.episodes", "steps": "budget.steps"}


def trials_frame(study: Study, final: bool = False) -> pd.DataFrame:
    """A row per trial and checkpoint, or with `final` per trial."""
    keys, frames = study.varying, []
    for problem in study.problems:
        for arm in problem.arms:
            curves = {name: values[:, -1:] if final else values for name, values in arm.curves.items()}
            seeds, trials = zip(*arm.trials, strict=True)
            by_trial = {"run_id": arm.sources, "seed": seeds, "trial": trials}
            columns = {name: np.repeat(values, curves["steps"].shape[1]) for name, values in by_trial.items()}
            columns |= {name: values.ravel() for name, values in curves.items()}
            frames.append(pd.DataFrame(_identity(problem, arm, keys) | columns))
    return pd.concat(frames, ignore_index=True).astype({"episode": "int64", "steps": "int64"})


def standings_frame(study: Study, tables: Mapping[str, Sequence[Standing]]) -> pd.DataFrame:
    """A row per configuration and metric, with every statistic of the tables, unrounded."""
    keys = study.varying
    return pd.DataFrame([row for found in tables.values() for standing in found for row in _rows(standing, keys)])


def _rows(standing: Standing, keys: list[str]) -> Iterator[dict[str, Any]]:
    exact = metrics.landmarks(standing.problem.example, standing.metric)
    for row in standing.rows:
        found = row.difference
        yield _identity(standing.problem, row.arm, keys) | {
            "metric": standing.metric,
            "n": len(row.finals),
            **dict(zip(("mean", "ci_low", "ci_high"), row.interval, strict=True)),
            **dict(zip(("tolerance_low", "tolerance_high"), row.tolerance, strict=True)),
            "exact": next((value for name, value in exact.items() if name != "policy=optimal"), np.nan),
            "baseline": standing.baseline.arm.label if standing.baseline else None,
            **dict(
                zip(
                    ("difference", "difference_low", "difference_high", "p", "paired"),
                    found or [np.nan] * 5,
                    strict=True,
                )
            ),
            "p_holm": row.p_holm,
            "probability_of_improvement": row.improvement,
            "best": row.bold,
            "run_ids": " ".join(dict.fromkeys(row.arm.sources)),
        }


def _identity(problem: Problem, arm: Arm, keys: list[str]) -> dict[str, Any]:
    settings = {RENAMED.get(key, key): arm.settings.get(key, np.nan) for key in keys}
    return {"task": problem.label, "label": arm.label, **settings, "confirmation": arm.confirmation}
