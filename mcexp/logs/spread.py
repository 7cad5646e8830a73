"""How far an average can be trusted. Returns within an episode are dependent, so episodes are the unit."""

from typing import Any, NamedTuple

import numpy as np

from mcexp.arrays import Floats
from mcexp.engine.compile.primitives import borrow
from mcexp.logs.replay import Averages, run

LEVEL = 0.95
FEWEST_EPISODES = 1.5  # effective ones; below this, one episode all but decides the value

# The columns of `_sum_by_episode`'s table: two sums within the current episode, then five over episodes.
SHARE, ERROR, SHARE_SQUARES, ERROR_SQUARES, HEAVIEST, LEAST, MOST = range(7)


class Spread(NamedTuple):
    """Per entry."""

    episodes: Floats  # the effective number: (sum of weights)^2 / sum of squared weights
    variance: Floats  # of the average
    heaviest: Floats  # the largest share that one episode has in it
    least: Floats  # of the episodes' own averages
    most: Floats


def spread_of(averages: Averages) -> Spread:
    sums = np.zeros((len(averages.value), 7))
    sums[:, [LEAST, MOST]] = np.inf, -np.inf
    visits, value = averages.visits, averages.value
    run(_sum_by_episode, {}, len(visits.entry), (visits, averages.share, value, sums))
    episodes = np.divide(1, sums[:, SHARE_SQUARES], out=np.zeros(len(sums)), where=sums[:, SHARE_SQUARES] > 0)
    return Spread(episodes, sums[:, ERROR_SQUARES], sums[:, HEAVIEST], value + sums[:, LEAST], value + sums[:, MOST])


def interval(value: Floats, spread: Spread, with_tails: Floats | None = None) -> tuple[Floats, Floats]:
    """NaN for one episode, or where no spread was observed. `with_tails` is a variance that counts theirs."""
    from scipy.special import stdtrit

    from mcexp.logs.moments import interval_from_moments
    from mcexp.stats.intervals import ROUNDING

    ends = np.full((2, len(value)), np.nan)
    enough = (spread.episodes >= FEWEST_EPISODES) & np.isfinite(spread.variance)
    n, variance, heaviest, least, most = (column[enough] for column in spread)
    mean = value[enough]
    # The interval allows for one more episode at either extreme. Let it weigh as much as the heaviest.
    with np.errstate(all="ignore"):
        most_possible = (most - mean) * (mean - least) / variance * (1 + ROUNDING)
    size = np.maximum(np.fmin(1 / heaviest, most_possible), FEWEST_EPISODES)
    _, low, high = interval_from_moments(size, mean, variance * size, least, most, LEVEL)
    if with_tails is not None:
        half = stdtrit(np.maximum(n - 1, 1), (1 + LEVEL) / 2) * np.sqrt(with_tails[enough] * n / (n - 1))
        low, high = np.fmin(low, mean - half), np.fmax(high, mean + half)
    ends[:, enough] = np.where(high - low > 100 * ROUNDING * abs(mean), [low, high], np.nan)
    return ends[0], ends[1]


def _sum_by_episode(inputs: Any) -> None:
    visits, share, value, sums = borrow(inputs)
    for episode in range(len(visits.offsets) - 1):
        for visit in range(visits.offsets[episode], visits.offsets[episode + 1]):
            if share[visit] > 0:
                entry = visits.entry[visit]
                sums[entry, SHARE] += share[visit]
                sums[entry, ERROR] += share[visit] * (visits.target[visit] - value[entry])
        for visit in range(visits.offsets[episode], visits.offsets[episode + 1]):
            entry = visits.entry[visit]
            if sums[entry, SHARE] > 0:
                own_share, own_error = sums[entry, SHARE], sums[entry, ERROR]
                sums[entry, SHARE_SQUARES] += own_share * own_share
                sums[entry, ERROR_SQUARES] += own_error * own_error
                sums[entry, HEAVIEST] = max(sums[entry, HEAVIEST], own_share)
                sums[entry, LEAST] = min(sums[entry, LEAST], own_error / own_share)
                sums[entry, MOST] = max(sums[entry, MOST], own_error / own_share)
                sums[entry, SHARE] = sums[entry, ERROR] = 0.0
