"""How far an estimate can be trusted. Returns within an episode are dependent, so episodes are the unit."""

from typing import Any, NamedTuple

import numpy as np

from mcexp.arrays import Floats, Indices
from mcexp.engine.compile.primitives import borrow
from mcexp.errors import McexpError
from mcexp.logs.options import Options
from mcexp.logs.replay import run
from mcexp.offline.episodes import Errors

FEWEST_EPISODES = 1.5  # effective ones; below this, one episode all but decides the value
MOST_RESAMPLED, MOST_RESAMPLED_ROWS = 100_000, 1000

# The columns of `_sum_by_episode`'s table: three about the current episode, and then those of `Spread`.
SEEN, SHARE, ERROR, COUNT, SHARES, SHARE_SQUARES, SQUARES, CUBES, LEAST, MOST = range(10)


class Spread(NamedTuple):
    """Per entry, over the episodes that have a part in it."""

    episodes: Floats
    shares: Floats
    share_squares: Floats
    squares: Floats  # this and the rest are of their errors
    cubes: Floats
    least: Floats
    most: Floats

    @property
    def effective(self) -> Floats:
        """The effective number of episodes."""
        return np.divide(self.shares**2, self.share_squares, out=np.zeros(len(self.shares)), where=self.shares > 0)


def spread_of(errors: Errors, n_entries: int) -> Spread:
    sums = np.zeros((n_entries, MOST + 1))
    sums[:, [LEAST, MOST]] = np.inf, -np.inf
    run(_sum_by_episode, {}, len(errors.entry), (errors, sums))
    return Spread(*sums[:, COUNT:].T)


@np.errstate(all="ignore")
def interval(value: Floats, count: Indices, errors: Errors, options: Options) -> Floats:
    """[low or high, entry]. NaN where one episode decides the value, or where no spread was observed."""
    from mcexp.stats.intervals import ROUNDING, accelerated, clopper_pearson

    spread = spread_of(errors, len(value))
    n = np.minimum(spread.effective, count)  # groups of episodes cannot outnumber the returns
    known = (n >= FEWEST_EPISODES) & (np.sqrt(spread.squares) > ROUNDING * abs(value)) & np.isfinite(spread.squares)
    if options.interval not in ("abc", "student"):
        ends = _resampled(value, errors, known | (options.interval == "gaffke") & (count > 0), options)
    else:
        steepest = np.maximum(n - 2, 0) / (6 * np.sqrt(n * (n - 1)))  # that n equal episodes could show
        acceleration = np.clip(spread.cubes / (6 * spread.squares**1.5), -steepest, steepest)
        error = np.sqrt(spread.squares * n / (n - 1))
        ends = np.array(accelerated(value, error, n, acceleration * (options.interval == "abc")))
        if options.interval == "abc":
            two = known & (n > 2.5) & np.isclose(n, spread.episodes, rtol=1e-9)
            two &= np.isclose(spread.squares, -n * spread.least * spread.most, rtol=1e-9, atol=0)
            n, least, span = n[two], spread.least[two], (spread.most - spread.least)[two]
            above = np.rint(-n * least / span)
            ends[:, two] = clopper_pearson(value[two] + n * least, n * span, above, np.rint(n) - above)
        ends[:, ~known] = np.nan
    return ends


def _resampled(value: Floats, errors: Errors, wanted: np.ndarray, options: Options) -> Floats:
    """From each episode's pseudo-value. Where the estimate is a plain mean, that is the episode's own return."""
    from scipy import sparse

    from mcexp.stats.intervals import ROUNDING, mean_interval

    rows = sparse.csr_array((errors.error, errors.entry, errors.offsets), (len(errors.offsets) - 1, len(value))).tocsc()
    rows.sum_duplicates()
    if rows.nnz > MOST_RESAMPLED or wanted.sum() > MOST_RESAMPLED_ROWS:
        raise McexpError(
            f"the {options.interval} interval resamples, and is limited to {MOST_RESAMPLED:,} returns of "
            f"{MOST_RESAMPLED_ROWS:,} states; use the abc interval, which needs no resampling"
        )
    ends, (least, most) = np.full((2, len(value)), np.nan), options.bounds or (-np.inf, np.inf)
    for entry in np.flatnonzero(wanted):
        own = rows.data[rows.indptr[entry] : rows.indptr[entry + 1]]
        returns, slack = value[entry] + len(own) * own, 100 * ROUNDING * (most - least)
        if options.interval == "gaffke" and (returns.min() < least - slack or returns.max() > most + slack):
            raise McexpError(
                f"the returns that are averaged lie between {returns.min():g} and {returns.max():g}, which is outside "
                "the bounds; give bounds that hold for every return, times its ratios"
            )
        ends[:, entry] = mean_interval(returns, options.interval, (least, most))[1:]
    return ends


def _sum_by_episode(inputs: Any) -> None:
    errors, table = borrow(inputs)
    for episode in range(len(errors.offsets) - 1):
        for visit in range(errors.offsets[episode], errors.offsets[episode + 1]):
            sums = table[errors.entry[visit]]
            sums[SEEN] = 1.0
            sums[SHARE] += errors.share[visit]
            sums[ERROR] += errors.error[visit]
        for visit in range(errors.offsets[episode], errors.offsets[episode + 1]):
            sums = table[errors.entry[visit]]
            if sums[SEEN]:
                share, error = sums[SHARE], sums[ERROR]
                sums[COUNT] += 1
                sums[SHARES] += share
                sums[SHARE_SQUARES] += share * share
                sums[SQUARES] += error * error
                sums[CUBES] += error * error * error
                sums[LEAST], sums[MOST] = min(sums[LEAST], error), max(sums[MOST], error)
                sums[SEEN] = sums[SHARE] = sums[ERROR] = 0.0
