"""Whole runs against exact values, and against figures sampled by independent simulation."""

import numpy as np
import pytest

import mcexp
from tests.support import assert_mean, final, run

# The code of Chris Willcocks's Durham lecture on Monte Carlo methods, which mc_episode_sum follows.
LECTURE = "algorithm=mc_episode_sum env.gamma=1 checkpoints=1"
SOFT_13 = "env=blackjack env.start=[13,2,true] algorithm=off_policy_prediction policy=stick_20"
SOFT_13_VALUE = -0.2772041918


@pytest.mark.parametrize("slippery", ["true", "false"])
def test_the_lectures_greedy_agent_never_finds_the_goal(slippery):
    result = run(f"{LECTURE} schedule=greedy env.slippery={slippery} episodes=2000 trials=10")
    assert not final(result, "greedy_return").any()
    assert "No trial ever saw a reward" in result.notes[0]


def test_the_lectures_glie_falls_short_on_the_slippery_lake():
    returns = final(run(f"{LECTURE} schedule=glie trials=100"), "greedy_return")
    assert_mean(returns, 0.511, slack=2 * 0.195 / np.sqrt(300))  # the reference is a mean of 300 trials
    assert returns.std() == pytest.approx(0.195, abs=0.05)


def test_the_lectures_glie_is_all_or_nothing_on_firm_ice():
    returns = final(run(f"{LECTURE} schedule=glie env.slippery=false trials=200"), "greedy_return")
    assert set(returns) == {0, 1}
    assert_mean(returns, 0.89, errors=3, slack=0.018)


@pytest.mark.parametrize(
    ("step_size", "env", "expected"),
    [
        ("sample_average", "frozen_lake", 0.429),
        ("sample_average", "taxi", 3.70),
        ("polynomial", "frozen_lake", 0.518),
        ("harmonic", "frozen_lake", 0.518),
        ("harmonic", "frozen_lake_8x8", 0.374),
        ("harmonic", "cliff", -17.0),
        ("harmonic", "taxi", 6.07),
    ],
)
def test_forgetting_step_sizes(step_size, env, expected):
    returns = final(run(f"env={env} step_size={step_size} checkpoints=1"), "greedy_return")
    assert_mean(returns, expected, errors=3.5 * np.sqrt(2), slack=0.0005 * max(1, abs(expected)))  # both are samples


def test_blackjack_prediction():
    result = run("env=blackjack algorithm=mc_prediction policy=stick_20 trials=30 checkpoints=1")
    assert result.v.shape == result.visits.shape == (30, 200)
    assert_mean(final(result, "train_return"), -0.3501111461)
    assert_mean(final(result, "start_value"), -0.3501111461)
    for state, value in {(20, 10, False): 0.434958, (21, 1, False): 0.638442, (12, 2, False): -0.544867}.items():
        assert_mean(result.v[:, result.states.index(state)], value)


def test_exploring_starts_solve_blackjack():
    result = run("env=blackjack algorithm=mc_es episodes=5e5 trials=20 checkpoints=1")
    assert np.median(final(result, "regret")) < 0.001
    assert final(result, "regret").max() < 0.004
    assert_mean(final(result, "start_value"), -0.0431131054, slack=0.004)  # early returns linger under 1/N


def test_every_legal_pair_starts_equally_often():
    result = run("env=gambler env.goal=8 env.max_steps=1 algorithm=mc_es episodes=16000 trials=10 checkpoints=1")
    legal = ~np.isnan(result.q[0]) & ~result.terminal[:, None]
    assert legal.sum() == 16
    assert not result.visits[:, ~legal].any()
    assert abs(result.visits[:, legal].sum(axis=0) - 10_000).max() < 4 * np.sqrt(10_000)


