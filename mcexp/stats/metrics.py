"""A metric's values, what they can be, and the exact values that they should approach."""

import math
from collections.abc import Mapping

import numpy as np

from mcexp.arrays import Floats
from mcexp.result import Reference, Result
from mcexp.stats.choices import Statistics, Summary
from mcexp.stats.declared import EXACT_RETURNS, RETURNS, Metric, declared
from mcexp.stats.intervals import Bounds, Interval, mean_interval

AXES = {"episode": "Episodes", "steps": "Environment steps"}


def metric_interval(result: Result, metric: str, first: int = 0) -> Interval:
    """A metric's mean and 95% interval at every checkpoint from `first` on."""
    return mean_interval(result.by_trial(metric)[:, first:], "abc", bounds(result, metric))


def measured(curves: Mapping[str, Floats], reference: Reference, metric: str) -> Floats | None:
    """[trial, checkpoint], whether it was stored or follows from what was."""
    if metric in curves or metric == "policy_return":
        return curves.get(metric, curves.get("greedy_return"))
    if metric not in ("start_bias", "start_variance") or "start_squared_error" not in curves:
        return None
    errors = curves["start_value"] - curves.get("true_start_value", reference.start_value or 0.0)
    if metric == "start_bias":
        return errors
    with np.errstate(all="ignore"):  # each trial's part in the sample variance
        return (errors - errors.mean(axis=0)) ** 2 * len(errors) / (len(errors) - 1)


def summarised(values: Floats, x: Floats, summary: Summary) -> Floats:
    """One number for each trial. A checkpoint weighs as the stretch before it, and as nothing if it has no value."""
    if summary == "final":
        return values[:, -1]
    known = ~np.isnan(values)
    weights = np.diff(x, prepend=0) * known
    with np.errstate(all="ignore"):
        mean = (np.where(known, values, 0) * (weights / weights.sum(axis=1, keepdims=True))).sum(axis=1)
        return mean * x[-1] if summary == "sum" else mean


def bounds(result: Result, metric: str, about: Metric | None = None) -> Bounds:
    """What the metric can be at a checkpoint."""
    *_, low, high = about or declared(result.config, metric)
    limits, optimum = result.limits, None if result.varies else result.reference.optimal_return
    if metric in RETURNS:
        low, high = limits.get("expected_return" if metric in EXACT_RETURNS else "return", (low, high))
    if metric in EXACT_RETURNS and optimum is not None:
        high = optimum
    if metric == "regret" and "expected_return" in limits:
        worst, best = limits["expected_return"]
        high = (best if optimum is None else optimum) - worst
    if metric == "episode_length":
        high = result.config["env"].get("max_steps") or high
    return low, high


def narrowed(possible: Bounds, how: Statistics, budget: float | None = None) -> Bounds:
    """Those bounds within the user's own; with a `budget`, of a trial's summary."""
    low, high = how.bounds or possible
    scale = budget if budget and how.summary == "sum" else 1.0
    return scale * max(possible[0], low), scale * min(possible[1], high)


def landmarks(result: Result, metric: str) -> dict[str, float]:
    """The exact values that belong beside a metric's final value, by label."""
    reference = result.reference
    control = result.config["algorithm"]["goal"] == "control"
    if metric == "start_bias":
        return {"no bias": 0.0}
    if metric == "start_value" and reference.start_value is not None:
        return {"optimal value" if control else "true value": reference.start_value}
    if not control or reference.optimal_return is None:
        return {}
    floor = _regret_floor(reference)
    if metric in RETURNS:
        stationary = {"policy=optimal": reference.optimal_return - floor} if floor else {}
        return {"optimum": reference.optimal_return, **stationary}
    return {"policy=optimal": floor} if metric == "regret" and floor else {}


def moving_landmark(result: Result, metric: str) -> tuple[str, str] | None:
    """Where the task varies: the label of a metric's landmark, and the column that follows it through training."""
    column = "true_start_value" if metric == "start_value" else "optimal_return" if metric in RETURNS else ""
    labels = list(landmarks(result, metric))
    return (labels[0], column) if labels and column in result.curves else None


def _regret_floor(reference: Reference) -> float:
    """What policy=optimal loses by not watching the clock, where that shows in four digits."""
    best, stationary = reference.optimal_return, reference.optimal_policy_return
    if best is None or stationary is None or math.isclose(best, stationary, rel_tol=1e-4, abs_tol=1e-9):
        return 0.0
    return best - stationary
