"""Values known from the book and from independent dynamic programming."""

import numpy as np
import pytest

from mcexp import McexpError
from mcexp.envs.bandit import bandit
from mcexp.envs.blackjack import blackjack
from mcexp.envs.cliff import cliff
from mcexp.envs.gambler import gambler
from mcexp.envs.gridworlds import gridworld, two_goals, windy
from mcexp.envs.infinite_variance import infinite_variance
from mcexp.envs.lake import frozen_lake
from mcexp.envs.random_walk import random_walk
from mcexp.envs.taxi import taxi
from mcexp.mdp.evaluation import best_actions, evaluate_policy
from mcexp.mdp.graph import terminating
from mcexp.mdp.solution import solve
from mcexp.policies.fixed import always, optimal, stick_20, uniform


def lake_8x8(**settings):
    return frozen_lake("8x8", max_steps=200, **settings)


@pytest.mark.parametrize(
    ("make", "undiscounted_capped", "discounted_uncapped", "by_default"),
    [
        (frozen_lake, 0.7441903, 0.5420259, 0.5223),
        (lake_8x8, 0.9132202, 0.4146404, 0.4120),
        (cliff, -13, -12.2478977, -13),
        (taxi, 7.93, 6.3274643, 6.3275),
    ],
)
def test_gymnasiums_optima(make, undiscounted_capped, discounted_uncapped, by_default):
    assert solve(make(gamma=1.0)).optimal_return == pytest.approx(undiscounted_capped, abs=5e-8)
    assert solve(make(gamma=0.99)).start_value == pytest.approx(discounted_uncapped, abs=5e-8)
    assert solve(make()).optimal_return == pytest.approx(by_default, abs=5e-5)


def test_on_the_lake_no_fixed_policy_matches_one_that_watches_the_clock():
    assert solve(frozen_lake()).policy_return == pytest.approx(0.5203, abs=5e-5)


@pytest.mark.parametrize(("size", "slippery"), [("4x4", False), ("8x8", False), ("8x8", True)])
def test_the_optimal_policy_crosses_an_undiscounted_lake(size, slippery):
    task = frozen_lake(size, slippery, gamma=1.0)
    policy = optimal(task)
    assert terminating(task.model, policy[None] > 0)[0]
    assert evaluate_policy(task, policy)[0][0] == pytest.approx(1)


def test_a_lake_of_ones_own():
    for drawing in (["SF", "HG"], "sf/hg", "SF, HG"):
        solution = solve(frozen_lake(drawing, slippery=False, gamma=0.5))
        assert solution.states == [(0, 0), (0, 1), (1, 0), (1, 1)]
        assert solution.q.tolist() == [[0.25, 0, 0.5, 0.25], [0.25, 1, 0.5, 0.5], [0] * 4, [0] * 4]
    assert solve(frozen_lake(["S", "F", "G"], slippery=False, gamma=0.5)).start_value == 0.5


@pytest.mark.parametrize(
    ("drawing", "message"),
    [("5x5", "row 1"), (["SF", "FFG"], "row 2 has 3"), (["FG"], "no start"), (["SF"], "no goal"), ([], "no start")],
)
def test_a_bad_lake_is_refused(drawing, message):
    with pytest.raises(McexpError, match=message):
        frozen_lake(drawing)


def test_blackjacks_optimum():
    solution = solve(blackjack())
    assert solution.q.shape == (200, 2)
    assert solution.start_value == pytest.approx(-0.0431131054, abs=1e-10)
    assert solution.task.model.start[200] == pytest.approx(8 / 169)
    sticks = {state for state, row in zip(solution.states, solution.policy, strict=True) if row[0]}
    lowest = {False: [17, 13, 13, 12, 12, 12, 17, 17, 17, 17], True: [19, 18, 18, 18, 18, 18, 18, 18, 19, 19]}
    assert sticks == {(total, card, ace) for total, card, ace in solution.states if total >= lowest[ace][card - 1]}


def test_blackjack_sticking_on_twenty():
    task = blackjack()
    v = evaluate_policy(task, stick_20(task))[0]
    assert task.model.start @ v == pytest.approx(-0.3501111461, abs=1e-10)
    known = {(20, 10, False): 0.434958, (21, 1, False): 0.638442, (12, 2, False): -0.544867}
    assert {state: v[task.states.index(state)] for state in known} == pytest.approx(known, abs=5e-7)


def test_blackjack_from_one_hand():
    task = blackjack(start=[13, 2, True])
    assert task.model.start @ evaluate_policy(task, stick_20(task))[0] == pytest.approx(-0.2772041918, abs=1e-10)
    assert task.model.start @ evaluate_policy(task, uniform(task))[0] == pytest.approx(-0.2528302, abs=5e-8)
    with pytest.raises(McexpError, match="no blackjack state"):
        blackjack(start=[11, 2, False])


def test_a_soft_twenty_one_and_an_ace_make_a_hard_twelve():
    task = blackjack()
    is_hard_12 = np.array([*(state == (12, 5, False) for state in task.states), False])
    chance = task.model.expected_next(1.0 * is_hard_12)[task.states.index((21, 5, True)), 1]
    assert chance == pytest.approx(1 / 13)


def test_the_gridworld_under_the_uniform_policy():
    task = gridworld()
    expected = [0, -14, -20, -22, -14, -18, -20, -20, -20, -20, -18, -14, -22, -20, -14, 0]
    assert evaluate_policy(task, uniform(task))[0] == pytest.approx(expected, abs=1e-12)


def test_the_gambler():
    solution = solve(gambler())
    assert solution.v[[0, 25, 50, 51, 75, 100]] == pytest.approx([0, 0.16, 0.4, 0.403098437, 0.64, 0], abs=1e-9)
    assert (best_actions(solution.task.model, solution.q).sum(axis=1) > 1).sum() == 72
    assert np.isnan(solution.q[97]).tolist() == [False] * 3 + [True] * 47
    stakes = [solution.actions[action] for action in solution.policy[1:100].argmax(axis=1)]
    assert stakes == [min(capital, 100 - capital) for capital in range(1, 100)]  # bold play ends soonest


def test_a_favourable_coin_gives_the_ruin_formula():
    odds = 0.45 / 0.55
    assert solve(gambler(0.55)).v[:100] == pytest.approx((1 - odds ** np.arange(100)) / (1 - odds**100), abs=1e-12)


def test_the_small_examples():
    assert solve(random_walk()).v == pytest.approx(np.arange(1, 6) / 6)
    assert solve(windy()).optimal_return == -15
    assert solve(two_goals()).start_value == pytest.approx(5 * 0.9**5)
    assert solve(two_goals(far=0)).start_value == pytest.approx(0.9)


def test_infinite_variance_is_worth_one_to_the_left():
    task = infinite_variance()
    assert optimal(task).tolist() == always(task, "left").tolist() == [[1, 0]]
    assert evaluate_policy(task, always(task, "left"))[1] == pytest.approx(np.array([[1, 0]]))


def test_a_bandits_values_are_its_means():
    task = bandit(means=[0.5, -1, 2], noise=0.3)
    assert solve(task).q.tolist() == [[0.5, -1, 2]]
    assert task.model.reward_noise.tolist() == [0.3] * 3
    assert not len(bandit(noise=0).model.reward_noise)
    drawn = solve(bandit(arms=4000)).q
    assert abs(drawn.mean()) < 4 / 4000**0.5  # four standard errors
    assert abs(drawn.std() - 1) < 4 / 8000**0.5
    assert (solve(bandit(means_seed=1)).q != solve(bandit()).q).all()
