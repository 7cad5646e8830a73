"""The estimators that look at a whole log, read plainly from their papers, and small random tasks to try them on."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd


class World(NamedTuple):
    moves: np.ndarray  # [state, action, next state or the end]
    pay: np.ndarray
    start: np.ndarray
    target: np.ndarray
    behaviour: np.ndarray

    def q(self, gamma):
        going_on = gamma * self.moves[:, :, :-1]
        chain = np.einsum("sa,san->sn", self.target, going_on)
        return self.pay + going_on @ np.linalg.solve(np.eye(len(chain)) - chain, (self.target * self.pay).sum(axis=1))

    def v(self, gamma):
        return (self.target * self.q(gamma)).sum(axis=1)


def random_world(seed, n=3):
    rng = np.random.default_rng(seed)
    moves = np.concatenate([0.6 * rng.dirichlet(np.ones(n), (n, 2)), np.full((n, 2, 1), 0.4)], axis=2)
    target, behaviour = (0.5 + spread * rng.uniform(-1, 1, (n, 1)) * [1, -1] for spread in (0.3, 0.1))
    return World(moves, rng.normal(1, size=(n, 2)), rng.dirichlet(np.ones(n)), target, behaviour)


def logged(world, episodes, seed, cap=1000):
    rng, n, frames = np.random.default_rng(seed), len(world.start), []
    episode, state = np.arange(episodes), rng.choice(n, episodes, p=world.start)
    for t in range(cap):
        action = 1 * (rng.random(len(state)) > world.behaviour[state, 0])
        following = (rng.random((len(state), 1)) > world.moves[state, action].cumsum(axis=1)[:, :-1]).sum(axis=1)
        columns = {"episode": episode, "step": t, "state": state, "action": action, "next_state": following}
        columns |= {"reward": rng.normal(world.pay[state, action], 0.5), "terminated": following == n}
        columns |= {"behaviour_prob": world.behaviour[state, action], "target_prob": world.target[state, action]}
        frames.append(pd.DataFrame(columns))
        episode, state = episode[following < n], following[following < n]
        if not len(state):
            break
    return pd.concat(frames).sort_values(["episode", "step"], ignore_index=True)


def as_table(q):
    return pd.DataFrame([(*pair, q[pair]) for pair in np.ndindex(q.shape)], columns=["state", "action", "value"])


def episodes_of(log):
    rows = log.assign(ratio=log.target_prob / log.behaviour_prob)
    return [list(steps.itertuples()) for _, steps in rows.groupby("episode")]


def robust(tails, gamma, weighted, given_action=False):
    """`tails` are lists of steps, each list with its Q^ and V^. An ended one keeps its weight."""
    n, value = len(tails), 0.0
    rho, before = np.ones(n), np.full(n, 1 / n)
    for k in range(max(len(steps) for steps, _, _ in tails)):
        first = given_action and k == 0
        rho = rho * [steps[k].ratio if k < len(steps) and not first else 1 for steps, _, _ in tails]
        now = rho / (rho.sum() if weighted else n)
        for (steps, q, v), w, earlier in zip(tails, now, before, strict=True):
            if k < len(steps):
                guess = q[steps[k].state, steps[k].action]
                value += gamma**k * (w * (steps[k].reward - guess) + earlier * (guess if first else v[steps[k].state]))
        before = now
    return value


def fitted(episodes, target, gamma):
    outcomes, q = defaultdict(list), np.zeros(target.shape)
    for step in (step for steps in episodes for step in steps):
        outcomes[step.state, step.action].append((step.reward, step.next_state))
    for _ in range(300):
        v = np.append((target * q).sum(axis=1), 0)
        for pair, seen in outcomes.items():
            q[pair] = sum(reward + gamma * v[following] for reward, following in seen) / len(seen)
    return q


def marginal(episodes, gamma):
    """Forwards, as the paper has it."""
    value, mass = 0.0, defaultdict(float)
    for steps in episodes:
        mass[steps[0].state] += 1 / len(episodes)
    for t in range(max(map(len, episodes))):
        now, pushed = [steps[t] for steps in episodes if t < len(steps)], defaultdict(float)
        for step in now:
            weight = mass[step.state] * step.ratio / sum(other.state == step.state for other in now)
            value += gamma**t * weight * step.reward
            pushed[step.next_state] += weight
        mass = pushed
    return value
