"""Tests and effect sizes for two sets of trials, and the aggregate over environments."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit  # scipy.stats takes a third of a second to import

from mcexp.arrays import Floats
from mcexp.stats.intervals import ROUNDING, TAIL, Interval

RESAMPLES = 2000
MOST_KEPT = 1000  # trials whose resamples are kept for the next configuration, which usually has as many


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p: float  # two-sided, and not yet corrected for other comparisons
    paired: bool


def difference(first: Floats, second: Floats, paired: bool) -> Difference:
    """first - second, by the paired t-test or by Welch's, with that test's own 95% interval."""
    unit = max(abs(first).max(), abs(second).max()) or 1.0
    first, second = first / unit, second / unit
    mean, (n, m) = float(first.mean() - second.mean()), (len(first), len(second))
    if min(n, m) > 1 and (np.ptp(first - second) if paired else max(np.ptp(first), np.ptp(second))) > ROUNDING:
        squares = np.array(
            [(first - second).var(ddof=1) / n] if paired else [first.var(ddof=1) / n, second.var(ddof=1) / m]
        )
        freedom = n - 1 if paired else squares.sum() ** 2 / (squares**2 / [n - 1, m - 1]).sum()
        error = math.sqrt(squares.sum())
        half, p = stdtrit(freedom, 1 - TAIL) * error, 2 * stdtr(freedom, -abs(mean) / error)
        return Difference(mean * unit, (mean - half) * unit, (mean + half) * unit, float(p), paired)
    # With no spread t is undefined. Chance would sort the trials so neatly in 2 of all the ways to deal them.
    mean = mean * unit if abs(mean) > ROUNDING else 0.0
    p = math.nan if min(n, m) < 2 else 2 / (2**n if paired else math.comb(n + m, n)) if mean else 1.0
    return Difference(mean, mean, mean, p, paired)


def holm(p_values: Sequence[float]) -> Floats:
    """P-values that hold the chance of any false finding among them to their level (Holm, 1979)."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def probability_above(first: Floats, second: Floats) -> float:
    """The chance that a trial of `first` ends above an independent one of `second`. A tie counts half."""
    unit = max(abs(first).max(), abs(second).max()) or 1.0
    ours, theirs = (first / unit).round(11), np.sort((second / unit).round(11))
    wins = (np.searchsorted(theirs, ours, "left") + np.searchsorted(theirs, ours, "right")).sum() / 2
    return float(wins / (len(first) * len(second)))


def interquartile_mean(scores: Sequence[Floats]) -> Interval:
    """The mean of the middle half of all scores, every environment weighing the same.

    `scores` holds each environment's trials. The 95% interval resamples trials within each environment.
    """
    weights = np.concatenate([np.full(len(trials), 1 / (len(trials) * len(scores))) for trials in scores])
    values = np.concatenate(scores)
    order = np.argsort(values)

    def middle_half(counts: Floats) -> Floats:
        reached = np.clip(np.cumsum((counts * weights)[:, order], axis=1), 0.25, 0.75)
        return 2 * np.diff(reached, axis=1, prepend=0.25) @ values[order]

    mean = middle_half(np.ones((1, len(values))))[0]
    sizes = tuple(map(len, scores))
    resamples = _kept_resamples(sizes) if len(values) <= MOST_KEPT else _resamples(sizes)
    low, high = np.quantile([middle_half(counts) for counts in resamples], [0.025, 0.975])
    if high - low <= 1e-9 * abs(mean):
        low = high = mean
    return Interval(mean, min(low, mean), max(high, mean))


def _resamples(sizes: tuple[int, ...]) -> Iterator[Floats]:
    """How often each trial is drawn, for a hundred resamples at a time."""
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES // 100):
        yield np.hstack([rng.multinomial(n, np.full(n, 1 / n), 100) for n in sizes]).astype(float)


@lru_cache(maxsize=1)
def _kept_resamples(sizes: tuple[int, ...]) -> list[Floats]:
    return list(_resamples(sizes))
