"""A result as MLflow's metric series: a mean and a 95% interval over trials at every checkpoint."""

from collections.abc import Iterator
from math import isfinite

from mcexp.result import Result
from mcexp.stats.metrics import metric_interval
from mcexp.tracking.mlflow_store import Point


def points(result: Result) -> Iterator[Point]:
    # Plain ints and finite floats only: MLflow silently stores a NumPy step as bytes and infinity as 1.8e308.
    steps = [int(step) for step in result.by_trial(result.budget_unit)[0]]
    for metric in result.metrics:
        interval = metric_interval(result, metric)
        for name, values in (("mean", interval.mean), ("ci_low", interval.low), ("ci_high", interval.high)):
            for step, value in zip(steps, values.tolist(), strict=True):
                if isfinite(value):
                    yield Point(f"{metric}/{name}", value, step)
