"""Each value of some keys, at its best other settings."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from mcexp.errors import McexpError
from mcexp.stats.arms import Arm
from mcexp.stats.choices import Statistics
from mcexp.stats.declared import BY_WINDOW
from mcexp.stats.labels import in_order
from mcexp.stats.study import Problem, Study, label_all


def at_best(study: Study, keys: list[str], metrics: Sequence[str], how: Statistics) -> Study:
    """Task by task. Runs on fresh seeds choose nothing, and stay only if they repeat a winner."""
    chosen = {p: _winners(p, keys, metrics, how) for p in study.problems if not p.confirmation}
    winners = [arm for arms in chosen.values() for arm in arms]
    for problem in (problem for problem in study.problems if problem.confirmation):
        again = [(arm, winner) for winner in winners for arm in problem.arms if arm.settings == winner.settings]
        chosen[problem] = [replace(arm, rivals=winner.rivals, given_name=winner.given_name) for arm, winner in again]
    problems = [replace(problem, arms=arms) for problem, arms in chosen.items() if arms]
    if not winners:
        raise McexpError("there is nothing to choose from: select the sweep too, and a metric that its runs have")
    shown = [key for key in keys if key not in study.problem_keys]
    if not shown or any(key not in arm.settings for arm in winners for key in shown):
        shown.append("algorithm")
    best = replace(
        study, problems=problems, arm_keys=in_order([dict.fromkeys(shown)]), best_per=keys, chosen_from=study
    )
    label_all(best)
    return best


def deciding_metric(problem: Problem, metrics: Sequence[str], how: Statistics) -> str:
    """The first that ranks its arms."""
    for metric in metrics or [arm.headline for arm in problem.arms]:
        if (arms := problem.measuring(metric)) and how.about(arms[-1].config, metric).direction:
            return metric
    return ""


def best_of(arms: Sequence[Arm], metric: str, how: Statistics) -> Arm:
    """By the mean; the first of any that tie. One that has lost trials to an overflow comes after any that has not."""
    sign = how.about(arms[-1].config, metric).direction

    def merit(arm: Arm) -> tuple[bool, float]:
        values = arm.summaries(metric, how.summary)
        known = values[~np.isnan(values)]
        with np.errstate(all="ignore"):
            is_whole = metric in BY_WINDOW or len(known) == len(values)
            return is_whole, float(np.nan_to_num(sign * known.sum() / len(known), nan=-np.inf))

    return max(arms, key=merit)


def _winners(problem: Problem, keys: list[str], metrics: Sequence[str], how: Statistics) -> list[Arm]:
    if not (metric := deciding_metric(problem, metrics, how)):
        if any(map(problem.measuring, metrics)) or not metrics:
            raise McexpError(
                f"nothing says which row of {problem.label} is best: add --direction lower or higher, or a return"
            )
        return []
    groups: dict[Hashable, list[Arm]] = defaultdict(list)
    for arm in problem.measuring(metric):
        values = [arm.settings.get(key, ...) for key in keys]
        groups[*values, ... in values and arm.settings["algorithm"]].append(arm)  # a method without the key is a rival
    return [replace(best_of(arms, metric, how), rivals=[arm.settings for arm in arms]) for arms in groups.values()]
