from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv, TaxiEnv

from mcexp import McexpError
from mcexp.config.jobs import settings_from
from mcexp.config.making import build_method
from mcexp.engine.playing import sample
from mcexp.envs.gym import gymnasium
from mcexp.mdp.solution import solve
from tests.support import final, run

PAY, MASK = (100.0, -1.0, 1.0), (0, 1, 1)


class Doors(gym.Env):
    """Two rooms in a row. In the second the best door is forbidden, and the best legal one pays 1."""

    def __init__(self, rooms=(1,), mask=lambda env: MASK):
        self.observation_space, self.action_space = spaces.Discrete(max(rooms) + 1), spaces.Discrete(3)
        self.P = {0: {a: [(1.0, 1, 0.0, False)] for a in range(3)}, 1: {a: [(1.0, 0, PAY[a], True)] for a in range(3)}}
        self.rooms, self.mask = rooms, mask

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.s = 0
        return self.shown(0)

    def step(self, action):
        assert not self.s or self.mask(self)[action], "a forbidden action was taken"
        reward, self.s = (PAY[action], 0) if self.s else (0.0, self.rooms[self.np_random.integers(len(self.rooms))])
        observation, info = self.shown(self.s)
        return observation, reward, self.s == 0, False, info

    def shown(self, state):
        return state, {"action_mask": np.array(self.mask(self), np.int8)} if state else {}


class ByMethod(Doors):
    def shown(self, state):
        return state, {}

    def action_masks(self):
        return [bool(flag or not self.s) for flag in MASK]


class InObservation(Doors):
    def __init__(self):
        super().__init__()
        self.observation_space = spaces.Dict(action_mask=spaces.MultiBinary(3), room=spaces.Discrete(2))

    def shown(self, state):
        return {"room": state, "action_mask": np.array(MASK if state else (1, 1, 1))}, {}


def many_rooms():
    """Too many for the rehearsal to meet them all, so that most masks come to light in training."""
    return Doors(rooms=range(1, 30_000))


def trained(name, more=""):
    return run(f"env=gymnasium env.id={name} env.gamma=1 episodes=300 trials=2 checkpoints=2 {more}")


@pytest.mark.parametrize("kind", [Doors, ByMethod, InObservation])
def test_a_forbidden_action_is_illegal(kind, registered):
    result = trained(registered(kind))
    assert final(result, "rollout_return").tolist() == [1, 1]
    (room,) = np.flatnonzero(np.isnan(result.q[0]).any(axis=1))
    np.testing.assert_array_equal(result.q[:, room], [[np.nan, -1, 1]] * 2)


@pytest.mark.parametrize(
    "method",
    [
        "algorithm=q_learning",
        "algorithm=sarsa exploration=ucb",
        "algorithm=expected_sarsa exploration=softmax",
        "algorithm=off_policy_control behaviour=uniform",
    ],
)
def test_a_mask_first_met_in_training_enters_no_choice_and_no_target(method, registered):
    result = trained(registered(many_rooms), f"{method} algorithm.initial_value=5 debug=true trials=1")
    entered = result.visits[0].any(axis=1)
    entered[0] = False
    assert np.isnan(result.q[0, entered, 0]).all()
    assert not np.isinf(result.q).any()
    assert final(result, "coverage") == (result.visits > 0).sum() / (~np.isnan(result.q)).sum()


def test_masks_that_only_scoring_meets_leave_training_alone(registered):
    name = registered(many_rooms)
    one, other = trained(name, "checkpoints=1"), trained(name, "checkpoints=5 trials=3")
    np.testing.assert_array_equal(one.q, other.q[:2])
    assert (one.fingerprints[:, -1] == other.fingerprints[:2, -1]).all()


def test_a_fixed_policy_and_its_episodes_keep_to_the_mask(registered):
    task = gymnasium(registered(many_rooms))
    line = "algorithm=off_policy_prediction policy=always policy.action=0 behaviour=uniform"
    method = build_method(settings_from(line.split()), task)
    (steps,) = sample(task, method, 2000, seed=0, debug=True)
    last = steps[steps["is_last"]]
    assert abs((last["action"] == 1).mean() - 0.5) < 4 * 0.5 / np.sqrt(2000)
    for policy in (method.policy, method.behaviour):
        assert (policy[last["state"]] == [0, 0.5, 0.5]).all()


@pytest.mark.parametrize("kind", [Doors, ByMethod])
def test_a_trusted_table_loses_its_forbidden_rows(kind, registered):
    solution = solve(gymnasium(registered(kind), table="trust", gamma=1))
    np.testing.assert_array_equal(solution.q, [[1, 1, 1], [np.nan, -1, 1]])


def test_a_trusted_table_is_refused_if_a_mask_was_never_seen(registered):
    def with_a_rare_room():
        env = Doors(rooms=(1, 2))
        env.rooms, env.P[2] = (1,), env.P[1]
        env.P[0][0] = [(1 - 1e-9, 1, 0.0, False), (1e-9, 2, 0.0, False)]
        return env

    with pytest.raises(McexpError, match="never reached state 2"):
        gymnasium(registered(with_a_rare_room), table="trust")


def test_a_lake_with_masks_keeps_its_table(registered):
    class NeverUp(FrozenLakeEnv):
        def action_masks(self):
            return [True, True, True, False]

    assert gymnasium(registered(NeverUp)).legal[0].tolist() == [True, True, True, False]


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (lambda env: (env.np_random.random() < 0.01, 1, 1), "at one visit and .* at another"),
        (lambda env: (0, 0, 0), "forbids everything in state 1"),
        (lambda env: (1, 1), "a 0 or 1 for each of its 3 actions"),
        (lambda env: (-100, 0, 0), "a 0 or 1 for each of its 3 actions"),
    ],
)
def test_a_mask_that_no_table_can_follow_is_refused(mask, message, registered):
    name = registered(lambda: Doors(mask=mask))
    with pytest.raises(McexpError, match=message):
        gymnasium(name)
    assert gymnasium(name, action_mask="ignore").legal.all()


@pytest.mark.parametrize("table", ["auto", "ignore"])
def test_taxis_mask_is_honoured_only_on_request(table):
    assert gymnasium("Taxi-v4", table=table).legal[1].all()
    assert gymnasium("Taxi-v4", table=table, action_mask="honour").legal[1].tolist() == [1, 0, 1, 0, 1, 0]


def test_a_taxi_with_a_mask_of_its_own_is_held_to_it(registered):
    class NeverWest(TaxiEnv):
        def action_mask(self, state):
            return np.array([1, 1, 1, 0, 1, 1])

    name = registered(NeverWest)
    assert not gymnasium(name).legal[:, 3].any()
    with closing(gymnasium(name, table="ignore").dynamics.make()) as live:
        assert live.allowed(live.reset(0)) == (0, 1, 2, 4, 5)
