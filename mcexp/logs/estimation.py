"""From a log to values: settle the cut episodes and the sampling, then replay."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.files.labels import label_text
from mcexp.files.messages import quoted
from mcexp.logs.log import UNKNOWN, Log
from mcexp.logs.options import WEIGHTED, Options
from mcexp.logs.replay import Averages, Entries, replay
from mcexp.logs.spread import interval, spread_of
from mcexp.text import counted

if TYPE_CHECKING:
    from mcexp.logs.bootstrap import FixedPoint

LEAVE_OUT = "--cut drop (leave cut episodes out) or --cut finished (count no later reward)"


@dataclass(frozen=True, eq=False)
class Estimate:
    log: Log
    options: Options
    states: Entries
    v: Averages
    fixed_point: "FixedPoint | None"

    @property
    def tails(self) -> Floats | None:
        return self.fixed_point.tails if self.fixed_point else None

    @cached_property
    def pairs(self) -> Entries:
        return Entries(self.log.pairs.of_step, len(self.log.pairs.state), are_pairs=True)

    @cached_property
    def q(self) -> Averages:
        return replay(self.log, self.pairs, self.options, self.tails)

    @cached_property
    def effective_episodes(self) -> float:
        """The effective sample size of the whole episodes' weights."""
        visits = self._weighted(self.states, self.v).visits
        weight, scale = visits.weight[visits.offsets[1:] - 1], visits.scale[visits.offsets[1:] - 1]
        if not weight.any():
            return 0.0
        weight = np.ldexp(weight, scale - scale[weight > 0].max())
        return float(weight.sum() ** 2 / np.square(weight).sum())

    def statistics(self, of_pairs: bool) -> dict[str, np.ndarray]:
        """Columns, with a row per entry."""
        entries, averages = (self.pairs, self.q) if of_pairs else (self.states, self.v)
        low = high = np.full(entries.count, np.nan)
        if self.options.alpha is None:
            spread = spread_of(averages)
            with_tails = self.fixed_point.variance(entries, averages, self.v) if self.fixed_point else None
            low, high = interval(averages.value, spread, with_tails)
        columns = {"value": averages.value, "count": averages.count, "ci_low": low, "ci_high": high}
        if self.options.sampling:
            weighted = self._weighted(entries, averages)
            columns["ess"] = (spread if weighted is averages else spread_of(weighted)).episodes
        return columns

    def _weighted(self, entries: Entries, averages: Averages) -> Averages:
        """Unweighted estimators fold the ratios into their targets, so the weights take another pass."""
        if self.options.sampling in WEIGHTED:
            return averages
        return replay(self.log, entries, replace(self.options, sampling="weighted", alpha=None))


def estimate_from(log: Log, options: Options) -> Estimate:
    log, options = _with_sampling(log, options)
    log = _before_bootstrap(log, options)
    states = Entries(log.state, len(log.states), are_pairs=False)
    v = replay(log, states, options)
    if log.cut.any() and options.gamma > 0:
        log = _with_usable_tails(log, v)
        if (log.last != UNKNOWN).any():
            from mcexp.logs.bootstrap import FixedPoint

            fixed_point = FixedPoint(log, states, v)
            return Estimate(log, options, states, replay(log, states, options, fixed_point.tails), fixed_point)
    return Estimate(log, options, states, v, None)


def _with_sampling(log: Log, options: Options) -> tuple[Log, Options]:
    if log.target is None:
        if options.sampling:
            raise McexpError(
                f"{options.sampling} sampling needs a target policy; give {log.name} a target_prob column, "
                "or name a policy file or column with --target"
            )
        if log.behaviour is not None:
            log = log.noting("No target policy was given, so these are the behaviour policy's own values.")
        return log, options
    if log.behaviour is None:
        raise McexpError(
            f"{log.name} has no behaviour probabilities to weigh the target's against; "
            "name their column behaviour_prob, or use --column behaviour_prob=NAME"
        )
    options = replace(options, sampling=options.sampling or "weighted")
    if options.alpha is not None and options.sampling in WEIGHTED:
        raise McexpError(
            f"{options.sampling} sampling takes its step size from the weights; "
            "leave alpha out, or choose ordinary or per_decision sampling"
        )
    return log, options


def _before_bootstrap(log: Log, options: Options) -> Log:
    cut = counted(int(log.cut.sum()), "cut episode")
    if not log.cut.any() or options.cut not in ("drop", "finished"):
        return log
    if options.cut == "finished":
        return replace(log, cut=np.zeros_like(log.cut)).noting(f"Took {cut} as finished.")
    if log.cut.all():
        raise McexpError(f"{log.name}: every episode is cut short, so --cut drop leaves none; choose another")
    return log.only(~log.cut).noting(f"Left out {cut}, which biases the values towards short episodes.")


def _with_usable_tails(log: Log, v: Averages) -> Log:
    unusable = log.cut & np.append(np.isnan(v.value), True)[log.last]
    if unusable.any() and v.options.cut != "bootstrap_known":
        episode = int(unusable.argmax())
        if log.last[episode] == UNKNOWN:
            problem = "is cut short, and its last state is not given; mark its ending, give that state, or choose"
        else:
            problem = (
                f"is cut short in state {quoted(label_text(log.states[log.last[episode]]))}, which has no "
                "estimate to bootstrap from; choose --terminal STATE (it ends episodes), "
                "--cut bootstrap_known (such states count as 0),"
            )
        raise log.error_at_end(episode, f"{problem} {LEAVE_OUT}")
    if unusable.any():
        log = log.noting(f"Took {counted(int(unusable.sum()), 'cut episode')} as finished, for lack of a tail.")
    if n_completed := int((log.cut & ~unusable).sum()):
        log = log.noting(f"Bootstrapped {counted(n_completed, 'cut episode')} from the last state's value.")
    return replace(log, last=np.where(unusable, UNKNOWN, log.last).astype(np.int32))
