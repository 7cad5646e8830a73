"""Values from the book, from papers, and from independent dynamic programming."""

from dataclasses import replace

import numpy as np
import pytest

from mcexp import McexpError, exact_return
from mcexp.envs import bandit
from mcexp.envs.baird import baird
from mcexp.envs.boyan import boyan
from mcexp.envs.deep_sea import deep_sea
from mcexp.envs.garnet import garnet
from mcexp.envs.maximisation_bias import maximisation_bias
from mcexp.envs.random_walk import random_walk
from mcexp.envs.river_swim import river_swim
from mcexp.envs.short_corridor import short_corridor
from mcexp.features.named import aggregate
from mcexp.mdp.occupancy import pair_visits
from mcexp.mdp.solution import Solution, solve
from mcexp.policies.fixed import always, uniform, weighted
from tests.mdp.small_models import chain
from tests.support import assert_mean


def visits(task, policy):
    return pair_visits(task.model, policy, 1.0, task.max_steps).sum(axis=1)


def td_system(task, policy, x, shares):
    """A and b, of the expected update w += alpha (b - A w)."""
    p, r = chain(task.model, policy)
    return x.T * shares @ (x - task.gamma * p @ x), x.T * shares @ r


def test_the_testbeds_best_arm():
    rng = np.random.default_rng(0)
    tasks = [bandit.testbed(rng) for _ in range(2000)]
    assert_mean([task.model.reward.max() for task in tasks], 1.538753)
    assert tasks[0].model.reward_noise.tolist() == [1] * 10
    assert solve(tasks[0]).optimal_return == tasks[0].model.reward.max()


def test_maximisation_bias():
    task = maximisation_bias()
    assert (task.states, task.actions[:2], task.legal.sum(axis=1).tolist()) == (["A", "B"], ["left", "right"], [2, 10])
    assert solve(task).q[task.legal] == pytest.approx([-0.1, 0] + [-0.1] * 10)
    assert task.model.reward_noise.tolist() == [0, 0] + [1] * 10
    assert solve(task).random_return == pytest.approx(-0.05)


def test_the_walk_of_19_states():
    solution = solve(random_walk(19, left_reward=-1))
    assert solution.v == pytest.approx((np.arange(1, 20) - 10) / 10)
    assert np.sqrt(np.mean(solution.v**2)) == pytest.approx(0.547723, abs=5e-7)
    assert solution.task.model.start[9] == random_walk(18).model.start[9] == 1


def test_the_walk_of_1000_states():
    task = random_walk(1000, left_reward=-1, jump=100)
    v, time = solve(task).v, visits(task, uniform(task))
    shares, x = time / time.sum(), aggregate(task).toarray()
    assert v[[0, 99, 499, 999]] == pytest.approx([-0.921960, -0.754177, -0.000944, 0.921960], abs=1e-6)
    assert time.sum() == pytest.approx(83.1524, abs=5e-5)
    assert 100 * shares[[499, 498, 0]] == pytest.approx([1.369235, 0.172576, 0.014713], abs=5e-7)

    monte_carlo, td = (shares * v) @ x / (shares @ x), np.linalg.solve(*td_system(task, uniform(task), x, shares))
    limit = [-0.8301, -0.6516, -0.4661, -0.2791, -0.0867, 0.0928, 0.2791, 0.4661, 0.6516, 0.8301]
    fixed_point = [-0.6932, -0.4805, -0.3033, -0.1458, -0.0009, 0.1224, 0.2497, 0.3881, 0.5437, 0.7305]
    for w, expected, error in (monte_carlo, limit, 0.054377), (td, fixed_point, 0.116735):
        assert w == pytest.approx(expected, abs=5e-5)
        assert np.sqrt(shares @ (x @ w - v) ** 2) == pytest.approx(error, abs=5e-7)


@pytest.mark.parametrize(("p", "value"), [(2 - 2**0.5, -11.656854), (0.5, -12), (0.95, -44.2105), (0.05, -82.1053)])
def test_the_short_corridor(p, value):
    task = short_corridor()
    solution = Solution(task, weighted(task, [1 - p, p]))
    assert solution.start_value == pytest.approx(value, abs=5e-5)
    assert solution.start_value == pytest.approx(-2 * (2 - p) / (p * (1 - p)))
    assert (task.features.tolist(), solution.optimal_return) == ([[1]] * 3, -3)


def test_bairds_counterexample():
    task, start = baird(), np.array([1.0] * 6 + [10, 1])
    x, shares = task.features, np.full(7, 1 / 7)
    assert task.model.start == pytest.approx(shares)
    assert visits(task, weighted(task, [6, 1])) == pytest.approx(1000 * shares)
    assert not solve(task).q.any()
    (a, _), c = td_system(task, always(task, "solid"), x, shares), x.T * shares @ x

    def errors(w):
        return np.sqrt([shares @ (x @ w) ** 2, a @ w @ np.linalg.pinv(c) @ a @ w])

    assert errors(start) == pytest.approx([5.318432, 8.221408], abs=5e-7)
    assert np.sort(np.linalg.eigvals(a).real) == pytest.approx([-0.23925, -0.02218, 0] + [4 / 7] * 5, abs=5e-6)
    swept = {1: (1.0254, 9.9998, 1.0758), 100: (3.8949, 9.9712, 9.6271), 1000: (114.4337, 6.8500, 335.0012)}
    for sweeps, expected in swept.items():
        assert (np.linalg.matrix_power(np.eye(8) - 0.01 * a, sweeps) @ start)[5:] == pytest.approx(expected, abs=5e-5)
    w, h = start, np.zeros(8)
    for _ in range(1000):  # the expected update of TDC
        w, h = w - 0.005 * (a @ w + (c - a).T @ h), h - 0.05 * (a @ w + c @ h)
    assert w[5:] == pytest.approx([2.1353, 6.6281, -2.3380], abs=5e-5)
    assert errors(w) == pytest.approx([1.935465, 0.007379], abs=5e-7)


