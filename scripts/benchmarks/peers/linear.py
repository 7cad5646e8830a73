"""Linear prediction (Sutton and Barto, 9.3, 11.1 and 11.7), over features `x` in sparse rows: offsets, index, value.

`choices` are the behaviour's cumulative rows, and `ratios` are π/b for each state and action.
"""

import numpy as np

from benchmarks.peers.acting import follow, reset, step
from benchmarks.peers.compiling import inlined, loop
from benchmarks.plain_numba import END


@inlined
def dot(w, x, s):
    total = 0.0
    for k in range(x.offsets[s], x.offsets[s + 1]):
        total += w[x.index[k]] * x.value[k]
    return total


@inlined
def add(w, x, s, amount):
    for k in range(x.offsets[s], x.offsets[s + 1]):
        w[x.index[k]] += amount * x.value[k]


@inlined
def turn_into_returns(rewards, length, g, gamma):
    """`g` is the return that follows the last step."""
    for k in range(length - 1, -1, -1):
        g = rewards[k] + gamma * g
        rewards[k] = g


@loop
def gradient_mc(rng, task, episodes, w, x, choices, alpha):
    states, returns, steps = np.empty(task.cap, np.int64), np.empty(task.cap), 0
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        while s != END and t < task.cap:
            states[t] = s
            s, returns[t] = step(rng, task, s, follow(rng, choices, s))
            t += 1
        turn_into_returns(returns, t, 0.0 if s == END else dot(w, x, s), task.gamma)
        for k in range(t):
            add(w, x, states[k], alpha * (returns[k] - dot(w, x, states[k])))
        steps += t
    return steps


@loop
def linear_td(rng, task, episodes, w, x, choices, ratios, alpha):
    steps = 0
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        while s != END and t < task.cap:
            a = follow(rng, choices, s)
            following, r = step(rng, task, s, a)
            ahead = 0.0 if following == END else dot(w, x, following)
            add(w, x, s, alpha * ratios[s, a] * (r + task.gamma * ahead - dot(w, x, s)))
            s, t = following, t + 1
        steps += t
    return steps


@loop
def tdc(rng, task, episodes, w, x, choices, ratios, alpha, beta):
    second, steps = np.zeros(len(w)), 0
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        while s != END and t < task.cap:
            a = follow(rng, choices, s)
            following, r = step(rng, task, s, a)
            ahead = 0.0 if following == END else dot(w, x, following)
            error, expected, ratio = r + task.gamma * ahead - dot(w, x, s), dot(second, x, s), ratios[s, a]
            add(w, x, s, alpha * ratio * error)
            if following != END:
                add(w, x, following, -alpha * ratio * task.gamma * expected)
            add(second, x, s, beta * ratio * (error - expected))
            s, t = following, t + 1
        steps += t
    return steps
