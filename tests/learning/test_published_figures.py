"""Control: figures of Sutton and Barto, and regret on RiverSwim.

The set-ups come from the book and the papers. The values, as (mean, sd of one run), come from independent simulations.
"""

import numpy as np
import pytest

from tests.learning.published import assert_agrees, assert_shares
from tests.support import assert_mean, run

EPSILON_GREEDY = "schedule=constant schedule.value=0.1 step_size=constant step_size.value=0.1 workers=1"


def lengths(result):
    """[trial, episode], given a checkpoint after each."""
    return np.diff(result.by_trial("steps"), prepend=0)


@pytest.mark.parametrize(
    ("epsilon", "reward", "late_reward", "late_best_arm"),
    [(0, (1.029, 0.61), (1.037, 0.62), (0.359, 0.48)), (0.1, (1.302, 0.55), (1.364, 0.57), (0.797, 0.30))],
)
def test_figure_2_2_the_ten_armed_testbed(epsilon, reward, late_reward, late_best_arm):
    result = run(
        f"env=testbed algorithm=mc_control schedule=constant schedule.value={epsilon} "
        "metrics=[optimal_action_share] trials=500 episodes=1000 checkpoints=10 workers=1"
    )
    rewards = result.by_trial("train_return")
    assert_agrees(rewards.mean(axis=1), *reward, 40_000)
    assert_agrees(rewards[:, -1], *late_reward, 40_000)
    assert_agrees(result.by_trial("optimal_action_share")[:, -1], *late_best_arm, 40_000)


@pytest.mark.parametrize(
    ("algorithm", "shares", "overall", "late"),
    [
        ("q_learning", [0.5, 0.868, 0.932, 0.828, 0.457, 0.119], (0.380, 0.148), (0.127, 0.20)),
        ("double_q", [0.5, 0.452, 0.232, 0.136, 0.095, 0.069], (0.116, 0.071), (0.070, 0.10)),
    ],
)
def test_figure_6_5_maximisation_bias(algorithm, shares, overall, late):
    line = f"env=maximisation_bias algorithm={algorithm} {EPSILON_GREEDY} trials=2000 episodes=300 checkpoints=300"
    went_left = lengths(run(line)) == 2
    assert_shares(went_left[:, [0, 9, 24, 49, 99, 299]], shares, 20_000)
    assert_agrees(went_left.mean(axis=1), *overall, 20_000)
    assert_agrees(went_left[:, 250:].mean(axis=1), *late, 20_000)
    if algorithm == "q_learning":
        assert_shares(went_left[:, 18], 0.94, 20_000)
        assert_shares(lengths(run(f"{line} env.actions=100 trials=300"))[:, -1] == 2, 0.95, 20_000)


@pytest.mark.parametrize(
    ("n", "runs", "early", "total", "late", "first_below_25"),
    [
        (0, 3000, ([692, 492, 274, 134], [616, 422, 226, 106]), (4098, 999), (17.88, 1.6), 26),
        (50, 1500, ([39.1, 17.6, 17.1, 16.9], [9.6, 2.9, 2.9, 3.0]), (850, 71), (16.72, 1.5), 3),
    ],
)
def test_figure_8_2_the_dyna_maze(n, runs, early, total, late, first_below_25):
    line = f"env=dyna_maze algorithm=dyna_q algorithm.planning_steps={n} {EPSILON_GREEDY}"
    steps = lengths(run(f"{line} trials=300 episodes=50 checkpoints=50"))
    assert_mean(steps[:, 0], 868.725)
    assert_agrees(steps[:, [1, 2, 4, 9]], *early, runs)
    assert_agrees(steps[:, 1:].sum(axis=1), *total, runs)
    assert_agrees(steps[:, 40:].mean(axis=1), *late, runs)
    means, allowed = steps.mean(axis=0), 4 * steps.std(axis=0) * np.sqrt(1 / len(steps) + 1 / runs)
    assert (means + allowed)[: first_below_25 - 1].min() > 25 > (means - allowed)[first_below_25 - 1]


@pytest.mark.parametrize(
    ("power", "baseline", "collapsed", "right", "late", "median", "early"),
    [
        (12, False, 0.031, (0.567, 0.047), (-11.85, 3.3), -11.71, None),
        (13, False, 0.002, (0.481, 0.038), (-12.37, 1.07), -12.18, (-31.8, 20)),
        (14, False, 0, (0.349, 0.029), (-14.93, 1.39), -14.57, None),
        (9, True, 0.003, (0.583, 0.082), (-11.99, 1.12), -11.78, (-12.9, 22)),
    ],
)
def test_figures_13_1_and_13_2_the_short_corridor(power, baseline, collapsed, right, late, median, early):
    result = run(
        f"env=short_corridor algorithm=reinforce step_size.value={2**-power} algorithm.baseline={baseline} "
        f"algorithm.baseline_step={2**-6} algorithm.initial_preferences=[{np.log(19)},0] "
        "trials=200 episodes=1000 checkpoints=100 workers=1"
    )
    p, returns = result.policy[:, 0, 1], result.by_trial("train_return")
    sound = (p > 0.01) & (p < 0.99)
    sd = np.sqrt(max(collapsed, 1 / 2000))  # none in 2,000 runs does not mean never
    assert_agrees(~sound, collapsed, sd * np.sqrt(1 - collapsed), 2000)
    assert_agrees(p[sound], *right, 2000)
    assert_agrees(returns[sound, 90:].mean(axis=1), *late, 2000)
    assert_shares(result.by_trial("policy_return")[:, -1] > median, 0.5, 2000)
    if early:
        assert_agrees(returns[:, 9:11].mean(axis=1), *early, 2000)


@pytest.mark.parametrize(
    ("line", "after_500", "after_2000"),
    [
        ("psrl algorithm.prior=1", (123.6, 20.6), (143.0, 19.8)),
        ("psrl algorithm.prior=6", (178.8, 29.2), (199.3, 27.8)),
        ("ucbvi", (77.1, 7.2), (85.9, 7.4)),
        ("ucbvi algorithm.bonus=hoeffding", (295.3, 13.8), (409.6, 17.8)),
        ("ucbvi algorithm.bonus=hoeffding algorithm.scale=0.1", (20.5, 5.1), (22.3, 5.1)),
        ("psrl algorithm.reward_prior=normal_gamma env.version=osband", (44.8, 6.6), (47.1, 6.6)),
        ("psrl env.version=osband", (139.0, 20.3), (172.1, 19.1)),
    ],
)
def test_regret_on_river_swim(line, after_500, after_2000):
    """The policy at a checkpoint is the plan that the last episode followed, so its shortfall is that one's regret."""
    result = run(f"env=river_swim algorithm={line} trials=30 episodes=2000 checkpoints=2000 workers=1")
    regret = (result.reference.optimal_return - result.by_trial("policy_return")).cumsum(axis=1)
    assert_agrees(regret[:, 499], *after_500, 300)
    assert_agrees(regret[:, -1], *after_2000, 300)
    assert_mean((result.by_trial("cumulative_regret") - regret)[:, [499, -1]], 0)
