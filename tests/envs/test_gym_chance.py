"""A stepped environment repeats itself, and each trial is scored on its own."""

# ruff: noqa: NPY002

import random
import threading
import time
from itertools import count

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils import EzPickle, seeding

from mcexp import McexpError
from mcexp.engine.live import first_seed
from mcexp.engine.rng import streams
from mcexp.envs.gym import gymnasium
from tests.support import final, run


class Arm(gym.Env):
    """One arm, which pays `pay(self)`."""

    def __init__(self, pay=lambda env: env.mean, made=None, seeded=None):
        self.observation_space, self.action_space = spaces.Discrete(1000), spaces.Discrete(1)
        self.pay, self.seeded, self.pulls = pay, seeded, 0
        self.mean = made and made(self)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.seeded and seed is not None:
            self.mean = self.seeded(self, seed)
        return 0, {}

    def step(self, action):
        self.pulls += 1
        return 0, float(self.pay(self)), True, False, {}


class SpaceOnTheClass(Arm):
    action_space, observation_space = spaces.Discrete(1), spaces.Discrete(1000)

    def __init__(self):
        self.pay, self.seeded, self.pulls = SOURCES["a space"], None, 0


class Rebuilt(Arm, EzPickle):
    def __init__(self, **settings):
        Arm.__init__(self, **settings)
        EzPickle.__init__(self, **settings)


class Locked(Arm):
    def __init__(self, **settings):
        super().__init__(**settings)
        self.lock, self.pay = threading.Lock(), lambda _, pay=self.pay: pay(self)


SOURCES = {
    "np.random": lambda env: np.random.normal(),
    "random": lambda env: random.gauss(),
    "a space": lambda env: env.observation_space.sample(),
    "np_random": lambda env: env.np_random.normal(),
}


def trained(name, more=""):
    return run(f"env=gymnasium env.id={name} env.rollouts=4 episodes=60 trials=3 checkpoints=3 {more}")


@pytest.mark.parametrize("source", [*SOURCES, "a space on the class"])
def test_the_same_seed_gives_the_same_bits(source, registered):
    draw = SOURCES.get(source)
    name = registered((lambda: Arm(lambda env: env.mean + draw(env), made=draw)) if draw else SpaceOnTheClass)
    one, other = trained(name), trained(name, "trials=2 checkpoints=1 workers=2")
    assert one.q[:2].tolist() == other.q.tolist()
    assert final(one, "rollout_return")[:2].tolist() == final(other, "rollout_return").tolist()
    assert len({*one.q[:, 0, 0], *trained(name, "seed=1").q[:, 0, 0]}) == 6


def test_the_callers_generators_are_left_as_they_were(registered):
    name = registered(lambda: Arm(lambda env: np.random.normal() + random.random()))
    np.random.seed(5)
    random.seed(5)
    np_random = seeding.np_random
    trained(name)
    assert (np.random.random(), random.random()) == (np.random.RandomState(5).random(), random.Random(5).random())
    assert seeding.np_random is np_random


def unrepeatable():
    instances, shared = count(), {}
    return {
        "an unseeded generator": lambda: Arm(lambda env: np.random.default_rng().random()),
        "one that rarely matters": lambda: Arm(lambda env: env.mean.random() < 1e-3, lambda _: np.random.default_rng()),
        "the clock": lambda: Arm(lambda env: time.perf_counter_ns()),
        "a count of instances": lambda: Arm(made=lambda env: next(instances)),
        "a shared generator": lambda: Arm(
            lambda env: shared["rng"].random(), seeded=lambda env, seed: shared.update(rng=random.Random(seed))
        ),
    }


@pytest.mark.parametrize("fault", unrepeatable())
def test_what_cannot_be_repeated_is_refused(fault, registered):
    with pytest.raises(McexpError, match="instances"):
        gymnasium(registered(unrepeatable()[fault]))


def test_an_unseeded_generator_that_decides_nothing_is_let_be(registered):
    assert gymnasium(registered(lambda: Arm(lambda env: env.mean.random() < 2, lambda _: np.random.default_rng())))


@pytest.mark.parametrize("kind", [Arm, Rebuilt, Locked])
@pytest.mark.parametrize(
    "drawn",
    [
        {"made": SOURCES["np.random"]},
        {"made": SOURCES["np_random"]},
        {"seeded": lambda env, seed: env.mean or env.np_random.normal()},
        {"seeded": lambda env, seed: env.np_random.normal()},
        {"seeded": lambda env, seed: np.random.default_rng(seed).normal()},
    ],
)
def test_a_trial_is_scored_on_its_own_bandit(kind, drawn, registered):
    result = trained(registered(lambda: kind(**drawn)))
    assert result.by_trial("rollout_return") == pytest.approx(result.by_trial("train_return"))
    assert len(set(final(result, "rollout_return"))) == 3


@pytest.mark.parametrize("kind", [Arm, Rebuilt, Locked])
def test_a_trial_is_scored_as_far_as_it_has_drifted(kind, registered):
    gradual = trained(registered(lambda: kind(pay=lambda env: env.pulls)))
    assert gradual.by_trial("train_return")[0].tolist() == [10.5, 30.5, 50.5]
    assert gradual.by_trial("rollout_return")[0].tolist() == [22.5, 42.5, 62.5]
    sudden = trained(registered(lambda: kind(pay=lambda env: env.pulls > 3000)), "episodes=6000 trials=1")
    assert sudden.by_trial("rollout_return").tolist() == [[0, 1, 1]]


def test_a_large_table_that_drifts_is_copied_too(registered):
    def pay(env):
        env.mean[0][0] += 1
        return env.mean[0][0]

    result = trained(registered(lambda: Arm(pay, made=lambda env: [[0] for _ in range(500)])))
    assert result.by_trial("rollout_return")[0].tolist() == [22.5, 42.5, 62.5]


def test_drift_that_cannot_be_copied_is_refused(registered):
    with pytest.raises(McexpError, match="cannot be copied"):
        gymnasium(registered(lambda: Arm(lambda env: next(env.mean), made=lambda env: (n for n in count()))))


class ShiftedSeed(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed and seed + 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Arm(SOURCES["np_random"]),
        lambda: Locked(pay=SOURCES["np_random"]),
        lambda: ShiftedSeed(Arm(SOURCES["np_random"])),
        lambda: Arm(lambda env: env.mean.random(), seeded=lambda env, seed: env.np_random),
        lambda: Arm(lambda env: env.mean.random(), seeded=lambda env, seed: np.random.default_rng(seed + 7)),
        lambda: Arm(lambda env: env.mean.random(), seeded=lambda env, seed: random.Random(seed)),
        lambda: Arm(lambda env: env.mean(), seeded=lambda env, seed: np.random.RandomState(seed).rand),
    ],
)
def test_an_ordinary_environment_is_scored_as_after_a_seeded_reset(make, registered):
    env = make()
    env.reset(seed=first_seed(streams(0, range(1), 60)))
    expected = sum(env.step(0)[1] for _ in range(4)) / 4
    assert final(trained(registered(make)), "rollout_return")[0] == expected


def test_a_stepped_environment_says_what_it_did_and_what_it_is_made_of(registered):
    def wrapped(prize):
        return gym.wrappers.ClipReward(Arm(lambda env: prize * np.random.random()), 0, 9)

    one, same, other = (gymnasium(registered(wrapped, kwargs={"prize": prize})).dynamics for prize in (1, 1, 7))
    assert one.replay == same.replay != other.replay
    assert one.code == (gym.wrappers.ClipReward, Arm, wrapped, {"prize": 1})
