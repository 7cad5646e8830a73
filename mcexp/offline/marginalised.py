"""Marginalised importance sampling (Xie, Ma and Wang, 2019), worked backwards, so that every state has a value."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats, Indices
from mcexp.engine.compile.on_demand import on_demand
from mcexp.offline import groups
from mcexp.offline.episodes import Entries, Episodes, Errors, Estimates, Estimator, means
from mcexp.offline.tails import settled_tails

UNCOUNTED = -1


def marginalised(log: Episodes) -> Estimator:
    """V_t(s) = the mean of rho_t (R_t+1 + gamma V_t+1(S_t+1)) over the steps that are in s at time t.

    Only one step's ratio is ever used, so the variance does not grow exponentially with the horizon.
    """
    steps, times = log.steps, ByTime(log)
    state, ratio = times.arranged(steps.state), times.arranged(steps.ratio)

    def sweep(gains: Floats, column: Indices, counted: Indices, sums: Floats, given_action: bool = False) -> Floats:
        layers = Layers(np.empty((2, log.end, sums.shape[1])), np.zeros((2, log.end)), np.full(log.end, -1))
        swept = Swept(times.starts, state, ratio, times.arranged(gains), column[times.longest_first], counted)
        _sweep(swept, log.gamma, given_action, layers, sums)
        return swept.gain

    def returns_given(tails: Floats) -> tuple[Floats, Floats]:
        """R_t+1 + gamma V_t+1(S_t+1), and that V."""
        rewards = steps.reward.copy()
        rewards[steps.offsets[1:] - 1] += log.gamma * tails
        ahead = sweep(rewards * steps.ratio, np.zeros(len(log), np.int64), np.zeros(0, np.int32), np.zeros((0, 1)))
        ahead = ahead[times.place]
        return np.add(rewards, log.gamma * ahead, out=rewards), ahead

    def estimate(entries: Entries, returns: Floats, ahead: Floats) -> Estimates:
        visits = log.visits(entries)
        found = means(entries, visits, returns[visits.step] * (1.0 if entries.are_pairs else steps.ratio[visits.step]))

        def errors() -> Errors:
            """Each step moves the mean that it is part of, and that error is carried back as the values were."""
            group, n_groups = groups.dealt(len(log), len(returns))
            counted, carried = np.full(len(returns), UNCOUNTED, np.int32), np.zeros((entries.count, n_groups))
            counted[times.place[visits.step]] = visits.entry
            surprises = steps.ratio * returns
            surprises[1:] -= ahead[:-1]  # wrong at t = 0, which nothing is carried back from
            sweep(surprises, group, counted, carried, entries.are_pairs)
            own = groups.by_group(found.errors(), group, carried.shape)
            return groups.of_groups(own + carried / np.maximum(found.count, 1)[:, None])

        return found._replace(errors=errors)

    settled = returns_given(settled_tails(log, lambda tails: estimate(log.states, *returns_given(tails)).value))
    return lambda entries: estimate(entries, *settled)


class ByTime:
    """Another order of the steps: time t has the places `starts[t]:starts[t + 1]`, the longest episode first."""

    def __init__(self, log: Episodes) -> None:
        self.longest_first = np.argsort(-log.lengths, kind="stable")
        self.starts = np.append(0, np.cumsum(len(log) - np.bincount(log.lengths).cumsum()[:-1]))
        self.place = np.empty(len(log.steps.state), np.int32)
        _find_places(log.steps.offsets, self.longest_first, self.starts, self.place)

    def arranged(self, by_step: NDArray[Any]) -> NDArray[Any]:
        by_time = np.empty_like(by_step)
        by_time[self.place] = by_step
        return by_time


@on_demand
def _find_places(offsets: Indices, longest_first: Indices, starts: Indices, place: Indices) -> None:
    for rank in range(len(longest_first)):
        first = offsets[longest_first[rank]]
        for t in range(offsets[longest_first[rank] + 1] - first):
            place[first + t] = starts[t] + rank


class Swept(NamedTuple):
    """In the order of `ByTime`."""

    starts: Indices
    state: Indices
    ratio: Floats
    gain: Floats
    column: Indices  # [episode]
    counted: Indices  # the entry for which a step counts, if any


class Layers(NamedTuple):
    """For the even and the odd times in turn."""

    sums: Floats  # [2, state, column]
    counts: Floats  # [2, state]
    last_time: Indices  # [state]


@on_demand
def _sweep(steps: Swept, gamma: float, given_action: bool, layers: Layers, sums: Floats) -> None:
    """X_t(s) = the mean of gain + rho gamma X_t+1(S'), where an episode's gains go to its own column of X.

    Each gain is replaced by X_t+1(S') in column 0. `sums` gets what X_t+1(S') adds to the entry that counts the step.
    """
    going_on = 0
    for t in range(len(steps.starts) - 2, -1, -1):
        now, then, under_way = t % 2, 1 - t % 2, steps.starts[t + 1] - steps.starts[t]
        for rank in range(under_way):
            step = steps.starts[t] + rank
            state = steps.state[step]
            here = layers.sums[now, state]
            if layers.last_time[state] != t:
                layers.last_time[state], layers.counts[now, state] = t, 0.0
                for k in range(len(here)):
                    here[k] = 0.0
            layers.counts[now, state] += 1
            here[steps.column[rank]] += steps.gain[step]
            steps.gain[step] = 0.0
            if rank < going_on:
                following, ratio = steps.state[step + under_way], steps.ratio[step]
                there, share = layers.sums[then, following], 1 / layers.counts[then, following]
                steps.gain[step] = there[0] * share
                _add_row(here, gamma * share * ratio, there)
                if len(steps.counted) and steps.counted[step] != UNCOUNTED:
                    _add_row(sums[steps.counted[step]], gamma * share * (1.0 if given_action else ratio), there)
        going_on = under_way


def _add_row(row: Floats, factor: float, other: Floats) -> None:
    for k in range(len(row)):
        row[k] += factor * other[k]
