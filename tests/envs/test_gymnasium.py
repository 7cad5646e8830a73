import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv

from mcexp import McexpError
from mcexp.envs.gym import gymnasium
from mcexp.envs.taxi import taxi
from mcexp.mdp.solution import solve
from mcexp.policies.fixed import stick_20


class Showing(gym.Env):
    """Shows one observation, and pays its action."""

    def __init__(self, space, observation, first_action=0):
        self.observation_space, self.observation = space, observation
        self.action_space = spaces.Discrete(3, start=first_action)

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        return self.observation, action, False, False, {}


class Bonus(FrozenLakeEnv):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward + 1, *rest


class Counting(FrozenLakeEnv):
    def step(self, action):
        self.steps = getattr(self, "steps", 0) + 1
        return super().step(action)


class Anywhere(FrozenLakeEnv):
    def reset(self, **options):
        super().reset(**options)
        self.s = 14
        return 14, {}


class Narrow(FrozenLakeEnv):
    def __init__(self):
        super().__init__(desc=["SFG"], is_slippery=False)


def test_a_whole_table_is_used():
    task = gymnasium("Taxi-v4")
    assert (task.max_steps, task.states) == (200, taxi().states)
    assert solve(task).start_value == pytest.approx(6.3274643)
    assert solve(gymnasium("Taxi-v4", {"is_rainy": True})).v == pytest.approx(solve(taxi(rainy=True)).v)
    assert gymnasium("CliffWalking-v1").max_steps == 10_000
    assert gymnasium("FrozenLake-v1", max_steps=7).max_steps == 7


def test_a_subclass_that_changes_only_the_table_keeps_it(registered):
    assert solve(gymnasium(registered(Narrow), gamma=0.5)).v.tolist() == [0.5, 1, 0]


def test_whatever_acts_outside_the_table_makes_it_live(registered):
    doubled = registered(lambda: gym.wrappers.TransformReward(FrozenLakeEnv(), lambda reward: 2 * reward))
    timed = registered(lambda: gym.make("FrozenLake-v1"))
    for name in (doubled, timed, registered(Bonus), registered(Anywhere)):
        assert gymnasium(name).model is None
    assert gymnasium("Taxi-v4", {"fickle_passenger": True}).model is None
    assert gymnasium("Taxi-v4", table="ignore").model is None


def test_a_table_can_be_vouched_for_unless_play_contradicts_it(registered):
    assert solve(gymnasium(registered(Counting), table="trust")).start_value == pytest.approx(0.5420259)
    with pytest.raises(McexpError, match="its table does not list"):
        gymnasium(registered(Bonus), table="trust")


@pytest.mark.parametrize(
    ("name", "arguments"), [("Blackjack-v1", {}), ("Taxi-v4", {"fickle_passenger": True, "is_rainy": True})]
)
def test_live_steps_are_gymnasiums_own(name, arguments):
    task, env = gymnasium(name, arguments), gym.make(name, max_episode_steps=-1, **arguments)
    live = task.dynamics.make()

    def index(observation):
        return task.states.index(observation) if isinstance(observation, tuple) else observation

    assert live.reset(3) == index(env.reset(seed=3)[0])
    for action in np.random.default_rng(0).integers(task.n_actions, size=500).tolist():
        observation, *expected, _ = env.step(action)
        state, *rest = live.step(action)
        assert rest == expected
        if expected[1]:
            state, observation = live.reset(None), env.reset()[0]
        assert state == index(observation)


def test_gymnasiums_blackjack_takes_stick_20():
    task = gymnasium("Blackjack-v1")
    assert [stick_20(task)[task.states.index((total, 5, False)), 0] for total in (19, 20)] == [0, 1]


@pytest.mark.parametrize(
    ("space", "observation", "settings", "size", "label"),
    [
        (spaces.Discrete(5, start=-2), np.int64(-1), {}, 5, -1),
        (spaces.Discrete(5), np.array(3), {}, 5, 3),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3, start=1)]), [1, 2], {}, 6, (1, 2)),
        (spaces.MultiDiscrete([2, 3], start=[5, -1]), np.array([6, 0]), {}, 6, (6, 0)),
        (spaces.MultiBinary(3), np.array([1, 0, 1]), {}, 8, (1, 0, 1)),
        (spaces.Dict(a=spaces.Box(0, 4, (2,), int), b=spaces.Discrete(2)), {"b": 1, "a": [4, 2]}, {}, 50, (4, 2, 1)),
        (spaces.Box(0, 1, (2,)), np.array([0.3, 1.0]), {"bins": [2, 4]}, 8, (0.25, 0.875)),
        (spaces.Box(-np.inf, np.inf, (1,)), np.array([-9.0]), {"bins": 2, "low": [0], "high": [4]}, 2, (1,)),
        (spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, ())]), (1, 0.6), {"bins": 2}, 4, (1, 0.75)),
    ],
)
def test_observations_are_numbered(space, observation, settings, size, label, registered):
    task = gymnasium(registered(lambda: Showing(space, observation, first_action=-1)), **settings)
    live = task.dynamics.make()
    assert (len(task.states), task.actions) == (size, [-1, 0, 1])
    assert task.states[live.reset(0)] == label
    assert live.step(0) == (task.states.index(label), -1, False, False)


