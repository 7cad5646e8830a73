"""Random small tasks, and their answers by brute force on dense arrays."""

from itertools import product

import numpy as np

from mcexp.mdp.builder import build_model
from mcexp.mdp.task import Task


def random_task(seed, rewards, gamma=1.0, max_steps=50, most_states=5):
    """Sparse enough to have loops, dead ends, illegal actions and exact ties. Any state can be the start."""
    rng = np.random.default_rng(seed)
    n_states, n_actions = int(rng.integers(1, most_states + 1)), int(rng.integers(1, 4))
    rows = []
    for state, action in product(range(n_states), range(n_actions)):
        if action == 0 or rng.random() < 0.8:
            reward, chances = rng.choice(rewards), [[1.0], [1.0], [0.5, 0.5], [0.25, 0.75]][rng.integers(4)]
            rows += [(state, action, chance, rng.integers(n_states + 1), reward) for chance in chances]
    columns = dict(zip(("state", "action", "probability", "successor", "reward"), np.array(rows).T, strict=True))
    states, actions = list(range(n_states)), list(range(n_actions))
    return Task(build_model(states, actions, **columns), states, actions, gamma, max_steps)


def dense(model):
    """P[state, action, next state], without the end, and r[state, action]."""
    p, r = np.zeros((model.n_states, model.n_actions, model.n_states + 1)), np.zeros(model.legal.shape)
    for pair, (state, action) in enumerate(np.ndindex(model.legal.shape)):
        for outcome in range(model.offsets[pair], model.offsets[pair + 1]):
            p[state, action, model.successor[outcome]] += model.probability[outcome]
            r[state, action] += model.probability[outcome] * model.reward[outcome]
    return p[:, :, :-1], r


def chain(model, policy):
    p, r = dense(model)
    return np.einsum("sa,sat->st", policy, p), (policy * r).sum(axis=1)


def deterministic_policies(model):
    for choice in product(*map(np.flatnonzero, model.legal)):
        yield np.eye(model.n_actions)[list(choice)]


def long_sum(p, r, doublings=20):
    """The sum of P^t r over 2^doublings steps."""
    for _ in range(doublings):
        r, p = r + p @ r, p @ p
    return r


def brute_values(model, policy, gamma):
    """v, with NaN where rewards never stop coming; the expected steps; and the long-run reward rate."""
    p, r = chain(model, policy)
    sizes = (policy * abs(dense(model)[1])).sum(axis=1)
    v = np.where(long_sum(gamma * p, sizes) > 2e3, np.nan, long_sum(gamma * p, r))
    steps = long_sum(p, np.ones(len(r)))
    return v, np.where(steps > 2e3, np.inf, steps), long_sum(gamma * p, r) / 2**20


def brute_capped(model, policy, gamma, max_steps):
    p, r = chain(model, policy)
    v = np.zeros(len(r))
    for _ in range(max_steps):
        v = r + gamma * p @ v
    return model.start @ v
