"""Tiny scripted episodes through the real loop, in plain Python. Each case is a mistake found in public code."""

from itertools import cycle

import numpy as np
import pytest

from mcexp.engine.part import Part
from mcexp.mdp.task import Live, Task
from tests.support import train

A, B = 0, 1
ON_POLICY = "algorithm=mc_prediction"
SAMPLINGS = ["ordinary", "weighted", "per_decision", "discounting_aware"]
POST = [[(A, 0, 3), (A, 0, 2), (B, 0, -4), (A, 0, 4), (B, 0, -3)], [(B, 0, -2), (A, 0, 3), (B, 0, -3)]]


class Script:
    """Plays given episodes of (state, action, reward)."""

    def __init__(self, episodes):
        self.episodes, self.t = cycle(episodes), 0

    def reset(self, seed):
        self.episode, self.t = next(self.episodes), 0
        return self.episode[0][0]

    def step(self, action):
        reward, self.t = self.episode[self.t][2], self.t + 1
        over = self.t == len(self.episode)
        return 0 if over else self.episode[self.t][0], reward, over, False


def scripted(script):
    return script.episode[script.t][1]


def scripted_probability(action, behaviour):
    return behaviour[action]


def scripted_expectation(agent, state, behaviour):
    return agent.q[state] @ behaviour


def learned(line, episodes, gamma=1.0, cap=10_000, target=None, behaviour=(0.5, 0.5)):
    script = Script(episodes)

    acting = Part(scripted, {"script": script, "behaviour": behaviour})
    task = Task(Live(lambda: script), ["A", "B"], ["a0", "a1"], gamma, cap)
    changes = {"policy": np.array([target] * 2, float)} if target else {}
    q = train(task, line, len(episodes), debug=True, exploration=acting, behaviour=None, **changes).q
    return q[:, 0] if q.shape[1] == 1 else q


def off_policy(sampling, more=""):
    return f"algorithm=off_policy_prediction algorithm.sampling={sampling} {more}"


def every_rule_on_policy(more=""):
    """With ratios of 1, each off-policy estimator must be the plain one."""
    return [f"{ON_POLICY} {more}", *(off_policy(sampling, more) for sampling in SAMPLINGS)]


@pytest.mark.parametrize("rule", range(5))
@pytest.mark.parametrize(
    ("visit", "gamma", "episodes", "expected"),
    [
        ("first", 1, POST, [1, -2.5]),
        ("every", 1, POST, [0.5, -2.75]),
        ("first", 1, [*POST, [(B, 0, -3), (B, 0, -3)]], [1, -11 / 3]),
        ("first", 1, [[(A, 0, 1)] * 3], [3, 0]),  # not the last visit
        ("every", 1, [[(A, 0, 1)] * 3], [2, 0]),
        ("first", 1, [[(A, 0, 4)]], [4, 0]),  # counts start at 0
        ("first", 0.9, POST, [1.40385, -2.28]),
        ("every", 0.9, POST, [0.890175, -2.64]),
        ("first", 0.5, [[(A, 0, 0), (B, 0, 0), (B, 0, 1)]], [0.25, 0.5]),
    ],
)
def test_state_values(rule, visit, gamma, episodes, expected):
    line = every_rule_on_policy(f"algorithm.visit={visit}")[rule]
    assert learned(line, episodes, gamma) == pytest.approx(expected)


@pytest.mark.parametrize(
    "line", [*every_rule_on_policy("algorithm.learn=q"), "algorithm=mc_control", "algorithm=mc_recency"]
)
def test_first_visits_are_of_pairs_not_states(line):
    assert learned(line, [[(A, 0, 1), (A, 1, 2)]])[A] == pytest.approx([3, 2])


def test_the_episode_sum_credits_every_pair_with_the_whole_return_and_starts_afresh():
    assert learned("algorithm=mc_episode_sum", POST)[:, 0] == pytest.approx([1, 0])


def test_every_visit_runs_from_the_last_step_to_the_first():
    # Returns 1, 2, 3 at alpha 0.5: 0.5, 1.25, 2.125.
    line = f"{ON_POLICY} algorithm.visit=every step_size=constant step_size.value=0.5"
    assert learned(line, [[(A, 0, 1)] * 3])[A] == 2.125


@pytest.mark.parametrize(
    ("step_size", "expected"),
    [
        ("sample_average", 2),
        ("constant", 0.1 + 0.1 * 2.9),
        ("harmonic", 1 + 2 * 8 / 9),
        ("polynomial", 1 + 2 * 2**-0.75),
    ],
)
def test_step_sizes(step_size, expected):
    assert learned(f"{ON_POLICY} step_size={step_size}", [[(A, 0, 1)], [(A, 0, 3)]])[A] == pytest.approx(expected)


@pytest.mark.parametrize("sampling", ["ordinary", "per_decision"])
def test_ratios_start_at_the_visit_for_v_and_after_it_for_q(sampling):
    episodes = [[(A, 0, 0), (B, 0, 1)]]
    assert learned(off_policy(sampling), episodes, target=(1, 0)) == pytest.approx([4, 2])
    assert learned(off_policy(sampling, "algorithm.learn=q"), episodes, target=(1, 0))[:, 0] == pytest.approx([2, 1])


