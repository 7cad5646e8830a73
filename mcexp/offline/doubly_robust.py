"""Doubly robust estimators: a guess at the values, and importance sampling of the guess's errors."""

import numpy as np

from mcexp.arrays import Floats, Indices, sums_by
from mcexp.engine.compile.on_demand import on_demand
from mcexp.offline.episodes import Entries, Episodes, Errors, Estimates, Estimator, Guess, Steps, Visits, means
from mcexp.offline.fitted import Fit
from mcexp.offline.per_decision import weighted_sum


def doubly_robust(log: Episodes) -> Estimator:
    """V_t = V^(S_t) + rho_t (R_t+1 + gamma V_t+1 - Q^(S_t, A_t)), averaged (Jiang and Li, 2016)."""
    guesses, corrections = Guesses(log), np.empty(len(log.steps.reward))
    _sum_back(log.steps, guesses.surprises, log.gamma, corrections)

    def estimate(entries: Entries) -> Estimates:
        visits = log.visits(entries)
        correction = corrections[visits.step] * (1.0 if entries.are_pairs else log.steps.ratio[visits.step])
        return means(entries, visits, guesses.at(entries, visits) + correction)

    return estimate


def weighted_doubly_robust(log: Episodes) -> Estimator:
    """The mean guess, plus the weighted per-decision estimate of its surprises (Thomas and Brunskill, 2016)."""
    guesses = Guesses(log)

    def estimate(entries: Entries) -> Estimates:
        visits = log.visits(entries)
        guess = means(entries, visits, guesses.at(entries, visits))
        correction = weighted_sum(log, entries, guesses.surprises, visits)

        def errors() -> Errors:
            found = correction.errors()
            return found._replace(error=np.add(found.error, guess.errors().error, out=found.error))

        return Estimates(guess.value + correction.value, guess.count, errors)

    return estimate


class Guesses:
    """Q^ and V^ for each episode. Unless they are given, the odd episodes' are fitted on the even, and the reverse.

    No sampled reward corrects the value that completes a cut episode, so that one is fitted on them all.
    """

    def __init__(self, log: Episodes) -> None:
        self._log, self._half = log, np.arange(len(log)) % 2
        halves = [log.q_hat or _fitted(Fit(log, self._half != half)) for half in (0, 1)]
        self._q, self._v = np.array([one.q for one in halves]), np.array([one.v for one in halves])
        is_cut = log.last_state != log.end
        v = Fit(log, np.ones(len(log), bool)).v if is_cut.any() and not log.q_hat else self._v[0]
        tails = np.append(v, 0.0)[log.last_state]
        self.surprises = np.empty(len(log.steps.reward))  # R + gamma V^(S') - Q^(S, A)
        _fill_surprises(log.steps, tails, self._half, self._q, self._v, log.gamma, self.surprises)

    def at(self, entries: Entries, visits: Visits) -> Floats:
        steps = self._log.steps
        table, place = (self._q, steps.pair) if entries.are_pairs else (self._v, steps.state)
        return table.ravel()[np.repeat(self._half * table.shape[1], np.diff(visits.offsets)) + place[visits.step]]


def _fitted(fit: Fit) -> Guess:
    q = np.nan_to_num(fit.q)
    return Guess(q, sums_by(fit.policy.state, fit.policy.chance * q, len(fit.v)))


@on_demand
def _fill_surprises(
    steps: Steps, tails: Floats, half: Indices, q: Floats, v: Floats, gamma: float, surprises: Floats
) -> None:
    for episode in range(len(tails)):
        ahead = tails[episode]
        for step in range(steps.offsets[episode + 1] - 1, steps.offsets[episode] - 1, -1):
            surprises[step] = steps.reward[step] + gamma * ahead - q[half[episode], steps.pair[step]]
            ahead = v[half[episode], steps.state[step]]


@on_demand
def _sum_back(steps: Steps, surprises: Floats, gamma: float, corrections: Floats) -> None:
    """Given each step's action: its surprise, and each later one weighted by the ratios that led up to it."""
    for episode in range(len(steps.offsets) - 1):
        later = 0.0
        for step in range(steps.offsets[episode + 1] - 1, steps.offsets[episode] - 1, -1):
            corrections[step] = surprises[step] + gamma * later
            later = steps.ratio[step] * corrections[step] if steps.ratio[step] > 0 else 0.0
