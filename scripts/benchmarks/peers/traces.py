"""TD(λ), Sarsa(λ) and Retrace(λ), with the textbook's sweep of the whole trace vector at every step."""

import numpy as np

from benchmarks.peers.acting import epsilon_greedy, follow, highest, reset, step
from benchmarks.peers.compiling import inlined, loop
from benchmarks.plain_numba import END

ACCUMULATING, REPLACING, DUTCH = range(3)
TRACES = {"accumulating": ACCUMULATING, "replacing": REPLACING, "dutch": DUTCH}


@inlined
def sweep(values, z, place, target, old, decay, alpha, trace):
    """Decay the traces, raise the one at `place`, and move every value along them.

    Dutch traces make the true online update, for which `old` is the value at `place` before the last sweep.
    """
    now = values[place]
    before = old if trace == DUTCH else now
    change, kept = alpha * (target - before), decay * z[place]
    gain = 1.0 if trace == ACCUMULATING else 1 - kept if trace == REPLACING else 1 - alpha * kept
    for k in range(len(z)):
        decayed = decay * z[k]
        z[k] = decayed
        values[k] += change * decayed
    z[place] = kept + gain
    values[place] = now + change * (kept + gain) - alpha * (now - before)


@loop
def td_lambda(rng, task, episodes, v, choices, alpha, lam, trace):
    z, steps = np.empty(len(v)), 0
    for _ in range(episodes):
        z[:] = 0
        s, t, old = reset(rng, task), 0, 0.0
        while s != END and t < task.cap:
            following, r = step(rng, task, s, follow(rng, choices, s))
            ahead = 0.0 if following == END else v[following]
            sweep(v, z, s, r + task.gamma * ahead, old, task.gamma * lam, alpha, trace)
            s, t, old = following, t + 1, ahead
        steps += t
    return steps


@loop
def sarsa_lambda(rng, task, episodes, q, alpha, epsilon, lam, trace):
    values, z, steps = q.reshape(-1), np.empty(q.size), 0
    for _ in range(episodes):
        z[:] = 0
        s, t, old = reset(rng, task), 0, 0.0
        a = epsilon_greedy(rng, q, s, epsilon)
        while s != END and t < task.cap:
            pair, ahead = s * q.shape[1] + a, 0.0
            s, r = step(rng, task, s, a)
            if s != END:
                a = epsilon_greedy(rng, q, s, epsilon)
                ahead = q[s, a]
            sweep(values, z, pair, r + task.gamma * ahead, old, task.gamma * lam, alpha, trace)
            t, old = t + 1, ahead
        steps += t
    return steps


@loop
def retrace(rng, task, episodes, q, alpha, epsilon, lam):
    """With a greedy target and ε-greedy behaviour, min(1, π/b) is 1 for a greedy action and 0 for any other."""
    values, z, steps = q.reshape(-1), np.empty(q.size), 0
    for _ in range(episodes):
        z[:] = 0
        s, t = reset(rng, task), 0
        while s != END and t < task.cap:
            a = epsilon_greedy(rng, q, s, epsilon)
            decay = task.gamma * lam * (q[s, a] == highest(q, s))
            following, r = step(rng, task, s, a)
            ahead = 0.0 if following == END else highest(q, following)
            sweep(values, z, s * q.shape[1] + a, r + task.gamma * ahead, 0.0, decay, alpha, ACCUMULATING)
            s, t = following, t + 1
        steps += t
    return steps
