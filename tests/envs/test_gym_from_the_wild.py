import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import mcexp
from tests.support import run


class Coin(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def __init__(self, objectives=1):
        self.objectives = objectives

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 1, np.full(self.objectives, 1.0 * action).squeeze()[()], True, False, {}


class Tabled(gym.Wrapper):
    def __init__(self):
        super().__init__(Coin())
        self.P = {0: {action: [(1.0, 1, 1.0 * action, True)] for action in (0, 1)}}
        self.initial_state_distrib = np.array([1.0, 0.0])


@pytest.fixture(autouse=True)
def _registered():
    gym.register("Coin-v0", Coin)
    gym.register("Tabled-v0", lambda: Tabled())
    yield
    del gym.registry["Coin-v0"], gym.registry["Tabled-v0"]


def test_a_table_on_a_wrapper():
    assert mcexp.solve("env=gymnasium", "env.id=Tabled-v0", "env.table=trust").optimal_return == 1


def test_a_reward_that_is_a_vector_is_named_as_the_cause():
    with pytest.raises(mcexp.McexpError, match="not one number"):
        run("env=gymnasium env.id=Coin-v0 +env.kwargs.objectives=2 episodes=5 trials=1")


def test_an_id_is_stored_with_its_version():
    assert run("env=gymnasium env.id=FrozenLake episodes=5 trials=1").config["env"]["id"] == "FrozenLake-v1"


def test_the_version_of_a_package_that_the_config_names_is_recorded():
    mcexp.run("env=gymnasium", "env.id=filelock:FrozenLake-v1", episodes=5, trials=1)
    (versions,) = Path().rglob("versions.json")
    assert "filelock" in json.loads(versions.read_text())["packages"]