@pytest.mark.parametrize("sampling", ["ordinary", "per_decision"])
def test_a_first_visit_keeps_the_ratios_of_later_visits(sampling):
    assert learned(off_policy(sampling), [[(A, 0, 0), (A, 0, 1)]], target=(1, 0))[A] == 4


@pytest.mark.parametrize("sampling", ["ordinary", "per_decision"])
def test_the_ratio_is_that_of_the_action_taken(sampling):
    assert learned(off_policy(sampling), [[(A, 1, 1)]], target=(0.9, 0.1))[A] == pytest.approx(0.2)


@pytest.mark.parametrize(("sampling", "expected"), list(zip(SAMPLINGS, [10, 5, 10, 5], strict=True)))
def test_no_weight_yet_is_no_nan(sampling, expected):
    episodes = [[(A, 1, 7)], [(A, 0, 5)]]
    assert learned(off_policy(sampling), episodes, target=(1, 0), behaviour=(0.25, 0.75))[A] == expected


def test_per_decision_keeps_rewards_that_came_before_the_target_was_left():
    episodes = [[(A, 0, 3), (B, 1, 100)]]
    assert learned(off_policy("per_decision"), episodes, target=(1, 0))[A] == 6
    assert learned(off_policy("ordinary"), episodes, target=(1, 0))[A] == 0


def test_discounting_aware_is_equation_5_10():
    # Horizons 1 and 2 of the first episode weigh 0.5 * 2 and 0.5 * 4, with flat returns 1 and 3; the second weighs 2.
    episodes = [[(A, 0, 1), (B, 0, 2)], [(A, 0, 10)]]
    estimate = learned(off_policy("discounting_aware"), episodes, gamma=0.5, target=(1, 0))[A]
    assert estimate == pytest.approx((1 * 1 + 2 * 3 + 2 * 10) / (1 + 2 + 2))


@pytest.mark.parametrize("sampling", ["weighted", "discounting_aware"])
@pytest.mark.parametrize(("target", "ratio"), [((1, 0), 2), ((0.25, 0.75), 0.5)])
def test_weights_neither_overflow_nor_underflow(sampling, target, ratio):
    episodes = [[(A, 0, 0)] * 1099 + [(A, 0, 3)], [(A, 0, 0)] * 1100 + [(A, 0, 6)]]
    estimate = learned(off_policy(sampling), episodes, target=target)[A]
    assert estimate == pytest.approx((3 + ratio * 6) / (1 + ratio))


def test_control_weights_do_not_overflow():
    episodes = [[(A, 0, 0)] * 1099 + [(A, 0, 3)], [(A, 0, 0)] * 1100 + [(A, 0, 6)]]
    line = "algorithm=off_policy_control algorithm.visit=first algorithm.ties=first"
    assert learned(line, episodes)[A, 0] == pytest.approx(5)


@pytest.mark.parametrize("sampling", ["ordinary", "per_decision"])
def test_a_huge_weight_on_nothing_is_nothing(sampling):
    assert learned(off_policy(sampling), [[(A, 0, 0)] * 1100], target=(1, 0))[A] == 0
    assert learned(off_policy(sampling), [[(B, 1, 0)] + [(A, 0, 1)] * 1100], target=(1, 0))[B] == 0


@pytest.mark.parametrize("algorithm", ["td0", "sarsa", "expected_sarsa", "q_learning"])
def test_the_last_step_uses_the_step_size_and_no_further_value(algorithm):
    line = f"algorithm={algorithm} step_size=constant"
    assert learned(f"{line} algorithm.initial_value=5", [[(A, 0, 1)]]).flat[0] == pytest.approx(5 + 0.1 * (1 - 5))


@pytest.mark.parametrize("line", [*every_rule_on_policy(), "algorithm=td0 step_size=sample_average"])
@pytest.mark.parametrize(("truncation", "expected"), [("bootstrap", 1 + 0.5 * 8), ("cut", 1)])
def test_a_cap_is_not_an_ending(line, truncation, expected):
    episodes = [[(B, 0, 8)], [(A, 0, 1), (B, 0, 99)]]
    assert learned(f"{line} algorithm.truncation={truncation}", episodes, gamma=0.5, cap=1)[A] == expected


def test_a_capped_episode_is_completed_under_the_target_and_weighted_up_to_the_cut():
    episodes = [[(B, 0, 8)], [(B, 1, 4)], [(A, 0, 1), (B, 0, 99)]]
    v = learned(off_policy("ordinary"), episodes, cap=1, target=(0.75, 0.25))
    q = learned(off_policy("ordinary", "algorithm.learn=q"), episodes, cap=1, target=(0.75, 0.25))
    assert (v[B], v[A], q[A, 0]) == (7, 1.5 * (1 + 7), 1 + 7)
