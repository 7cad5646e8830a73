"""A study as tidy DataFrames, each with a column for every setting that varies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mcexp.arrays import Floats
from mcexp.result import CURVE_KEYS
from mcexp.stats.arms import MEANS, Arm
from mcexp.stats.choices import Summary
from mcexp.stats.metrics import summarised
from mcexp.stats.standings import Standing
from mcexp.stats.study import Problem, Study

# Settings whose names are taken by columns of the curves.
RENAMED = {"episodes": "budget.episodes", "steps": "budget.steps"}
COMPARISON = ("difference", "difference_low", "difference_high", "p", "paired")


def trials_frame(study: Study, summary: Summary | None = None) -> pd.DataFrame:
    """A row per trial and checkpoint, or with a `summary` per trial."""
    keys, frames = study.varying, []
    for problem in study.problems:
        for arm in problem.arms:
            curves = _with_answers(arm)
            for name, values in curves.items() if summary else ():
                curves[name] = summarised(values, arm.x, "final" if name in CURVE_KEYS else summary or "final")[:, None]
            seeds, trials = zip(*arm.trials, strict=True)
            by_trial = {"run_id": arm.sources, "seed": seeds, "trial": trials}
            columns = {name: np.repeat(values, curves["steps"].shape[1]) for name, values in by_trial.items()}
            columns |= {name: values.ravel() for name, values in curves.items()}
            frames.append(pd.DataFrame(_identity(problem, arm, keys) | columns))
    return pd.concat(frames, ignore_index=True).astype({"episode": "int64", "steps": "int64"})


def _with_answers(arm: Arm) -> dict[str, Floats]:
    """Its curves, and the exact answers even where they never vary."""
    answers = {column: getattr(arm.example.reference, name) for name, column in MEANS.items()}
    shape = arm.curves["steps"].shape
    return arm.curves | {
        name: np.full(shape, v) for name, v in answers.items() if v is not None and name not in arm.curves
    }


def standings_frame(study: Study, tables: Mapping[str, Sequence[Standing]]) -> pd.DataFrame:
    """A row per configuration and metric, with every statistic of the tables, unrounded."""
    keys = study.varying
    return pd.DataFrame([row for found in tables.values() for standing in found for row in _rows(standing, keys)])


def _rows(standing: Standing, keys: list[str]) -> Iterator[dict[str, Any]]:
    exact = standing.landmarks
    for row in standing.rows:
        yield _identity(standing.problem, row.arm, keys) | {
            "metric": standing.metric,
            "summary": standing.how.summary,
            "n": len(row.values),
            **dict(zip(("mean", "ci_low", "ci_high"), row.interval, strict=True)),
            "interval": standing.interval_name(row),
            "caution": row.sample.doubt if row.sample.has_spread else "no spread",
            **dict(zip(("tolerance_low", "tolerance_high"), row.tolerance, strict=True)),
            "exact": next((value for name, value in exact.items() if name != "policy=optimal"), np.nan),
            "baseline": standing.baseline.arm.label if standing.baseline else None,
            **dict(zip(COMPARISON, row.difference or [np.nan] * len(COMPARISON), strict=True)),
            "p_holm": row.p_holm,
            "probability_of_improvement": row.improvement,
            "best": row.bold,
            "run_ids": " ".join(dict.fromkeys(row.arm.sources)),
        }


def _identity(problem: Problem, arm: Arm, keys: list[str]) -> dict[str, Any]:
    settings = {RENAMED.get(key, key): arm.settings.get(key, np.nan) for key in keys}
    return {"task": problem.label, "label": arm.label, **settings, "confirmation": arm.confirmation}
