"""Each metric's title, direction and bounds. Those that are asked for by name declare theirs in conf/metric."""

from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

HIGHER, LOWER, NEITHER = 1, -1, 0
DIRECTIONS = {"higher": HIGHER, "lower": LOWER, None: NEITHER}


class Metric(NamedTuple):
    title: str
    axis_title: str
    direction: int = NEITHER
    low: float = -inf
    high: float = inf


UNASKED = {
    "train_return": Metric("Return while learning", "Training return", HIGHER),
    "greedy_return": Metric("Exact return of the greedy policy", "Greedy return", HIGHER),
    "policy_return": Metric("Exact return of the learned policy", "Policy's return", HIGHER),
    "rollout_return": Metric("Estimated return of the learned policy", "Estimated return", HIGHER),
    "regret": Metric("Regret", "Regret", LOWER, 0),
    "cumulative_regret": Metric("Cumulative regret", "Cumulative regret", LOWER),  # luck can take it below 0
    "value_rmse": Metric("RMS error of the values", "RMS error", LOWER, 0),
    "start_value": Metric("Estimated value at the start", "Start value"),
    "start_squared_error": Metric("Squared error at the start", "Squared error", LOWER, 0),
    "episode_length": Metric("Steps per episode", "Steps per episode", low=1),
    "truncated_share": Metric("Share of episodes capped", "Share capped", low=0, high=1),
    "coverage": Metric("Share of the table visited", "Share visited", low=0, high=1),
    "epsilon": Metric("Exploration parameter", "Exploration", low=0),
    "effective_sample_size": Metric("Effective sample size", "Effective size", low=0),
    # Where the task varies, so do its exact answers.
    "optimal_return": Metric("Optimal return", "Optimal return"),
    "true_start_value": Metric("True value at the start", "True start value"),
}
# A report can compare these too. The first two are worked out from start_value.
DERIVED = {
    "start_bias": Metric("Bias of the value at the start", "Bias"),
    "start_variance": Metric("Variance of the value at the start", "Variance", LOWER, 0),
    "episode": Metric("Episodes finished", "Episodes finished", low=0),
    "steps": Metric("Steps taken", "Steps taken", low=0),
}
BY_WINDOW = ("train_return", "episode_length", "truncated_share")  # NaN wherever no episode happened to end
EXACT_RETURNS = ("greedy_return", "policy_return", "acting_return")
RETURNS = (*EXACT_RETURNS, "rollout_return", "train_return")


def declared(config: Mapping[str, Any], name: str) -> Metric:
    node = config.get("metric", {}).get(name)
    if node is None:
        return UNASKED.get(name) or DERIVED.get(name) or Metric(name, name)
    title, (low, high) = node.get("title") or name, node.get("bounds") or (None, None)
    return Metric(
        title, title, DIRECTIONS[node.get("direction")], -inf if low is None else low, inf if high is None else high
    )
