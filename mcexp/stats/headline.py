"""A run in one number."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mcexp.result import Result


class Headline(NamedTuple):
    """The metric that sums a run up, at its last checkpoint, with a 95% interval."""

    metric: str
    mean: float
    low: float
    high: float


def headline(result: Result) -> Headline:
    from mcexp.stats.metrics import metric_interval  # SciPy, which a list of runs need not wait for

    interval = metric_interval(result, result.headline)
    ends = (float(values[-1]) for values in (interval.mean, interval.low, interval.high))
    return Headline(result.headline, *ends)
