"""The values of a log's states, pairs and start, with their intervals, for either kind of estimator."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mcexp.arrays import Floats
from mcexp.learning import off_policy
from mcexp.logs.log import UNKNOWN, Log
from mcexp.logs.options import WEIGHTED, Options
from mcexp.logs.replay import Averages, replay
from mcexp.logs.spread import interval, spread_of
from mcexp.offline.episodes import Entries, Episodes, Errors, Estimates, Estimator
from mcexp.offline.fitted import Fit
from mcexp.offline.groups import jackknife

if TYPE_CHECKING:
    from mcexp.logs.bootstrap import FixedPoint


@dataclass(frozen=True, eq=False)
class Estimate:
    """By the update rules of training. Everything is worked out when it is first asked for."""

    log: Log
    options: Options

    @cached_property
    def states(self) -> Entries:
        return Entries(self.log.state, len(self.log.states), every_visit=self.options.visit == "every")

    @cached_property
    def pairs(self) -> Entries:
        return replace(self.states, of_step=self.log.pairs.of_step, count=len(self.log.pairs.state), are_pairs=True)

    @cached_property
    def start(self) -> dict[str, float]:
        """The policy's value over the log's starts, with `ci_low` and `ci_high`."""
        entries = Entries.start(len(self.log.reward))
        found = self.values(entries)
        (low,), (high,) = self._interval(entries, found)
        return {"value": float(found.value[0]), "ci_low": float(low), "ci_high": float(high)}

    def statistics(self, entries: Entries) -> dict[str, np.ndarray]:
        """Columns, with a row per entry."""
        found = self.values(entries)
        low, high = self._interval(entries, found)
        columns = {"value": found.value, "count": found.count, "ci_low": low, "ci_high": high}
        if self.is_weighed:
            is_weighted = self.options.sampling in WEIGHTED
            columns["ess"] = _effective(
                found if isinstance(found, Averages) and is_weighted else self._weighted(entries)
            )
        return columns

    @property
    def is_weighed(self) -> bool:
        return bool(self.options.sampling) and self.log.behaviour is not None

    @cached_property
    def effective_episodes(self) -> float:
        """The effective sample size of the whole episodes' weights."""
        return float(_effective(self._weighted(Entries.start(len(self.log.reward))))[0])

    def _weighted(self, entries: Entries) -> Averages:
        """Other estimators fold the ratios into their targets, so the weights take another pass."""
        return replay(self.log, entries, replace(self.options, sampling="weighted", alpha=None))

    @cached_property
    def _fixed_point(self) -> "FixedPoint | None":
        if (self.log.last == UNKNOWN).all() or self.options.gamma == 0:
            return None
        from mcexp.logs.bootstrap import FixedPoint

        return FixedPoint(self.log, self.states, replay(self.log, self.states, self.options))

    @property
    def tails(self) -> Floats | None:
        return self._fixed_point.tails if self._fixed_point else None

    def averages(self, entries: Entries) -> Averages:
        return replay(self.log, entries, self.options, self.tails)

    def values(self, entries: Entries) -> Averages | Estimates:
        return self.averages(entries)

    def _interval(self, entries: Entries, found: Averages | Estimates) -> Floats:
        if self.options.alpha is not None:
            return np.full((2, entries.count), np.nan)
        ends = interval(found.value, found.count, self._errors(entries, found), self.options)
        if isinstance(found, Averages) and self._fixed_point:
            rows, errors = self._fixed_point.errors(entries, found, self._of_states)
            ends[:, rows] = interval(found.value[rows], found.count[rows], errors, self.options)
        return ends

    def _errors(self, entries: Entries, found: Averages | Estimates) -> Errors:
        return found.errors()

    @cached_property
    def _of_states(self) -> Averages:
        return self.averages(self.states)


@dataclass(frozen=True, eq=False)
class OfflineEstimate(Estimate):
    """By an estimator that looks at all the episodes at once."""

    episodes: Episodes

    @cached_property
    def _estimator(self) -> Estimator:
        with np.errstate(all="ignore"):
            return getattr(off_policy, str(self.options.sampling))(self.episodes)

    @property
    def untried_share(self) -> float:
        return self._estimator.untried_share if isinstance(self._estimator, Fit) else 0.0

    @np.errstate(all="ignore")
    def values(self, entries: Entries) -> Estimates:
        found = self._estimator(entries)
        if np.isinf(found.value).any():
            raise self.log.too_large("choose a weighted estimator, or scale the rewards down")
        return found

    @np.errstate(all="ignore")
    def _errors(self, entries: Entries, found: Averages | Estimates) -> Errors:
        """An estimator's own errors take the tails as known, unless its model includes them."""
        if (self.log.last == UNKNOWN).all() or self.options.sampling == "fitted_q" or self.episodes.q_hat:
            return found.errors()
        return jackknife(getattr(off_policy, str(self.options.sampling)), self.episodes, entries)


def _effective(weighted: Averages) -> Floats:
    visits, share = weighted.visits, weighted.share
    return spread_of(Errors(visits.offsets, visits.entry, share, share), len(weighted.value)).effective
