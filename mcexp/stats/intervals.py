"""Intervals over whole trials. Missing values (NaN) are left out, and nothing is random."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, betaincinv, stdtrit

from mcexp.arrays import Floats

ROUNDING = 1e-12  # relative differences below this are arithmetic, not spread
FAR_OUT = 3  # interquartile ranges beyond a quartile
FADING = 2  # the power of the training done by which a stray's distance is divided
FEW_TRIALS = 15  # below this, the observed extremes say too little about the range


class Interval(NamedTuple):
    mean: Floats
    low: Floats
    high: Floats


class Reach(NamedTuple):
    """How far below and above the mean a rare trial may end, although none of the sample did."""

    down: Floats | float = 0.0
    up: Floats | float = 0.0


NO_REACH = Reach()


def curve_interval(values: Floats, x: Floats) -> Interval:
    """The interval at each checkpoint x of values[trial, checkpoint]."""
    return mean_interval(values, reach=stray_reach(values, x))


def final_reach(values: Floats, x: Floats) -> Reach:
    return Reach(*(float(np.ravel(side)[-1]) for side in stray_reach(values, x)))


def stray_reach(values: Floats, x: Floats) -> Reach:
    """At each checkpoint, how far single trials have lately strayed from the rest.

    Where one trial in a hundred fails, most samples of 50 end with no failure and look far too precise. But
    such samples had stragglers a little earlier. So a trial beyond Tukey's outer fences is remembered, at a
    distance that fades as training goes on and never passes the worst or best value seen so far.
    """
    ordered, n = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    ranks = np.outer([0, 0.25, 0.75, 1], np.maximum(n - 1, 0)).round().astype(int)
    least, lower, upper, most = np.take_along_axis(ordered, ranks, axis=0)
    age = np.maximum(x, 1.0) ** FADING
    with np.errstate(invalid="ignore", over="ignore"):
        mean, fence = np.nansum(values, axis=0) / n, FAR_OUT * (upper - lower)

        def remembered(distance: Floats, beyond_bulk: Floats, record: Floats) -> Floats:
            strayed = np.where((beyond_bulk > fence) & np.isfinite(distance), distance, 0)
            return np.fmin(np.maximum.accumulate(strayed * age) / age, record)

        down = remembered(mean - least, lower - least, mean - np.fmin.accumulate(least))
        up = remembered(most - mean, most - upper, np.fmax.accumulate(most) - mean)
    return Reach(down, up)


def mean_interval(values: ArrayLike, level: float = 0.95, reach: Reach = NO_REACH) -> Interval:
    """The mean along axis 0 with a confidence interval; low == high where no spread was observed.

    This is Clopper and Pearson's interval, carried over to any values. Each end is a quantile of the mean
    under flat Dirichlet weights, after one more trial has been imagined at that end's extreme. The imagined
    trial stands for the rare results that a sample misses, and `reach` may place it further out. For
    two-valued results the interval is exact.
    """
    trials = np.asarray(values, dtype=np.float64)
    columns = trials.reshape(len(trials), -1)
    seen = ~np.isnan(columns)
    n = seen.sum(axis=0)
    least = np.fmin.reduce(columns, axis=0, initial=np.nan)
    most = np.fmax.reduce(columns, axis=0, initial=np.nan)
    with np.errstate(invalid="ignore", over="ignore"):
        unit = np.maximum(abs(least), abs(most))  # squares of the values themselves may overflow
        unit = 2.0 ** np.minimum(np.frexp(unit)[1], 1023)
        scaled = columns / unit
        mean = scaled.sum(axis=0, where=seen) / n
        variance = np.square(scaled - mean).sum(axis=0, where=seen) / n
        least, most, mean = least / unit, most / unit, np.clip(mean, least / unit, most / unit)
        varies = most - least > ROUNDING
        least = np.fmin(least, mean - varies * np.ravel(reach.down) / unit)
        most = np.fmax(most, mean + varies * np.ravel(reach.up) / unit)
    interval = interval_from_moments(n, mean, variance, least, most, level)
    return Interval(*((part * unit).reshape(trials.shape[1:])[()] for part in interval))


def interval_from_moments(
    n: Floats, mean: Floats, variance: Floats, least: Floats, most: Floats, level: float = 0.95
) -> Interval:
    """`mean_interval` for rows of summaries. The variance has divisor n, which may be an effective size."""
    mean = np.clip(mean, least, most)
    low, high = mean.copy(), mean.copy()
    with np.errstate(invalid="ignore"):
        span = most - least
        varies = (n > 1) & np.isfinite(mean) & (span > ROUNDING * np.maximum(abs(least), abs(most)))
    least, span = least[varies], span[varies]
    unit_mean = (mean[varies] - least) / span
    lower, upper = _unit_interval(n[varies], unit_mean, variance[varies] / span**2, (1 - level) / 2)
    low[varies] = np.fmin(least + span * lower, mean[varies])
    high[varies] = np.fmax(least + span * upper, mean[varies])
    return Interval(mean, low, high)


def _unit_interval(n: Floats, mean: Floats, variance: Floats, tail: float) -> tuple[Floats, Floats]:
    """The interval for values whose least is 0 and whose greatest is 1."""
    widest = mean * (1 - mean)  # the variance if every value is 0 or 1
    variance = np.clip(variance, 0, widest)
    total, squares = n * mean, n * (variance + mean**2)
    low = _weighted_mean_quantile(total, squares, n + 1, tail)
    high = _weighted_mean_quantile(total + 1, squares + 1, n + 1, 1 - tail)

    two_valued = (widest - variance <= 1e-9) & (n > 2)
    few = (n < FEW_TRIALS) & ~two_valued
    student = stdtrit(np.maximum(n[few] - 1, 1), 1 - tail) * np.sqrt(variance[few] / (n[few] - 1))
    low[few] = np.fmin(low[few], mean[few] - student)
    high[few] = np.fmax(high[few], mean[few] + student)
    return low, high


def _weighted_mean_quantile(total: Floats, squares: Floats, n: Floats, share: float) -> Floats:
    """A quantile of the beta law with the mean and variance of a Dirichlet-weighted mean of n values."""
    mean = total / n
    variance = (squares / n - mean**2) / (n + 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        size = mean * (1 - mean) / variance - 1
    return betaincinv(mean * size, (1 - mean) * size, share)


def tolerance_interval(values: ArrayLike, share: float = 0.9, level: float = 0.95) -> tuple[float, float]:
    """A range that holds `share` of all trials with confidence `level`, whatever their law (Wilks, 1941).

    NaN where the trials are too few: the defaults need 46.
    """
    trials = np.asarray(values, dtype=np.float64)
    ordered = np.sort(trials[~np.isnan(trials)])
    n = len(ordered)
    ranks = np.arange(1, n // 2 + 1)
    enough = ranks[bdtr(n - 2 * ranks, n, share) >= level]
    if not len(enough):
        return np.nan, np.nan
    return float(ordered[enough[-1] - 1]), float(ordered[-enough[-1]])
