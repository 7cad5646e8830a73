"""A task that keeps the episodes played on it, so that a test can learn from them again."""

import numpy as np

from mcexp.mdp.task import Live, Task
from tests.support import train

STATES, ACTIONS, GAMMA, CAP, EPSILON, ALPHA = 5, 3, 0.9, 12, 0.3, 0.1
TARGET = np.random.default_rng(1).dirichlet(np.ones(ACTIONS), STATES)
FEATURES = np.random.default_rng(2).normal(0, 0.5, (STATES, 4)).round(1)


class Recorded:
    """A random task with loops, which keeps its episodes as (state, action, reward, next state or None)."""

    def __init__(self):
        self.random, self.episodes = np.random.default_rng(0), []
        self.moves = self.random.dirichlet(np.ones(STATES + 1), (STATES, ACTIONS))
        self.rewards = self.random.normal(size=(STATES, ACTIONS))

    def reset(self, seed):
        self.state = int(self.random.integers(STATES))
        self.episodes.append([])
        return self.state

    def step(self, action):
        state, self.state = self.state, int(self.random.choice(STATES + 1, p=self.moves[self.state, action]))
        reward, over = self.rewards[state, action] + self.random.normal(), self.state == STATES
        self.episodes[-1].append((state, action, reward, None if over else self.state))
        return self.state, reward, over, False


def trained(line, episodes, **changes):
    """The learner's tables, and the episodes that it played."""
    world = Recorded()
    task = Task(Live(lambda: world), range(STATES), range(ACTIONS), GAMMA, CAP, features=FEATURES)
    tables = train(task, line, episodes, **changes)
    assert any(episode[-1][3] is not None for episode in world.episodes), "some episodes should be capped"
    return tables, world.episodes


def played(line, **changes):
    tables, episodes = trained(line, 600, **changes)
    return tables.q, episodes


def greedy(row):
    return (row == row.max()) / (row == row.max()).sum()


def epsilon_greedy(row, epsilon):
    return epsilon / ACTIONS + (1 - epsilon) * greedy(row)


def replayable(line, episodes=60, **changes):
    """A short run in plain Python, at the step size ALPHA where the method has one."""
    has_step_size = "psrl" not in line and "ucbvi" not in line
    return trained(line + " step_size=constant" * has_step_size, episodes, debug=True, **changes)


def spy(monkeypatch, module, name):
    """A list that gains (arguments, result) at each call. Arrays are copied as the call leaves them."""
    function, calls = getattr(module, name), []

    def recording(*arguments):
        result = function(*arguments)
        calls.append(([a.copy() if isinstance(a, np.ndarray) else a for a in arguments], result))
        return result

    monkeypatch.setattr(module, name, recording)
    return calls


def assert_same(learned, expected):
    np.testing.assert_allclose(learned, expected, rtol=1e-12, atol=1e-12)
