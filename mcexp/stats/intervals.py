"""Intervals over whole trials. Each depends on its values and on nothing else, not even on their order."""

import warnings
from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, betaincinv, stdtrit

from mcexp.arrays import Flags, Floats
from mcexp.stats.choices import INTERVALS, TWO_VALUED, IntervalName

TAIL = 0.025  # on either side of a 95% interval
ROUNDING = 1e-12  # relative differences below this are arithmetic, not spread
RESAMPLES, NUMBERS_AT_ONCE = 9999, 2_000_000
FEW_TRIALS = 20
COCHRAN = 25  # his rule asks for this many trials for each unit of squared skewness

Bounds = tuple[float, float]
Ends = tuple[Floats, Floats]


class Interval(NamedTuple):
    mean: Floats
    low: Floats
    high: Floats


def mean_interval(values: ArrayLike, method: IntervalName = "abc", bounds: Bounds = (-inf, inf)) -> Interval:
    """The mean along axis 0, less any NaN, with a 95% interval within `bounds`. With no spread, low == high."""
    trials = np.asarray(values, dtype=np.float64)
    columns = np.sort(trials.reshape(len(trials), -1).T, axis=1)
    counts = np.count_nonzero(~np.isnan(columns), axis=1)
    found = np.full((3, len(columns)), np.nan)
    for n in np.unique(counts[counts > 0]):
        found[:, counts == n] = _of_samples(np.ascontiguousarray(columns[counts == n, :n]), method, bounds)
    return Interval(*(part.reshape(trials.shape[1:])[()] for part in found))


@np.errstate(invalid="ignore", over="ignore")
def _of_samples(samples: Floats, method: IntervalName, bounds: Bounds) -> Interval:
    """`samples` is [sample, trial], in rising order."""
    unit = 2.0 ** np.minimum(np.frexp(abs(samples).max(axis=1))[1], 1023)  # or squares and cubes may overflow
    scaled = samples / unit[:, None]
    mean = np.clip(scaled.mean(axis=1), scaled[:, 0], scaled[:, -1]) * unit
    low, high = mean.copy(), mean.copy()
    if method == "gaffke":
        finite = np.isfinite(mean)
        low[finite], high[finite] = _gaffke(samples[finite], bounds)
    elif (varies := np.isfinite(mean) & (scaled[:, -1] - scaled[:, 0] > ROUNDING)).any():
        low[varies], high[varies] = (end * unit[varies] for end in METHODS[method](scaled[varies]))
    return Interval(mean, np.minimum(np.maximum(low, bounds[0]), mean), np.maximum(np.minimum(high, bounds[1]), mean))


def _student(samples: Floats, acceleration: Floats | float = 0.0) -> Ends:
    n = samples.shape[1]
    return accelerated(samples.mean(axis=1), samples.std(axis=1, ddof=1) / np.sqrt(n), n, acceleration)


def accelerated(mean: Floats, error: Floats, n: Floats | int, acceleration: Floats | float) -> Ends:
    """The ABC interval with Student's quantile, from the standard error. With no acceleration, it is Student's."""
    low, high = (acceleration + stdtrit(n - 1, share) for share in (TAIL, 1 - TAIL))
    return mean + error * low / (1 - acceleration * low) ** 2, mean + error * high / (1 - acceleration * high) ** 2


def _abc(samples: Floats) -> Ends:
    """DiCiccio and Efron's (1992). For a mean, the bias correction equals the acceleration, skewness / (6 sqrt n)."""
    low, high = _student(samples, _skewness(samples) / (6 * np.sqrt(samples.shape[1])))
    pairs = _is_two_valued(samples)
    low[pairs], high[pairs] = _clopper_pearson(samples[pairs])
    return low, high


def _clopper_pearson(samples: Floats) -> Ends:
    least, span = samples[:, 0], samples[:, -1] - samples[:, 0]
    above = (samples > (least + span / 2)[:, None]).sum(axis=1)
    return clopper_pearson(least, span, above, samples.shape[1] - above)


def clopper_pearson(least: Floats, span: Floats, above: Floats, below: Floats) -> Ends:
    """Of the mean of values of which `below` are `least`, and `above` are `least + span`."""
    return least + span * betaincinv(above, below + 1, TAIL), least + span * betaincinv(above + 1, below, 1 - TAIL)


