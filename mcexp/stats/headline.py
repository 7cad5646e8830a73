"""A run in one number."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from mcexp.stats.choices import DEFAULT_STATISTICS, Statistics

if TYPE_CHECKING:
    from mcexp.result import Result


class Headline(NamedTuple):
    metric: str
    mean: float
    low: float
    high: float
    interval: str  # its method


class Objective(NamedTuple):
    """What a sweep's jobs are judged by. A run that lacks the metric is judged by its own headline."""

    metric: str | None = None
    how: Statistics = DEFAULT_STATISTICS


USUAL = Objective()


def headline(result: Result, objective: Objective = USUAL) -> Headline:
    from mcexp.stats import metrics  # SciPy, which a list of runs need not wait for
    from mcexp.stats.intervals import mean_interval

    wanted = result.curves if objective.metric else (result.headline, result.budget_unit)
    curves, (metric, how) = {name: result.by_trial(name) for name in wanted}, objective
    if not metric or (values := metrics.measured(curves, result.reference, metric)) is None:
        metric, values = result.headline, curves[result.headline]
    x = curves[result.budget_unit][0]
    possible = metrics.narrowed(metrics.bounds(result, metric), how, x[-1])
    mean, low, high = map(float, mean_interval(metrics.summarised(values, x, how.summary), how.interval, possible))
    return Headline(how.named(metric), mean, low, high, how.interval)
