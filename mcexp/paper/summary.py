"""A run in a few lines."""

import math

from mcexp.result import Result
from mcexp.stats.choices import IntervalName
from mcexp.stats.intervals import described, mean_interval
from mcexp.stats.metrics import bounds, landmarks
from mcexp.text import counted, printable, rounded, task_name, with_interval


def summary(result: Result, method: IntervalName = "abc") -> str:
    """The final results with their intervals, beside the exact answers, and any reasons to doubt them."""
    config = result.config
    control = config["algorithm"]["goal"] == "control"
    others = [*(["regret", "cumulative_regret"] if control else ["start_value"]), *config.get("metrics", ())]
    shown = [metric for metric in dict.fromkeys([result.headline, *others]) if metric in result.curves]
    lines = [
        f"{printable(config['algorithm']['name'])} on {task_name(config['env'])}: "
        f"{counted(len(result.visits), 'trial')} of {budget_text(config)}"
    ]
    width = max(15, *map(len, shown))
    for metric in shown:
        lines.append(f"  {metric:<{width}} {_final(result, metric, method)}")
        if metric in (result.headline, "start_value"):
            marks = landmarks(result, metric).items()
            lines += [f"  {label:<{width}} {rounded(value)}{_meaning(result, label)}" for label, value in marks]
    lines += [f"Note: {printable(note)}" for note in result.notes]
    return "\n".join(lines)


def budget_text(config: dict) -> str:
    return counted(config["steps"], "step") if "steps" in config else counted(config["episodes"], "episode")


def _final(result: Result, metric: str, method: IntervalName) -> str:
    finals = result.by_trial(metric)[:, -1]
    (mean, low, high), sample = map(float, mean_interval(finals, method, bounds(result, metric))), described(finals)
    if math.isnan(mean):
        return "not measured"
    kind = f"mean and 95% {sample.interval_name(method)} interval" if high > low else "no spread observed"
    kind += f"; the trials are {sample.doubt} to trust it" if sample.is_doubtful(method) else ""
    estimate = "; an estimate from rollouts" if metric == "rollout_return" else ""
    return f"{with_interval(mean, low, high)}  ({kind}{estimate})"


def _meaning(result: Result, label: str) -> str:
    cap = result.config["env"].get("max_steps")
    within = f"within {counted(cap, 'step')}" if cap else "within the cap"
    if result.varies and label != "policy=optimal":
        return "  (the mean over the trials' own tasks)" if result.instances else "  (for the task as it ended)"
    meanings = {
        "optimum": f"  (the best that any policy can do {within})",
        "policy=optimal": "  (what the optimal policy of the uncapped task collects within the cap)",
    }
    return meanings.get(label, "")
