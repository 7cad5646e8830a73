"""Weighted per-decision sampling (Precup, Sutton and Singh, 2000), in which an ended episode keeps its weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats, Indices
from mcexp.engine.compile.on_demand import on_demand, read_only
from mcexp.engine.weights import common_scale, rescaled, unscaled
from mcexp.errors import McexpError
from mcexp.offline.episodes import Entries, Episodes, Errors, Estimates, Estimator, Steps, Visits
from mcexp.offline.tails import settled_tails

# A sum of weights and of weighted numbers, both times 2^scale.
SUM = np.dtype((np.record, [("weight", np.float64), ("total", np.float64), ("scale", np.float64)]))
Sums = NDArray[Any]
MOST_SUMS, MOST_TERMS = 20_000_000, 10**11


def weighted_per_decision(log: Episodes) -> Estimator:
    """V = sum_k gamma^k sum(rho_0:k R_k+1) / sum(rho_0:k), where the inner sums are over visits."""

    def completed(tails: Floats) -> Floats:
        rewards = log.steps.reward.copy()
        rewards[log.steps.offsets[1:] - 1] += log.gamma * tails
        return rewards

    tails = settled_tails(log, lambda tails: weighted_sum(log, log.states, completed(tails)).value)
    rewards = completed(tails) if tails.any() else log.steps.reward
    return lambda entries: weighted_sum(log, entries, rewards)


def weighted_sum(log: Episodes, entries: Entries, rewards: Floats, visits: Visits | None = None) -> Estimates:
    """The estimator, for any rewards. Each entry has a sum for every k that one of its visits lived to see."""
    visits, steps = visits or log.visits(entries), log.steps._replace(reward=read_only(rewards))
    count, longest = np.zeros((2, entries.count), np.int64)
    terms = _measure(steps.offsets, visits, count, longest)
    if longest.sum() > MOST_SUMS or terms > MOST_TERMS:
        raise McexpError(
            f"these episodes are too long to weigh each decision: that takes {longest.sum():,} sums of {terms:,} "
            f"terms, and the limits are {MOST_SUMS:,} and {MOST_TERMS:,}; use per_decision or doubly_robust sampling"
        )
    first, value = np.append(0, longest.cumsum()), np.zeros(entries.count)
    sums, ended = np.zeros(first[-1], SUM), np.zeros(first[-1], SUM)
    _add_up(steps, visits, entries.are_pairs, first, sums, ended)
    _normalise(first, log.gamma, sums, ended, np.zeros(entries.count, SUM), value)

    def errors() -> Errors:
        found = Errors(visits.offsets, visits.entry, *np.empty((2, len(visits.entry))))
        _share_out(steps, visits, entries.are_pairs, first, log.gamma, sums, np.zeros(first[-1], SUM), found)
        return found

    return Estimates(np.where(count > 0, value, np.nan), count, errors)


def add(place: Any, weight: float, total: float, scale: float) -> None:
    if scale != place.scale:
        if weight == 0:
            return
        common = common_scale(place.weight, place.scale, scale)
        place.weight = unscaled(place.weight, place.scale - common)
        place.total = unscaled(place.total, place.scale - common)
        weight, total, place.scale = unscaled(weight, scale - common), unscaled(total, scale - common), common
    place.weight += weight
    place.total += total


@on_demand
def _measure(offsets: Indices, visits: Visits, count: Indices, longest: Indices) -> int:
    terms = 0
    for episode in range(len(offsets) - 1):
        for visit in range(visits.offsets[episode], visits.offsets[episode + 1]):
            entry, left = visits.entry[visit], offsets[episode + 1] - visits.step[visit]
            count[entry], longest[entry], terms = count[entry] + 1, max(longest[entry], left), terms + left
    return terms


@on_demand
def _add_up(steps: Steps, visits: Visits, given_action: bool, first: Indices, sums: Sums, ended: Sums) -> None:
    for episode in range(len(steps.offsets) - 1):
        for visit in range(visits.offsets[episode], visits.offsets[episode + 1]):
            start, place = visits.step[visit], first[visits.entry[visit]]
            weight, scale = 1.0, 0
            for step in range(start, steps.offsets[episode + 1]):
                if step > start or not given_action:
                    weight, scale = rescaled(weight * steps.ratio[step], scale)
                if weight == 0:
                    break
                add(sums[place], weight, weight * steps.reward[step], float(scale))
                place += 1
            if weight > 0:
                add(ended[place - 1], weight, 0.0, float(scale))


@on_demand
def _normalise(first: Indices, gamma: float, sums: Sums, ended: Sums, over: Sums, value: Floats) -> None:
    """Add the weights of the episodes that are `over` to each sum. A sum with no weight adds nothing."""
    for entry in range(len(value)):
        discount = 1.0
        for place in range(first[entry], first[entry + 1]):
            add(sums[place], over[entry].weight, 0.0, over[entry].scale)
            add(over[entry], ended[place].weight, 0.0, ended[place].scale)
            if sums[place].weight > 0:
                value[entry] += discount * sums[place].total / sums[place].weight
            discount *= gamma


@on_demand
def _share_out(
    steps: Steps,
    visits: Visits,
    given_action: bool,
    first: Indices,
    gamma: float,
    sums: Sums,
    later: Sums,
    errors: Errors,
) -> None:
    """A visit's error is sum_k gamma^k w_k (R_k+1 - mean_k), where w_k is its share of the weight at k.

    Once its episode is over R is 0, and `later` holds the rest of that sum for a weight of 1.
    """
    for entry in range(len(first) - 1):
        for place in range(first[entry + 1] - 2, first[entry] - 1, -1):
            ahead, beyond = sums[place + 1], later[place + 1]
            add(later[place], gamma * beyond.weight, gamma * beyond.total, beyond.scale)
            if ahead.weight > 0:
                add(later[place], gamma / ahead.weight, gamma * ahead.total / ahead.weight**2, -ahead.scale)
    for episode in range(len(steps.offsets) - 1):
        for visit in range(visits.offsets[episode], visits.offsets[episode + 1]):
            start, place = visits.step[visit], first[visits.entry[visit]]
            weight, scale, share, error, discount, last_discount = 1.0, 0, 0.0, 0.0, 1.0, 1.0
            for step in range(start, steps.offsets[episode + 1]):
                if step > start or not given_action:
                    weight, scale = rescaled(weight * steps.ratio[step], scale)
                if weight == 0:
                    break
                here, place = sums[place], place + 1
                part = 1 / here.weight
                share = unscaled(weight * part, scale - here.scale)
                error += discount * share * (steps.reward[step] - here.total * part)
                last_discount, discount = discount, discount * gamma
            if weight > 0:
                error -= last_discount * unscaled(weight * later[place - 1].total, scale + later[place - 1].scale)
            errors.share[visit], errors.error[visit] = share * (weight > 0), error