@pytest.mark.parametrize(
    ("version", "figures"),
    [
        ("tabula_rl", "3.397264 3.396637 0.043789 37.502947 4.66930 0.428622"),
        ("osband", "2.038623 2.037982 0.038093 22.501799 2.80158 0.257173"),
        ("strehl_littman", "3653.3745 3649.4587 49.1122 55622.334 6137.931 668.8073"),
    ],
)
def test_river_swim_from_its_first_state(version, figures):
    task = river_swim(version)
    task = replace(task, dynamics=replace(task.model, start=np.eye(6)[0]))
    right = always(task, "right")
    found = [
        solve(task).optimal_return,
        exact_return(task, right),
        solve(task).random_return,
        solve(replace(task, max_steps=100)).optimal_return,
        solve(replace(task, gamma=0.95)).start_value,
        exact_return(replace(task, max_steps=1001), right) - exact_return(replace(task, max_steps=1000), right),
    ]
    for value, figure in zip(found, figures.split(), strict=True):
        assert f"{value:.{len(figure.partition('.')[2])}f}" == figure


def test_strehl_and_littmans_river_from_its_own_start():
    assert round(solve(river_swim("strehl_littman", max_steps=5000)).optimal_return) == 3_336_494


@pytest.mark.parametrize("size", [2, 10, 25])
def test_deep_sea(size):
    task = deep_sea(size)
    solution = solve(task)
    assert (solution.optimal_return, solution.start_value) == pytest.approx((0.99, 0.99))
    assert solution.random_return == pytest.approx(2**-size - 0.005, abs=1e-15)
    assert visits(replace(task, max_steps=100), uniform(task)).sum() == task.max_steps == size
    assert not len(task.model.reward_noise)


def test_deep_seas_coins_follow_their_seed():
    first, again, other = (solve(deep_sea(mapping_seed=seed)).policy[::11, 0].tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert set(first) == {0, 1}


@pytest.mark.parametrize(("size", "optimum"), [(10, 0.380907), (20, 0.370938)])
def test_the_stochastic_deep_sea(size, optimum):
    task = deep_sea(size, stochastic=True)
    assert solve(task).optimal_return == pytest.approx(optimum, abs=5e-7)
    ends = np.isin(task.model.origin, [task.states.index((size - 1, column)) for column in (0, size - 1)])
    assert (task.model.reward_noise == ends).all()


def test_garnets_averages():
    tasks = [garnet(np.random.default_rng(seed)) for seed in range(400)]
    successors = np.array([task.model.successor for task in tasks]).reshape(-1, 3)
    assert np.diff(np.sort(successors)).all()
    assert_mean((successors[..., None] == np.arange(30)).any(axis=1), 3 / 30)
    assert_mean([(task.model.probability**2).sum() / 120 for task in tasks], 2 / (3 + 1))
    assert_mean([Solution(task, uniform(task)).start_value for task in tasks], 0.5 / (1 - 0.9))
    optimum = np.mean([solve(task).start_value for task in tasks])
    assert optimum == pytest.approx(8.237, abs=4 * 0.320 * np.sqrt(1 / 400 + 1 / 2000))


def test_a_garnet_branches_to_one_state_or_to_all():
    rng = np.random.default_rng(0)
    assert garnet(rng, 5, 2, branching=1).model.probability.tolist() == [1] * 10
    assert (np.sort(garnet(rng, 5, 2, branching=5).model.successor.reshape(10, 5)) == np.arange(5)).all()
    with pytest.raises(McexpError, match="branching is 6, but there are only 5 states"):
        garnet(rng, 5, 2, branching=6)


def test_what_would_not_fit_in_memory_is_refused():
    with pytest.raises(McexpError, match="exceed the limit"):
        garnet(np.random.default_rng(0), 10**9)
    with pytest.raises(McexpError, match="exceed the limit"):
        random_walk(10**6, jump=10**6)


def test_boyans_chain():
    task = boyan()
    solution, time = solve(task), visits(task, uniform(task))
    assert solution.v == pytest.approx(-2 * np.arange(13))
    assert solution.optimal_return == pytest.approx(-24)
    assert time.sum() == pytest.approx(8.222168, abs=5e-7)
    assert np.sqrt(np.mean(solution.v[1:] ** 2)) == pytest.approx(14.719601, abs=5e-7)
    assert task.features[[12, 9, 2]].tolist() == [[1, 0, 0, 0], [0.25, 0.75, 0, 0], [0, 0, 0.5, 0.5]]
    assert np.linalg.solve(*td_system(task, uniform(task), task.features, time)) == pytest.approx([-24, -16, -8, 0])
