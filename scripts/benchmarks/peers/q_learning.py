"""Two variants of Q-learning: Double Q-learning and Dyna-Q (Sutton and Barto, 6.7 and 8.2)."""

import numpy as np

from benchmarks.peers.acting import epsilon_greedy, greedy, highest, reset, step
from benchmarks.peers.chance import below
from benchmarks.peers.compiling import inlined, loop
from benchmarks.plain_numba import END


@inlined
def learn_by_other(rng, q, coin, s, a, r, following, gamma, alpha):
    ahead = 0.0 if following == END else q[1 - coin, following, greedy(rng, q[coin], following)]
    q[coin, s, a] += alpha * (r + gamma * ahead - q[coin, s, a])


@loop
def double_q(rng, task, episodes, q, alpha, epsilon):
    """`q` is [table, state, action]."""
    both, steps = q[0] + q[1], 0
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        while s != END and t < task.cap:
            a = epsilon_greedy(rng, both, s, epsilon)
            following, r = step(rng, task, s, a)
            learn_by_other(rng, q, below(rng, 2), s, a, r, following, task.gamma, alpha)
            both[s, a] = q[0, s, a] + q[1, s, a]
            s, t = following, t + 1
        steps += t
    return steps


@inlined
def learn(q, s, a, r, following, gamma, alpha):
    ahead = 0.0 if following == END else highest(q, following)
    q[s, a] += alpha * (r + gamma * ahead - q[s, a])


@loop
def dyna_q(rng, task, episodes, q, alpha, epsilon, planning_steps):
    known, rewards, successors = np.zeros(q.shape, np.bool_), np.empty(q.shape), np.empty(q.shape, np.int64)
    seen, n_seen, steps = np.empty(len(q), np.int64), 0, 0
    tried, n_tried = np.empty(q.shape, np.int64), np.zeros(len(q), np.int64)
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        while s != END and t < task.cap:
            a = epsilon_greedy(rng, q, s, epsilon)
            following, r = step(rng, task, s, a)
            learn(q, s, a, r, following, task.gamma, alpha)
            if not known[s, a]:
                if n_tried[s] == 0:
                    seen[n_seen] = s
                    n_seen += 1
                known[s, a], tried[s, n_tried[s]] = True, a
                n_tried[s] += 1
            rewards[s, a], successors[s, a] = r, following
            for _ in range(planning_steps):
                s = seen[below(rng, n_seen)]
                a = tried[s, below(rng, n_tried[s])]
                learn(q, s, a, rewards[s, a], successors[s, a], task.gamma, alpha)
            s, t = following, t + 1
        steps += t
    return steps
