"""An interval for a weighted mean, from its moments and extremes alone.

It is Clopper and Pearson's, carried over to any values. Each end is a quantile of the mean under flat Dirichlet
weights, after one more episode has been imagined at that end's extreme.
"""

import numpy as np
from scipy.special import betaincinv, stdtrit

from mcexp.arrays import Floats
from mcexp.stats.intervals import ROUNDING, Interval

FEW_EPISODES = 15  # below this, the observed extremes say too little about the range


def interval_from_moments(
    n: Floats, mean: Floats, variance: Floats, least: Floats, most: Floats, level: float = 0.95
) -> Interval:
    """The variance has divisor n, which may be an effective size."""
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
    few = (n < FEW_EPISODES) & ~two_valued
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