def test_figure_5_3_ordinary():
    result = run(f"{SOFT_13} algorithm.sampling=ordinary episodes=1000 trials=4000 checkpoints=4 spacing=log")
    assert result.by_trial("episode")[0].tolist() == [1, 10, 100, 1000]
    assert_mean(result.by_trial("start_squared_error")[:, 1:], 10.156213 / np.array([10, 100, 1000]))
    assert_mean(final(result, "start_value"), SOFT_13_VALUE)  # forgetting the ratios gives -0.2528


def test_figure_5_3_weighted():
    errors = run(f"{SOFT_13} episodes=10000 trials=3000 checkpoints=5 spacing=log").by_trial("start_squared_error")
    assert_mean(errors[:, [0, 4]], [0.192348, 9.578 / 10_000])
    assert_mean(errors[:, 1], 0.51, slack=0.01)


def test_infinite_variance():
    line = "env=infinite_variance algorithm=off_policy_prediction policy=optimal"
    weighted = run(f"{line} episodes=300 checkpoints=300 trials=5")
    assert set(weighted.curves.start_value) == {0, 1}
    assert (weighted.curves.start_value == (weighted.curves.effective_sample_size > 0)).all()
    ordinary = run(f"{line} algorithm.sampling=ordinary episodes=1e6 trials=60 checkpoints=1")
    assert np.median(final(ordinary, "start_value")) == pytest.approx(0.83, abs=0.06)


def test_a_tight_cap_still_gives_the_true_values():
    line = "env=gridworld env.max_steps=10 algorithm=mc_prediction trials=10 checkpoints=1"
    completed = run(f"{line} step_size=harmonic episodes=2e5")
    assert_mean(completed.v[:, 3], -22)
    assert run(f"{line} step_size=harmonic algorithm.truncation=cut").v[:, 3].mean() > -9
    assert any("slow to forget" in note for note in run(f"{line} episodes=1000").notes)
    assert not any("slow to forget" in note for note in completed.notes)


def test_a_bootstrapped_tail_lets_a_loop_confirm_its_own_optimism():
    line = "env.slippery=false env.gamma=1 algorithm.initial_value=1 algorithm.ties=first schedule=greedy"
    line += " episodes=2000 trials=2"
    assert not final(run(f"{line} algorithm.truncation=bootstrap"), "greedy_return").any()
    assert run(f"{line} algorithm.truncation=cut").q[:, 0, 0].max() < 1


def test_a_policy_that_loops_for_ever_is_capped_and_counted():
    result = run("env=cliff algorithm=mc_prediction policy=always policy.action=0 env.gamma=0.9 episodes=5 trials=1")
    assert (result.curves.truncated_share == 1).all()
    assert (result.curves.episode_length == 200).all()
    assert any("were capped" in note for note in result.notes)


def test_darts_find_pi_at_the_square_root_rate():
    result = run("env=pi algorithm=mc_prediction episodes=10000 trials=1000 checkpoints=5 spacing=log")
    assert_mean(final(result, "start_value"), np.pi)
    assert_mean(result.by_trial("start_squared_error"), np.pi * (4 - np.pi) / 10.0 ** np.arange(5))
    assert "value_rmse" not in result.metrics


def test_bandit_rewards_have_their_means_and_noise():
    result = run(
        "env=bandit env.means=[1,-2] env.noise=3 schedule=constant schedule.value=1 "
        "algorithm=mc_control episodes=200 trials=2000 checkpoints=1"
    )
    scaled = (result.q[:, 0] - [1, -2]) * np.sqrt(result.visits[:, 0])
    assert_mean(scaled, 0)
    assert_mean(scaled**2, 9)


def test_q_learning_takes_the_cliffs_edge_and_sarsa_keeps_away():
    line = "env=cliff schedule=constant step_size=constant episodes=3000 trials=9 checkpoints=3"
    q_learning, sarsa = run(f"{line} algorithm=q_learning"), run(f"{line} algorithm=sarsa")
    assert (final(q_learning, "greedy_return") == mcexp.solve("env=cliff").optimal_return).all()
    assert final(sarsa, "greedy_return").max() < -13
    assert final(sarsa, "train_return").min() > final(q_learning, "train_return").max()