def _bootstrap(samples: Floats, kind: str) -> Ends:
    from scipy.stats import bootstrap

    def ends(sample: Floats) -> tuple[float, float]:
        batch, rng = max(1, NUMBERS_AT_ONCE // len(sample)), np.random.default_rng(0)
        return bootstrap(
            [sample], np.mean, n_resamples=RESAMPLES, batch=batch, method=kind, random_state=rng
        ).confidence_interval

    with warnings.catch_warnings(action="ignore"):  # about samples that barely vary
        low, high = np.transpose([ends(sample) for sample in samples])
    return low, high


def _gaffke(samples: Floats, bounds: Bounds) -> Ends:
    """Quantiles of the mean under flat Dirichlet weights, with one more trial at the bound (Gaffke, 2005)."""
    if not np.isfinite(bounds).all():
        return np.full(len(samples), bounds[0]), np.full(len(samples), bounds[1])
    n, rng = samples.shape[1], np.random.default_rng(0)
    batches = np.array_split(range(RESAMPLES), min(RESAMPLES, 1 + RESAMPLES * n // NUMBERS_AT_ONCE))
    draws = (rng.dirichlet(np.ones(n + 1), len(batch)) for batch in batches)
    sums = np.vstack([np.column_stack([weights[:, 0], weights[:, 1:] @ samples.T]) for weights in draws])
    imagined, rest = sums[:, :1], sums[:, 1:]
    return np.quantile(rest + imagined * bounds[0], TAIL, axis=0), np.quantile(
        rest + imagined * bounds[1], 1 - TAIL, axis=0
    )


METHODS: dict[str, Callable[[Floats], Ends]] = {
    "abc": _abc,
    "student": _student,
    "percentile": partial(_bootstrap, kind="percentile"),
    "bca": partial(_bootstrap, kind="BCa"),
}


def _skewness(samples: Floats) -> Floats:
    deviations = samples - samples.mean(axis=1, keepdims=True)
    return (deviations**3).mean(axis=1) / (deviations**2).mean(axis=1) ** 1.5


def _is_two_valued(samples: Floats) -> Flags:
    """Any two trials have two values, so that shows nothing."""
    slack = ROUNDING * abs(samples).max(axis=1, keepdims=True)
    at_an_end = (samples - samples[:, :1] <= slack) | (samples[:, -1:] - samples <= slack)
    return at_an_end.all(axis=1) & (samples.shape[1] > 2)


@np.errstate(invalid="ignore", over="ignore")
def ever_two_valued(curves: Floats) -> bool:
    """At any checkpoint of [trial, checkpoint]. A missing value is taken for a copy of the least."""
    samples = np.sort(np.where(np.isnan(curves), np.fmin.reduce(curves, axis=0), curves).T, axis=1)
    return bool((_is_two_valued(samples) & (np.ptp(samples, axis=1) > ROUNDING * abs(samples).max(axis=1))).any())


class Sample(NamedTuple):
    """What a reader should know about the trials behind an interval."""

    has_spread: bool
    is_two_valued: bool
    doubt: str  # why its interval may well cover less than 95%, if so

    def interval_name(self, method: IntervalName) -> str:
        return TWO_VALUED if method == "abc" and self.is_two_valued else INTERVALS[method]

    def is_doubtful(self, method: IntervalName) -> bool:
        return bool(self.doubt) and method != "gaffke"


@np.errstate(invalid="ignore", over="ignore")
def described(values: ArrayLike) -> Sample:
    trials = np.sort(np.asarray(values, dtype=np.float64))
    trials = trials[~np.isnan(trials)] / np.nanmax(abs(trials), initial=0)
    if not (len(trials) and trials[-1] - trials[0] > ROUNDING):
        return Sample(False, False, "")
    is_two_valued = bool(_is_two_valued(trials[None])[0])
    if len(trials) < FEW_TRIALS:
        return Sample(True, is_two_valued, "too few")
    is_skewed = not is_two_valued and len(trials) < COCHRAN * _skewness(trials[None])[0] ** 2
    return Sample(True, is_two_valued, "too skewed" if is_skewed else "")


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