def test_unbounded_numbers_get_the_same_useful_range_every_time():
    task = gymnasium("CartPole-v1", bins=[1, 6, 1, 1])
    assert task.max_steps == 500
    assert task.states == gymnasium("CartPole-v1", bins=[1, 6, 1, 1]).states
    live = task.dynamics.make()
    assert live.reset(0) in (2, 3)
    assert [live.step(1)[0] for _ in range(7)][-1] >= 4


@pytest.mark.parametrize("observation", [5, -1, 0.5, None])
def test_an_observation_outside_the_space_is_refused(observation, registered):
    live = gymnasium(registered(lambda: Showing(spaces.Discrete(5), observation))).dynamics.make()
    with pytest.raises(McexpError, match="outside its space"):
        live.step(0)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Taxxi-v4", {}, "Did you mean"),
        ("no_such_module:Env-v0", {}, "no_such_module"),
        ("Taxi-v4", {"kwargs": {"rain": True}}, "unexpected keyword argument 'rain'"),
        ("Taxi-v4", {"kwargs": {"max_episode_steps": 5}}, "set env.max_steps"),
        ("Taxi-v4", {"bins": 3}, "is for Box observations"),
        ("FrozenLake-v1", {"kwargs": {"map_name": None}}, "draws its own table"),
        ("Pendulum-v1", {}, "needs Discrete"),
        ("CartPole-v1", {}, "env.bins=6"),
        ("CartPole-v1", {"bins": [2, 2]}, "each of 4"),
        ("CartPole-v1", {"bins": 1000}, "fewer env.bins"),
        ("CartPole-v1", {"bins": 2, "low": [9, None, None, None]}, "env.low below env.high"),
        ("Blackjack-v1", {"table": "trust"}, "a table needs"),
    ],
)
def test_what_cannot_run_is_refused(name, settings, message):
    with pytest.raises(McexpError, match=message):
        gymnasium(name, **settings)


class Line(gym.Env):
    """Three cells. It has a table as people write them: no rows for the goal, and no start distribution."""

    def __init__(self, starts=(0,)):
        self.observation_space, self.action_space = spaces.Discrete(3), spaces.Discrete(1)
        self.P, self.starts = {0: {0: [(1.0, 1, 0.0, False)]}, 1: {0: [(1.0, 2, 1.0, True)]}}, starts

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = int(self.np_random.choice(self.starts))
        return self.s, {}

    def step(self, action):
        self.s += 1
        return self.s, float(self.s == 2), self.s == 2, False, {}


class Outdated(Line):
    def step(self, action):
        return 1, 0.0, False, {}


class Broken(Line):
    def step(self, action):
        return {}["missing"]


def test_a_table_of_ones_own_is_offered_and_needs_no_start_distribution(registered):
    name = registered(Line)
    with pytest.raises(McexpError, match=r"add env\.table=trust"):
        solve(gymnasium(name))
    solution = solve(gymnasium(name, table="trust", gamma=0.5))
    assert (solution.v.tolist(), solution.start_value) == ([0.5, 1, 0], 0.5)
    with pytest.raises(McexpError, match="starts in several states"):
        gymnasium(name, {"starts": (0, 1)}, table="trust")


@pytest.mark.parametrize(
    ("kind", "message"), [(Outdated, "Gymnasium's interface"), (Broken, r"test_gymnasium\.py, line \d+: .*KeyError")]
)
def test_a_failing_environment_is_told_in_a_line(kind, message, registered):
    name = registered(kind)
    with pytest.raises(McexpError, match=message):
        gymnasium(name).dynamics.make().step(0)
    with pytest.raises(McexpError, match=message):
        gymnasium(name, table="trust")


def test_gymnasiums_warnings_do_not_recur_for_every_trial(recwarn):
    gymnasium("Blackjack").dynamics.make()
    assert not recwarn.list
