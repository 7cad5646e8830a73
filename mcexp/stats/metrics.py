"""A metric's interval, and the exact values that it should approach."""

import math

import numpy as np

from mcexp.result import Reference, Result
from mcexp.stats.declared import EXACT_RETURNS, RETURNS, declared
from mcexp.stats.intervals import Interval, curve_interval

AXES = {"episode": "Episodes", "steps": "Environment steps"}


def metric_interval(result: Result, metric: str) -> Interval:
    """A metric's mean and 95% interval at every checkpoint."""
    interval = curve_interval(result.by_trial(metric), result.by_trial(result.budget_unit)[0])
    return possible(interval, result, metric)


def possible(interval: Interval, result: Result, metric: str) -> Interval:
    """An interval less what the metric can never be, such as a negative regret. That costs no coverage."""
    *_, least, most = declared(result.config, metric)
    if metric in EXACT_RETURNS and result.reference.optimal_return is not None and not result.varies:
        most = result.reference.optimal_return
    mean, low, high = interval
    return Interval(mean, np.minimum(np.maximum(low, least), mean), np.maximum(np.minimum(high, most), mean))


def landmarks(result: Result, metric: str) -> dict[str, float]:
    """The exact values that belong beside a metric's final value, by label."""
    reference = result.reference
    control = result.config["algorithm"]["goal"] == "control"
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
