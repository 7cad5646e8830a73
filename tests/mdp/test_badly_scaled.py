"""A huge value somewhere must cost no digits elsewhere."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from mcexp import McexpError, finite_task
from mcexp.envs.bandit import bandit
from mcexp.mdp.iterative import iterate
from mcexp.mdp.optimal import optimal_values
from mcexp.mdp.solution import solve
from tests.mdp.small_models import dense, random_task

PIT = [("pit", "on", 1, None, -1e15)]


@pytest.mark.parametrize("prize", [1, 1e-9])
def test_a_long_corridor_beside_a_pit(prize):
    def outcomes(cell, action):
        if cell == "pit":
            return [(1, None, -1e15)]
        onwards = (1, None, prize) if cell == 1999 else (1, cell + 1, 0)
        return [{"quit": (1, None, prize / 1000), "on": onwards, "jump": (1, "pit", 0)}[action]]

    cells = ["pit", *np.random.default_rng(0).permutation(2000).tolist()]
    solution = solve(finite_task(outcomes, start=0, states=cells, actions=["quit", "on", "jump"]))
    assert (solution.start_value, solution.policy_return, solution.optimal_return) == (prize,) * 3


def test_small_rewards_add_up_to_the_cap_beside_a_pit():
    rules = [("a", "on", 1, "a", 1e-6), ("a", "jump", 1, "pit", 0), *PIT]
    solution = solve(finite_task([*rules, ("a", "quit", 1, None, 1e-4)], start="a", gamma=0.999, max_steps=10))
    assert solution.optimal_return == pytest.approx(1e-6 * (1 - 0.999**9) / 0.001 + 0.999**9 * 1e-4, rel=1e-12, abs=0)


def test_a_loop_that_pays_a_little_is_refused_beside_a_pit():
    with pytest.raises(McexpError, match="collects reward for ever"):
        optimal_values(finite_task([("a", "quit", 1, None, 0), ("a", "on", 1, "a", 1e-3), *PIT], start="a"))


def test_a_trickle_towards_a_huge_reward_counts():
    corridor = [(cell, "on", 1, cell + 1, 0) for cell in range(100)]
    rules = [("a", "on", 1, "rest", 0), ("a", "on", 1e-15, 0, 0), ("rest", "on", 1, "rest", 0), *corridor]
    assert solve(finite_task([*rules, (100, "on", 1, None, 1e15)], start="a")).policy_return == pytest.approx(1)


def test_tiny_values_are_told_apart():
    assert solve(bandit(means=[1e-10, 5e-10, -1e15])).policy.tolist() == [[0, 1, 0]]


def test_iteration_keeps_the_digits_of_small_values():
    rng, n = np.random.default_rng(0), 400
    row = np.repeat(np.arange(n), 3)
    column = rng.integers(n // 2, size=3 * n) + n // 2 * (row >= n // 2)  # two halves that never meet
    weight, leak, gain = np.full(3 * n, 0.3), np.full(n, 0.1), rng.random(n)
    small = iterate(row, column, weight, leak, gain)[: n // 2]
    gain[n // 2 :] *= -1e30
    assert iterate(row, column, weight, leak, gain)[: n // 2] == pytest.approx(small, rel=1e-11)


def exact_values(p, r, gamma):
    """v = r + gamma P v, by Gauss and Jordan's elimination on fractions."""
    rows = np.column_stack([np.eye(len(r), dtype=int).astype(object) - gamma * p, r])
    for k in range(len(r)):
        pivot = rows[k] / rows[k, k]
        rows = rows - np.outer(rows[:, k], pivot)
        rows[k] = pivot
    return rows[:, -1]


@pytest.mark.parametrize("seed", range(60))
def test_random_models_against_rational_arithmetic(seed):
    task = random_task(seed, [-1e15, -1e8, 0, 1e-9, 3e-9, 1e-4, 1], gamma=1 - 2.0**-10, max_steps=30, most_states=4)
    model, gamma, solution = task.model, Fraction(task.gamma), solve(task)
    p, r = (np.vectorize(Fraction, otypes=[object])(array) for array in dense(model))
    states = np.arange(model.n_states)
    choices = product(*map(np.flatnonzero, model.legal))
    best = np.max([exact_values(p[states, choice], r[states, choice], gamma) for choice in choices], axis=0)
    assert solution.v == pytest.approx(best.astype(float), rel=1e-10, abs=0)

    capped = np.zeros(model.n_states, object)
    for _ in range(task.max_steps):
        capped = np.where(model.legal, r + gamma * p.dot(capped), -np.inf).max(axis=1)
    assert solution.optimal_return == pytest.approx(float(capped.mean()), rel=1e-10, abs=0)
