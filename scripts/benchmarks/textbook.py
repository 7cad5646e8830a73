"""The peer that people copy today: first-visit Monte Carlo control in Python, over Gymnasium."""

import random
from collections import defaultdict

import numpy as np


def train(env, episodes, gamma, epsilon=0.1, seed=0):
    """Returns the steps taken."""
    rng, n_actions, steps = random.Random(seed), int(env.action_space.n), 0
    q, n = defaultdict(lambda: np.zeros(n_actions)), defaultdict(int)
    env.reset(seed=seed)
    for _ in range(episodes):
        (state, _), episode, over = env.reset(), [], False
        while not over:
            if rng.random() < epsilon:
                action = rng.randrange(n_actions)
            else:
                action = int(rng.choice(np.flatnonzero(q[state] == q[state].max())))
            next_state, reward, terminated, truncated, _ = env.step(action)
            episode.append((state, action, reward))
            state, over = next_state, terminated or truncated
        g, returns = 0.0, {}
        for state, action, reward in reversed(episode):
            returns[state, action] = g = reward + gamma * g
        for (state, action), g in returns.items():
            n[state, action] += 1
            q[state][action] += (g - q[state][action]) / n[state, action]
        steps += len(episode)
    return steps
