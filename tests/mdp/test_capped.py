from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from mcexp import finite_task
from mcexp.envs.cliff import cliff
from mcexp.envs.gambler import gambler
from mcexp.envs.gridworlds import gridworld, windy
from mcexp.envs.lake import frozen_lake
from mcexp.envs.taxi import taxi
from mcexp.mdp.capped import CappedReturns
from tests.mdp.small_models import brute_capped, random_task


def random_weights(task, count, seed=0):
    """Greedy masks of random tables, with ties from none to many."""
    rng = np.random.default_rng(seed)
    levels = rng.choice([2, 4, 1000], (count, 1, 1))
    q = np.where(task.legal, rng.integers(levels, size=(count, *task.legal.shape)), -1)
    return (q == q.max(axis=2, keepdims=True)) * task.legal * rng.uniform(1, 2, q.shape)


def assert_exact(task, weights):
    returns = CappedReturns(task.model, task.gamma, task.max_steps)(weights)
    policies = weights / np.maximum(weights.sum(axis=2, keepdims=True), 1)
    expected = [brute_capped(task.model, policy, task.gamma, task.max_steps) for policy in policies]
    assert returns == pytest.approx(expected, rel=1e-11, abs=1e-12)


@pytest.mark.parametrize("gamma", [0.0, 0.9, 1.0])
@pytest.mark.parametrize("max_steps", [1, 11, 12, 13, 100, 1001])
def test_returns_on_random_models(gamma, max_steps):
    for seed in range(15):
        task = random_task(seed, [0, 0, -1, 2], gamma, max_steps, most_states=8)
        assert_exact(task, random_weights(task, 4, seed))


@pytest.mark.parametrize("make", [frozen_lake, cliff, taxi, gambler, windy])
def test_returns_on_built_in_tasks(make):
    task = make()
    assert_exact(task, random_weights(task, 6))


@pytest.mark.parametrize("length", [1, 2, 5, 7, 13, 31])
def test_a_loop_of_any_length_under_the_longest_cap(length):
    steps = 10_000_000
    task = finite_task([(n, "go", 1, (n + 1) % length, n == 0) for n in range(length)], start=0)
    assert CappedReturns(task.model, 1.0, steps)(task.legal[None])[0] == -(-steps // length)


def test_a_slow_leak_is_summed_exactly():
    task = finite_task([("a", "go", 1 - 1e-6, "a", 1), ("a", "go", 1e-6, None, 1)])
    expected = (1 - (1 - 1e-6) ** 10**6) / 1e-6
    assert CappedReturns(task.model, 1.0, 10**6)(task.legal[None])[0] == pytest.approx(expected, rel=1e-9)


def test_a_late_reward_is_not_missed():
    task = finite_task([(n, "go", 1, n + 1 if n < 499 else None, n == 499) for n in range(500)], start=0)
    assert [CappedReturns(task.model, 1.0, cap)(task.legal[None])[0] for cap in (499, 500)] == [0, 1]


def test_a_policy_that_never_ends_pays_until_the_cap():
    task = cliff()
    always_up = np.tile([1.0, 0, 0, 0], (1, 48, 1))
    assert CappedReturns(task.model, 1.0, 200)(always_up)[0] == -200


def test_a_cap_of_ten_hides_most_of_the_gridworlds_corner():
    task = gridworld()
    corner = replace(task.model, start=np.eye(16)[3])
    assert CappedReturns(corner, 1.0, 10)(task.legal[None])[0] == pytest.approx(-8.967, abs=5e-4)


def test_a_return_depends_on_neither_its_batch_nor_its_thread():
    task = taxi()
    score, weights = CappedReturns(task.model, task.gamma, task.max_steps), random_weights(task, 40)
    with ThreadPoolExecutor(2) as threads:
        singly = list(threads.map(lambda policy: score(policy[None])[0], weights))
    assert singly == score(weights).tolist()
