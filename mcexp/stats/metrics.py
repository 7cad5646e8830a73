"""What each metric is called, which way is better, and the exact value it should approach."""

import math

import numpy as np

from mcexp.result import Reference, Result
from mcexp.stats.intervals import Interval, curve_interval

TITLES = {
    "train_return": "Return while learning",
    "greedy_return": "Exact return of the greedy policy",
    "rollout_return": "Estimated return of the greedy policy",
    "regret": "Regret",
    "value_rmse": "RMS error of the values",
    "start_value": "Estimated value at the start",
    "start_squared_error": "Squared error at the start",
    "episode_length": "Steps per episode",
    "truncated_share": "Share of episodes capped",
    "coverage": "Share of the table visited",
    "epsilon": "Exploration parameter",
    "effective_sample_size": "Effective sample size",
}
SHORT_TITLES = {
    "train_return": "Training return",
    "greedy_return": "Greedy return",
    "rollout_return": "Estimated return",
    "value_rmse": "RMS error",
    "start_value": "Start value",
    "start_squared_error": "Squared error",
    "truncated_share": "Share capped",
    "coverage": "Share visited",
    "epsilon": "Exploration",
    "effective_sample_size": "Effective size",
}
RETURNS = ("greedy_return", "rollout_return", "train_return")
ERRORS = ("regret", "value_rmse", "start_squared_error")
SHARES = ("truncated_share", "coverage")
SIZES = ("episode_length", "effective_sample_size", "epsilon")
AXES = {"episode": "Episodes", "steps": "Environment steps"}


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


def axis_title(metric: str) -> str:
    return SHORT_TITLES.get(metric, title(metric))


def direction(metric: str) -> int:
    """+1 if more is better, -1 if less is, and 0 for a metric that ranks nothing."""
    return (metric in RETURNS) - (metric in ERRORS)


def metric_interval(result: Result, metric: str) -> Interval:
    """A metric's mean and 95% interval at every checkpoint."""
    interval = curve_interval(result.by_trial(metric), result.by_trial(result.budget_unit)[0])
    return possible(interval, result, metric)


def possible(interval: Interval, result: Result, metric: str) -> Interval:
    """An interval less what the metric can never be, such as a negative regret. That costs no coverage."""
    best = result.reference.optimal_return
    least = 0.0 if metric in (*ERRORS, *SHARES, *SIZES) else -math.inf
    most = 1.0 if metric in SHARES else best if metric == "greedy_return" and best is not None else math.inf
    mean, low, high = interval
    return Interval(mean, np.minimum(np.maximum(low, least), mean), np.maximum(np.minimum(high, most), mean))


def landmarks(result: Result, metric: str) -> dict[str, float]:
    """The exact values that belong beside a metric, by label."""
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


def _regret_floor(reference: Reference) -> float:
    """What policy=optimal loses by not watching the clock, where that shows in four digits."""
    best, stationary = reference.optimal_return, reference.optimal_policy_return
    if best is None or stationary is None or math.isclose(best, stationary, rel_tol=1e-4, abs_tol=1e-9):
        return 0.0
    return best - stationary
