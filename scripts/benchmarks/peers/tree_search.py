"""UCT with the true model. Its nodes are states, and their statistics are kept between moves and episodes."""

import numpy as np

from benchmarks.peers.acting import greedy, reset, step
from benchmarks.peers.chance import below
from benchmarks.peers.compiling import inlined, loop
from benchmarks.plain_numba import END


@inlined
def pick(rng, scores, q, tries, visits, s, scale):
    """The action with the highest upper bound, untried ones first. The try is counted at once."""
    width = scale * np.sqrt(np.log(max(visits[s], 1.0)))
    for a in range(q.shape[1]):
        scores[0, a] = q[s, a] + width / np.sqrt(tries[s, a]) if tries[s, a] else np.inf
    a = greedy(rng, scores, 0)
    tries[s, a] += 1
    visits[s] += 1
    return a


@inlined
def roll_out(rng, task, s, length):
    g, discount = 0.0, 1.0
    while s != END and length > 0:
        s, r = step(rng, task, s, below(rng, task.reward.shape[1]))
        g, discount, length = g + discount * r, discount * task.gamma, length - 1
    return g


@loop
def mcts(rng, task, episodes, q, n, simulations, depth, c):
    """`n` counts the returns that `q` averages, and so lags the tries until a simulation is backed up."""
    states, actions, rewards = np.empty(depth, np.int64), np.empty(depth, np.int64), np.empty(depth)
    tries, visits, scores = n.copy(), n.sum(axis=1), np.empty((1, q.shape[1]))
    low, high, steps = np.inf, -np.inf, 0
    for _ in range(episodes):
        root, t = reset(rng, task), 0
        while root != END and t < task.cap:
            limit = min(depth, task.cap - t)
            for _ in range(simulations):
                s, length, expanded, scale = root, 0, True, c * max(high - low, 0.0)
                while expanded and s != END and length < limit:
                    expanded = visits[s] > 0
                    a = pick(rng, scores, q, tries, visits, s, scale)
                    states[length], actions[length] = s, a
                    s, rewards[length] = step(rng, task, s, a)
                    length += 1
                g = roll_out(rng, task, s, limit - length)
                for k in range(length - 1, -1, -1):
                    s, a, g = states[k], actions[k], rewards[k] + task.gamma * g
                    n[s, a] += 1
                    q[s, a] += (g - q[s, a]) / n[s, a]
                    low, high = min(low, g), max(high, g)
            root, t = step(rng, task, root, greedy(rng, q, root))[0], t + 1
        steps += t
    return steps
