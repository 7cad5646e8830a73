"""A run's metric series in MLflow: a mean and a 95% interval over trials at every checkpoint."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Mapping
from math import ceil, isfinite
from typing import TYPE_CHECKING

from mcexp.record.names import task_words
from mcexp.tracking.mlflow_store import Point, Store, StoreError, now
from mcexp.tracking.run import CHART, StoredRun

if TYPE_CHECKING:
    from mcexp.result import Result

SECTION = "1 Task"  # the UI draws a chart for each name, in sections that are sorted by what stands before the slash
MOST_POINTS = 1000  # of a series. MLflow is slow to store them, and its charts draw only 320
EVERY_SECONDS = 2.0
FAILING_SHARE = 0.1  # of the time, at most, is spent waiting for a store that fails


class Series:
    """They grow while the run trains. A checkpoint is logged once every trial has passed it, and never again."""

    def __init__(self, store: Store, run_id: str) -> None:
        self._store, self._run_id, self._checkpoints = store, run_id, 0
        self._unsent: list[Point] = []
        self._due = time.monotonic() + EVERY_SECONDS

    def follow(self, since: Callable[[int], Result | None]) -> None:
        """`since` gives the checkpoints from some one on. A store that fails does not stop the training."""
        if time.monotonic() < self._due or not (fresh := since(self._checkpoints)):
            return
        self._unsent += points(fresh, before=self._checkpoints)
        self._checkpoints += fresh.fingerprints.shape[1]
        began = time.monotonic()
        try:
            self._send()
            self._due = began + EVERY_SECONDS
        except StoreError:
            self._due = began + max(EVERY_SECONDS, (time.monotonic() - began) / FAILING_SHARE)

    def finish(self, result: Result, tags: Mapping[str, str]) -> None:
        self._unsent += points(result, self._checkpoints)
        self._send(tags)

    def _send(self, tags: Mapping[str, str] = {}) -> None:
        with self._store.whole():
            self._store.log_points(self._run_id, self._unsent, tags)
            self._unsent = []


def add_chart(run: StoredRun) -> None:
    """For a run that lacks its task's series, as those of 0.1.0 do. A repeat would add no point."""
    result = run.load()
    name = chart_name(result)
    run.store.log_points(run.run_id, [p._replace(time=run.started) for p in points(result) if p.key == name])
    run.store.set_tags([run.run_id], {CHART: name})


def points(result: Result, first: int = 0, before: int = 0) -> Iterator[Point]:
    """From its checkpoint `first` on. A partial result lacks the checkpoints `before` its own."""
    from mcexp.stats.metrics import metric_interval

    # Plain ints and finite floats only: MLflow silently stores a NumPy step as bytes and infinity as 1.8e308.
    steps, moment = [int(step) for step in result.by_trial(result.budget_unit)[0, first:]], now()
    budget = result.config.get("steps", result.config.get("episodes", 1))
    stride = ceil(min(result.config.get("checkpoints", 1), budget) / MOST_POINTS)
    kept = [k for k, step in enumerate(steps) if (before + first + k + 1) % stride == 0 or step == budget]
    for metric in result.metrics if kept else ():
        mean, low, high = metric_interval(result, metric, first=first)
        named = {f"{metric}/mean": mean, f"{metric}/ci_low": low, f"{metric}/ci_high": high}
        for name, values in (named | ({chart_name(result): mean} if metric == result.headline else {})).items():
            yield from (Point(name, float(values[k]), steps[k], moment) for k in kept if isfinite(values[k]))


def chart_name(result: Result) -> str:
    """Runs on one task share this series, whose name says what the UI's axes cannot."""
    from mcexp.stats.declared import RETURNS

    optimum = result.reference.optimal_return if result.headline in RETURNS and not result.varies else None
    metric = "return" if result.headline in ("greedy_return", "policy_return") else result.headline
    unit = "steps" if result.budget_unit == "steps" else "episodes"
    words = [
        task_words(result.config),
        *([] if optimum is None else [f"optimum {optimum:z.4g}"]),
        f"{metric} by {unit}",
    ]
    return f"{SECTION}/" + " ".join(re.sub(r"[^\w. -]+", " ", " - ".join(words)).split())
