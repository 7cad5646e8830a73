"""PSRL and UCBVI, which plan by backward induction before each episode.

`q` is [time, state, action], `counts` is [state, action, successor] with the end last, and `sums` are the rewards of
each state and action.
"""

import numpy as np

from benchmarks.peers.acting import greedy, reset, step
from benchmarks.peers.chance import normal, standard_gamma
from benchmarks.peers.compiling import inlined, loop
from benchmarks.plain_numba import END


@inlined
def plan(q, v, chances, rewards, bonuses, gamma):
    """Unless `bonuses` is None, a pair gains its bonus for each step to go, and is clipped at that number of steps."""
    horizon, n_states, n_actions = q.shape
    for t in range(horizon - 1, -1, -1):
        for s in range(n_states):
            best = -np.inf
            for a in range(n_actions):
                ahead = 0.0
                for following in range(n_states):
                    ahead += chances[s, a, following] * v[t + 1, following]
                value = rewards[s, a] + gamma * ahead
                if bonuses is not None:
                    value = min(value + (horizon - t) * bonuses[s, a], horizon - t)
                q[t, s, a], best = value, max(best, value)
            v[t, s] = best


@inlined
def play(rng, task, q, counts, sums, visits):
    s, t = reset(rng, task), 0
    while s != END and t < task.cap:
        a = greedy(rng, q[t], s)
        following, r = step(rng, task, s, a)
        counts[s, a, following] += 1
        sums[s, a] += r
        visits[s, a] += 1
        s, t = following, t + 1
    return t


@loop
def psrl(rng, task, episodes, q, counts, sums, prior):
    n_states, n_actions = sums.shape
    chances, rewards = np.empty((n_states, n_actions, n_states)), np.empty(sums.shape)
    v, visits, steps = np.zeros((task.cap + 1, n_states)), counts.sum(axis=2), 0
    for _ in range(episodes):
        for s in range(n_states):
            for a in range(n_actions):
                total = standard_gamma(rng, counts[s, a, END]) if counts[s, a, END] else 0.0
                for following in range(n_states):
                    chances[s, a, following] = standard_gamma(rng, prior + counts[s, a, following])
                    total += chances[s, a, following]
                scale, variance = 1 / total, 1 / (visits[s, a] + 1)
                for following in range(n_states):
                    chances[s, a, following] *= scale
                rewards[s, a] = sums[s, a] * variance + np.sqrt(variance) * normal(rng)
        plan(q, v, chances, rewards, None, task.gamma)
        steps += play(rng, task, q, counts, sums, visits)
    return steps


@loop
def ucbvi(rng, task, episodes, q, counts, sums):
    """The simplified bonus, 1/√n + h/n with h steps to go."""
    n_states, n_actions = sums.shape
    chances, rewards = np.zeros((n_states, n_actions, n_states)), np.full(sums.shape, np.inf)
    v, visits, bonuses, steps = np.zeros((task.cap + 1, n_states)), counts.sum(axis=2), np.zeros(sums.shape), 0
    for _ in range(episodes):
        for s in range(n_states):
            for a in range(n_actions):
                if visits[s, a]:
                    share = 1 / visits[s, a]
                    rewards[s, a], bonuses[s, a] = sums[s, a] * share + np.sqrt(share), share
                    for following in range(n_states):
                        chances[s, a, following] = counts[s, a, following] * share
        plan(q, v, chances, rewards, bonuses, task.gamma)
        steps += play(rng, task, q, counts, sums, visits)
    return steps
