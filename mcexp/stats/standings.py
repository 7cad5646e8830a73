"""Each trial as one number, and those numbers compared within each problem."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.stats import metrics
from mcexp.stats.arms import Arm
from mcexp.stats.choices import DEFAULT_STATISTICS, INTERVALS, SUMMARIES, TWO_VALUED, Statistics
from mcexp.stats.comparison import Difference, difference, holm, probability_above
from mcexp.stats.declared import DERIVED, Metric
from mcexp.stats.intervals import (
    ROUNDING,
    Bounds,
    Interval,
    Sample,
    described,
    ever_two_valued,
    mean_interval,
    tolerance_interval,
)
from mcexp.stats.naming import some
from mcexp.stats.study import Problem, Study
from mcexp.text import counted

LEVEL = 0.05
AXIS_ENDINGS = {"final": "", "mean": ", averaged", "sum": ", summed"}


@dataclass(eq=False)
class Row:
    arm: Arm
    by_trial: dict[tuple[int, int], float]  # by (seed, trial), of those that have a value
    values: Floats  # the same numbers
    bounds: Bounds
    interval: Interval
    sample: Sample
    tolerance: tuple[float, float]
    difference: Difference | None = None  # from the baseline
    p_holm: float = math.nan
    improvement: float = math.nan  # the chance that one trial beats one of the baseline
    bold: bool = False


@dataclass(eq=False)
class Standing:
    problem: Problem
    metric: str
    about: Metric  # under the user's name for it, if any
    how: Statistics
    rows: list[Row]
    baseline: Row | None = None
    is_renamed: bool = False

    @property
    def ranked(self) -> list[Row]:
        """Best mean first; in their own order if the metric ranks nothing."""
        sign = self.about.direction
        means = np.array([row.interval.mean for row in self.rows])
        return [self.rows[i] for i in np.argsort(-sign * means, kind="stable")] if sign else self.rows

    @property
    def subject(self) -> str:
        return f"{self.about.title} {SUMMARIES[self.how.summary]}"

    @property
    def axis_title(self) -> str:
        return self.about.axis_title + ("" if self.is_renamed else AXIS_ENDINGS[self.how.summary])

    @property
    def scale(self) -> float:
        """By which a summary is larger than the metric itself."""
        return float(self.rows[0].arm.x[-1]) if self.how.summary == "sum" else 1.0

    @property
    def landmarks(self) -> dict[str, float]:
        """The exact values that belong beside the summaries."""
        example, arm = self.rows[0].arm.example, self.rows[0].arm
        if self.how.summary != "final" and (moving := metrics.moving_landmark(example, self.metric)):
            return {moving[0]: float(arm.summaries(moving[1], self.how.summary).mean())}
        return {name: self.scale * value for name, value in metrics.landmarks(example, self.metric).items()}

    def interval_name(self, row: Row) -> str:
        return row.sample.interval_name(self.how.interval)


def trials_text(found: Sequence[Standing]) -> str:
    counts = [len(row.values) for standing in found for row in standing.rows]
    fewest = f"{min(counts):,} to " if min(counts) < max(counts) else ""
    return fewest + counted(max(counts), "trial")


def interval_text(found: Sequence[Standing], along_curves: bool = False) -> str:
    """Such as "95% confidence interval (ABC bootstrap)"."""
    method, names = found[0].how.interval, {one.interval_name(row) for one in found for row in one.rows}
    curves = (row.arm.values(one.metric) for one in found for row in one.rows) if along_curves else ()
    has_exception = method == "abc" and (TWO_VALUED in names or any(map(ever_two_valued, curves)))
    exception = f"; {TWO_VALUED} where the results have two values" * has_exception
    return f"95% confidence interval{'s' * along_curves} ({INTERVALS[method]}{exception})"


def standings(
    study: Study, wanted: Sequence[str] = (), baseline: str | None = None, how: Statistics = DEFAULT_STATISTICS
) -> dict[str, list[Standing]]:
    """By metric, the standing of each problem that measures it. By default each problem has its headline."""
    tables: dict[str, list[Standing]] = {metric: [] for metric in wanted}
    for problem in study.problems:
        for metric in wanted or dict.fromkeys(arm.headline for arm in problem.arms):
            if problem.measuring(metric):
                tables.setdefault(metric, []).append(_compared(standing_of(study, problem, metric, how), baseline))
    if missing := [metric for metric, found in tables.items() if not found]:
        known = dict.fromkeys(
            name for arm in study.arms for name in (*arm.example.metrics, *DERIVED) if arm.measures(name)
        )
        raise McexpError(f"these runs have no metric {missing[0]!r}: choose from {', '.join(known)}")
    if baseline and not any(arm.answers_to(baseline) for arm in study.arms):
        raise McexpError(f"no run fits the baseline {baseline!r}: choose from {some(arm.label for arm in study.arms)}")
    return tables


def standing_of(study: Study, problem: Problem, metric: str, how: Statistics) -> Standing:
    """With no row compared to another yet."""
    arms = problem.measuring(metric)
    about = how.about(arms[-1].config, metric)
    rows = [_row(arm, metric, about, how) for arm in arms]
    if metric in study.words:
        about = about._replace(title=study.words[metric], axis_title=study.words[metric])
    return Standing(problem, metric, about, how, rows, is_renamed=metric in study.words)


def _row(arm: Arm, metric: str, about: Metric, how: Statistics) -> Row:
    summaries = arm.summaries(metric, how.summary)
    by_trial = {
        trial: value for trial, value in zip(arm.trials, summaries.tolist(), strict=True) if not math.isnan(value)
    }
    values = np.array(list(by_trial.values()))
    low, high = bounds = metrics.narrowed(metrics.bounds(arm.example, metric, about), how, arm.x[-1])
    if how.interval == "gaffke" and not np.isfinite(bounds).all():
        raise McexpError(f"Gaffke's interval needs both bounds of {metric}: give them, as in --bounds 0 1")
    slack = 1e3 * ROUNDING * abs(values)
    if (how.bounds or how.interval == "gaffke") and ((values < low - slack) | (values > high + slack)).any():
        raise McexpError(f"{metric} runs from {values.min():g} to {values.max():g}, outside its bounds: widen them")
    interval = mean_interval(summaries, how.interval, bounds)
    return Row(arm, by_trial, values, bounds, interval, described(values), tolerance_interval(values))


def _compared(standing: Standing, baseline: str | None) -> Standing:
    rows, sign = standing.rows, standing.about.direction
    base = standing.baseline = _baseline(rows, baseline) if len(rows) > 1 else None
    if base is not None:
        compared = [(row, found) for row in rows if row is not base and (found := _difference(row, base))]
        for (row, found), p in zip(compared, holm([found.p for _, found in compared]), strict=True):
            row.difference, row.p_holm = found, p
            if sign:
                row.improvement = probability_above(sign * row.values, sign * base.values)
    if sign and len(rows) > 1:
        standing.ranked[0].bold = _beats_all(standing.ranked, sign)
    return standing


def _baseline(rows: list[Row], selector: str | None) -> Row | None:
    if not selector:
        return rows[0]
    fitting = [row for row in rows if row.arm.label == selector] or [
        row for row in rows if row.arm.answers_to(selector)
    ]
    if len(fitting) > 1:
        choices = some(row.arm.label for row in fitting)
        raise McexpError(f"the baseline {selector!r} fits {len(fitting)} rows: choose one of {choices}")
    return fitting[0] if fitting else None


def _difference(row: Row, other: Row) -> Difference | None:
    """Paired by (seed, trial) if one row's trials are all among the other's. None without finite results."""
    if not np.isfinite([row.interval.mean, other.interval.mean]).all():
        return None
    shared = [trial for trial in row.by_trial if trial in other.by_trial]
    paired = len(shared) == min(len(row.values), len(other.values))
    first, second = (np.array([one.by_trial[t] for t in shared]) if paired else one.values for one in (row, other))
    found = difference(first, second, paired)
    least, most = row.bounds[0] - other.bounds[1], row.bounds[1] - other.bounds[0]
    return found._replace(low=min(max(found.low, least), found.mean), high=max(min(found.high, most), found.mean))


def _beats_all(ranked: list[Row], sign: int) -> bool:
    """Whether the first row is shown to beat every other.

    The data chose that row, so its tests are corrected as members of the family of all pairs.
    """
    found = [_difference(ranked[0], row) for row in ranked[1:]]
    clear = [d.p for d in found if d is not None and sign * d.mean > 0]
    untested = [1.0] * (math.comb(len(ranked), 2) - len(clear))
    return len(clear) == len(found) and bool((holm(clear + untested)[: len(clear)] < LEVEL).all())
