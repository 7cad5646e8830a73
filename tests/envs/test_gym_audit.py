"""env.table=trust, against tables that are not the whole truth."""

import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv, TaxiEnv

from mcexp import McexpError
from mcexp.envs.gym import gymnasium
from mcexp.mdp.solution import solve


class Bonus(gym.Wrapper):
    def __init__(self, env, when):
        super().__init__(env)
        self.when = when

    def step(self, action):
        state, reward, *rest = self.env.step(action)
        return state, reward + self.when(self, state), *rest


class Claiming(gym.Env):
    """Plays as `real` does, and shows the table of `claimed`."""

    def __init__(self, real, claimed):
        self.observation_space, self.action_space = real.observation_space, real.action_space
        self.reset, self.step = real.reset, real.step
        self.P, self.initial_state_distrib = claimed.P, claimed.initial_state_distrib


class Lock(gym.Env):
    """Any wrong digit sends you back to the start. The table forgets the prize."""

    def __init__(self, digits):
        self.observation_space, self.action_space = spaces.Discrete(digits), spaces.Discrete(2)
        self.P = {
            s: {s % 2: [(1.0, s + 1, 0, s + 1 == digits)], 1 - s % 2: [(1.0, 0, 0, False)]} for s in range(digits)
        }

    def reset(self, *, seed=None, options=None):
        self.s = 0
        return 0, {}

    def step(self, action):
        _, self.s, _, opened = self.P[self.s][action][0]
        return self.s, float(opened), opened, False, {}


def starting(weights):
    env = FrozenLakeEnv()
    env.initial_state_distrib = np.pad(weights, (0, 16 - len(weights)))
    return env


@pytest.mark.parametrize("probability", [0.3, 0.05, 1e-12])
def test_a_fickle_passenger_is_never_trusted(probability):
    with pytest.raises(McexpError, match="fickle passenger"):
        gymnasium("Taxi-v4", {"fickle_passenger": True, "fickle_probability": probability}, table="trust")


LIES = {
    "rarely, by np_random": (lambda: Bonus(FrozenLakeEnv(), lambda env, _: env.np_random.random() < 1e-6), "not list"),
    "rarely, by np.random": (lambda: Bonus(FrozenLakeEnv(), lambda *_: np.random.rand() > 0.99999), "not list"),  # noqa: NPY002
    "rarely, by random": (lambda: Bonus(FrozenLakeEnv(), lambda *_: random.randrange(10**5) == 0), "not list"),
    "in one state of Taxi's": (lambda: Bonus(TaxiEnv(), lambda _, state: state == 499), "not list"),
    "behind 30 digits": (lambda: Lock(30), "not list"),
    "probabilities": (lambda: Claiming(FrozenLakeEnv(success_rate=0.4), FrozenLakeEnv()), "listed probabilities"),
    "chances of starts": (lambda: Claiming(starting([0.6, 0.4]), starting([0.5, 0.5])), "its starts do not"),
    "a rare start": (lambda: Claiming(starting([0.998, 0.002]), starting([1.0])), "started in state 1"),
    "a cap of its own": (lambda: gym.wrappers.TimeLimit(FrozenLakeEnv(), 5), "env.max_steps=5"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_table_that_is_not_the_whole_truth_is_refused(lie, registered):
    make, message = LIES[lie]
    with pytest.raises(McexpError, match=message):
        gymnasium(registered(make), table="trust")


@pytest.mark.parametrize(
    "make",
    [
        lambda: FrozenLakeEnv(map_name="8x8", success_rate=0.999),
        lambda: TaxiEnv(is_rainy=True),
        lambda: starting([0.0, 0.7, 0.299, 0.001]),
    ],
)
def test_a_true_table_passes(make, registered):
    audited = gymnasium(registered(lambda: Bonus(make(), lambda *_: 0)), table="trust")
    assert solve(audited).start_value == solve(gymnasium(registered(make))).start_value
