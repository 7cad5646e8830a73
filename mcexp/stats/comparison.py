"""Tests and effect sizes for two sets of trials, and the aggregate over environments."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from mcexp.arrays import Floats
from mcexp.stats.intervals import NO_REACH, ROUNDING, Interval, Reach, mean_interval

RESAMPLES = 2000
TOO_FEW_SIGNS = 5  # differing pairs, after which the next may as well differ the other way
SMALLEST_P = 1e-12  # that a level of 1 - p can resolve


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p: float  # two-sided, and not yet corrected for other comparisons
    paired: bool


def paired_difference(first: Floats, second: Floats, reaches: Sequence[Reach] = (NO_REACH, NO_REACH)) -> Difference:
    """first - second, trial by trial. The test is the paired t-test, made to agree with the interval."""
    differences = first - second
    differences[abs(differences) <= ROUNDING * np.maximum(abs(first), abs(second))] = 0
    n, p, differing = len(differences), math.nan, int(np.count_nonzero(differences))
    if n > 1:
        # Where few pairs differ, or all by the same amount, t is too sure. No exact test gives less.
        least = 2.0 ** (1 - differing)
        p = max(_t_test(differences.mean(), differences.var(ddof=1) / n, n - 1), min(least, 1))
    a, b = reaches
    either_way = abs(differences).max() + abs(differences.mean()) if differing <= TOO_FEW_SIGNS else 0.0
    reach = Reach(np.fmax(np.fmax(a.down, b.up), either_way), np.fmax(np.fmax(a.up, b.down), either_way))
    return _difference(lambda level: mean_interval(differences, level, reach), p, paired=True)


def unpaired_difference(first: Floats, second: Floats, reaches: Sequence[Reach] = (NO_REACH, NO_REACH)) -> Difference:
    """The difference of two means, with Welch's test. The two intervals' arms are added in squares."""

    def interval(level: float) -> tuple[float, float, float]:
        a, b = mean_interval(first, level, reaches[0]), mean_interval(second, level, reaches[1])
        mean = float(a.mean - b.mean) if abs(a.mean - b.mean) > ROUNDING * abs(a.mean) else 0.0
        below, above = (math.hypot(a.mean - a.low, b.high - b.mean), math.hypot(a.high - a.mean, b.mean - b.low))
        return mean, mean - below, mean + above

    n, m, p = len(first), len(second), math.nan
    if min(n, m) > 1:
        u, v = first.var(ddof=1) / n, second.var(ddof=1) / m
        share = u / (u + v) if u + v else 0.5
        freedom = 1 / (share**2 / (n - 1) + (1 - share) ** 2 / (m - 1))
        p = max(_t_test(interval(0.95)[0], u + v, freedom), 2 / math.comb(n + m, n))
    return _difference(interval, p, paired=False)


def _t_test(mean: float, variance: float, freedom: float) -> float:
    t = abs(mean) / math.sqrt(variance) if variance else math.inf if mean else 0.0
    return float(2 * stdtr(freedom, -t))


def _difference(interval: Callable[[float], Sequence[Any]], p: float, paired: bool) -> Difference:
    """Raise p until the interval of level 1 - p leaves out zero: on skewed results, t alone is too sure."""

    def holds_zero(error_rate: float) -> bool:
        _, low, high = interval(1 - error_rate)
        return bool(low <= 0 <= high)

    too_small = max(p, SMALLEST_P)
    if p < 1 and holds_zero(too_small):
        p = 1.0
        while p > 1.001 * too_small:
            middle = math.sqrt(too_small * p)
            too_small, p = (middle, p) if holds_zero(middle) else (too_small, middle)
    mean, low, high = map(float, interval(0.95))
    return Difference(mean, low, high, p, paired)


def holm(p_values: Sequence[float]) -> Floats:
    """P-values that hold the chance of any false finding among them to their level (Holm, 1979)."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def probability_above(first: Floats, second: Floats) -> float:
    """The chance that a trial of `first` ends above an independent one of `second`. A tie counts half."""
    ordered, slack = np.sort(second), ROUNDING * abs(first)
    below, not_above = (np.searchsorted(ordered, first - slack), np.searchsorted(ordered, first + slack, "right"))
    return float((below + not_above).mean() / (2 * len(second)))


def interquartile_mean(scores: Sequence[Floats]) -> Interval:
    """The mean of the middle half of all scores, every environment weighing the same.

    `scores` holds each environment's trials. The 95% interval resamples trials within each environment.
    """
    rng = np.random.default_rng(0)
    weights = np.concatenate([np.full(len(trials), 1 / (len(trials) * len(scores))) for trials in scores])
    values = np.concatenate(scores)
    order = np.argsort(values)

    def middle_half(counts: Floats) -> Floats:
        reached = np.clip(np.cumsum((counts * weights)[:, order], axis=1), 0.25, 0.75)
        return 2 * np.diff(reached, axis=1, prepend=0.25) @ values[order]

    def resampled(times: int) -> Floats:
        sizes = map(len, scores)
        return middle_half(np.hstack([rng.multinomial(n, np.full(n, 1 / n), times) for n in sizes]))

    mean = middle_half(np.ones((1, len(values))))[0]
    low, high = np.quantile([resampled(100) for _ in range(RESAMPLES // 100)], [0.025, 0.975])
    if high - low <= 1e-9 * abs(mean):
        low = high = mean
    return Interval(mean, min(low, mean), max(high, mean))
