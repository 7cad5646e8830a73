"""REINFORCE (Sutton and Barto, 13.3 and 13.4), with a softmax over preferences that are linear in sparse features."""

import numpy as np

from benchmarks.peers.acting import reset, step
from benchmarks.peers.chance import uniform
from benchmarks.peers.compiling import inlined, loop
from benchmarks.peers.linear import add, dot, turn_into_returns
from benchmarks.plain_numba import END


@inlined
def softmax(odds, theta, x, s):
    """Fill `odds` in proportion to the actions' chances, and return their sum."""
    best, total = -np.inf, 0.0
    for a in range(len(odds)):
        odds[a] = dot(theta[:, a], x, s)
        best = max(best, odds[a])
    for a in range(len(odds)):
        odds[a] = np.exp(odds[a] - best)
        total += odds[a]
    return total


@inlined
def draw(rng, odds, total):
    mark, a = uniform(rng) * total, 0
    while mark >= odds[a] and a < len(odds) - 1:
        mark, a = mark - odds[a], a + 1
    return a


@inlined
def ascend(odds, theta, x, s, taken, amount):
    """Move `theta` along the gradient of ln π(taken | s)."""
    share = amount / softmax(odds, theta, x, s)
    for a in range(len(odds)):
        add(theta[:, a], x, s, amount * (a == taken) - share * odds[a])


@loop
def reinforce(rng, task, episodes, theta, w, x, alpha, baseline_step):
    """`theta` is [feature, action]. `w` are the baseline's weights, or None. A capped episode is cut."""
    states, actions, returns = np.empty(task.cap, np.int64), np.empty(task.cap, np.int64), np.empty(task.cap)
    odds, steps = np.empty(theta.shape[1]), 0
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        while s != END and t < task.cap:
            a = draw(rng, odds, softmax(odds, theta, x, s))
            states[t], actions[t] = s, a
            s, returns[t] = step(rng, task, s, a)
            t += 1
        turn_into_returns(returns, t, 0.0, task.gamma)
        discount = 1.0
        for k in range(t):
            s, error = states[k], returns[k]
            if w is not None:
                error -= dot(w, x, s)
                add(w, x, s, baseline_step * error)
            ascend(odds, theta, x, s, actions[k], alpha * discount * error)
            discount *= task.gamma
        steps += t
    return steps
