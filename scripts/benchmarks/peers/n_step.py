"""n-step TD and n-step Sarsa (Sutton and Barto, 7.1 and 7.2)."""

import numpy as np

from benchmarks.peers.acting import epsilon_greedy, follow, reset, step
from benchmarks.peers.compiling import inlined, loop
from benchmarks.plain_numba import END


@inlined
def back_up(values, places, rewards, first, last, gamma, alpha):
    """Move the value at time `first` towards the rewards since, plus the value at time `last`."""
    g = 0.0 if places[last] == END else values[places[last]]
    for k in range(last - 1, first - 1, -1):
        g = rewards[k] + gamma * g
    values[places[first]] += alpha * (g - values[places[first]])


@loop
def n_step_td(rng, task, episodes, v, choices, alpha, n):
    states, rewards, steps = np.empty(task.cap + 1, np.int64), np.empty(task.cap), 0
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        states[0] = s
        while s != END and t < task.cap:
            s, rewards[t] = step(rng, task, s, follow(rng, choices, s))
            t += 1
            states[t] = s
            if t >= n:
                back_up(v, states, rewards, t - n, t, task.gamma, alpha)
        for first in range(max(t - n + 1, 0), t):
            back_up(v, states, rewards, first, t, task.gamma, alpha)
        steps += t
    return steps


@loop
def n_step_sarsa(rng, task, episodes, q, alpha, epsilon, n):
    pairs, rewards, steps = np.empty(task.cap + 1, np.int64), np.empty(task.cap), 0
    values, n_actions = q.reshape(-1), q.shape[1]
    for _ in range(episodes):
        s, t = reset(rng, task), 0
        a = epsilon_greedy(rng, q, s, epsilon)
        pairs[0] = s * n_actions + a
        while s != END and t < task.cap:
            s, rewards[t] = step(rng, task, s, a)
            t += 1
            if s == END:
                pairs[t] = END
            else:
                a = epsilon_greedy(rng, q, s, epsilon)
                pairs[t] = s * n_actions + a
            if t >= n:
                back_up(values, pairs, rewards, t - n, t, task.gamma, alpha)
        for first in range(max(t - n + 1, 0), t):
            back_up(values, pairs, rewards, first, t, task.gamma, alpha)
        steps += t
    return steps
