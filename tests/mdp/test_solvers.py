from dataclasses import replace

import numpy as np
import pytest

from mcexp import McexpError, finite_task, greedy_policy
from mcexp.envs.gridworlds import gridworld
from mcexp.envs.lake import frozen_lake
from mcexp.envs.random_walk import random_walk
from mcexp.mdp import linear
from mcexp.mdp.builder import build_model
from mcexp.mdp.evaluation import NoFiniteValue, evaluate_policy
from mcexp.mdp.graph import reachable, terminating
from mcexp.mdp.model import evenly
from mcexp.mdp.optimal import optimal_values
from mcexp.mdp.solution import Solution, solve
from mcexp.mdp.task import Task
from tests.mdp.small_models import brute_values, chain, dense, deterministic_policies, random_task

REWARDS = {"mixed": [0, 0, 0, -1, -1, 1], "gains": [0, 0, 0, 1], "costs": [0, -1, -2], "none": [0]}


@pytest.mark.parametrize("gamma", [1.0, 0.9, 0.0])
@pytest.mark.parametrize("kind", REWARDS)
def test_the_optimum_is_the_best_of_all_deterministic_policies(kind, gamma):
    solved = 0
    for seed in range(120 if gamma == 1 else 30):
        task = random_task(seed, REWARDS[kind], gamma, most_states=4)
        answers = [brute_values(task.model, policy, gamma) for policy in deterministic_policies(task.model)]
        values, steps, gains = map(np.array, zip(*answers, strict=True))
        if gains.max() > 1e-3 or np.isnan(values).all(axis=0).any():
            with pytest.raises(McexpError, match=r"state \d has no finite value"):
                optimal_values(task)
            continue
        solution, best = solve(task), np.nanmax(values, axis=0)
        own_values, own_steps, _ = brute_values(task.model, solution.policy, gamma)
        assert solution.v == pytest.approx(best, abs=1e-9), seed
        assert own_values == pytest.approx(best, abs=1e-9), seed
        optimal = (abs(values - best) < 1e-9).all(axis=1)
        assert own_steps == pytest.approx(steps[optimal].min(axis=0)), seed
        solved += 1
    assert solved >= 30


@pytest.mark.parametrize("gamma", [1.0, 0.9])
def test_evaluation_agrees_with_a_long_sum(gamma):
    for seed in range(200):
        task = random_task(seed, REWARDS["mixed"], gamma)
        model = replace(task.model, start=np.eye(task.n_states)[0])
        weights = np.random.default_rng(seed).choice([1e-9, 1, 2], model.legal.shape) * model.legal
        weights[weights < weights.max(axis=1, keepdims=True) / 3] = 0
        policy, task = weights / weights.sum(axis=1, keepdims=True), replace(task, dynamics=model)
        expected, steps, _ = brute_values(model, policy, gamma)
        assert terminating(model, policy[None] > 0)[0] == np.isfinite(steps[0]), seed
        if np.isnan(expected[0]):
            with pytest.raises(McexpError, match=r"never ends from state \d"):
                evaluate_policy(task, policy)
            continue
        v, q = evaluate_policy(task, policy)
        assert v == pytest.approx(expected, abs=1e-9, nan_ok=True), seed
        assert np.nansum(policy * q, axis=1)[0] == pytest.approx(v[0])
        assert np.isnan(q[~model.legal]).all()


def test_graph_searches_agree_with_matrix_powers():
    for seed in range(40):
        task = random_task(seed, [0])
        model = replace(task.model, start=np.eye(task.n_states)[0])
        policies = np.array(list(deterministic_policies(model)))
        ends = [np.isfinite(brute_values(model, policy, 1.0)[1][0]) for policy in policies]
        assert terminating(model, policies > 0).tolist() == ends
        paths = np.linalg.matrix_power(np.eye(task.n_states) + chain(model, policies[0])[0], 5)
        assert (reachable(model, policies[0] > 0) == (paths[0] > 0)).all()


@pytest.mark.parametrize(("gamma", "max_steps"), [(1.0, 1), (1.0, 7), (1.0, 2000), (0.9, 5), (0.9, 2000)])
def test_the_capped_optimum_is_backward_induction(gamma, max_steps):
    for seed in range(25):
        task = random_task(seed, REWARDS["mixed"], gamma, max_steps)
        solution = solve(task)
        (p, r), v = dense(task.model), np.zeros(task.n_states)
        for _ in range(max_steps):
            v = np.where(task.legal, r + gamma * p @ v, -np.inf).max(axis=1)
        assert solution.optimal_return == pytest.approx(task.model.start @ v, abs=1e-11), seed


def test_staying_for_ever_can_beat_ending():
    moves = [("a", "quit", 1, None, -1), ("a", "stay", 1, "a", 0), ("b", "stay", 1, "b", 0), ("b", "go", 1, "a", 2)]
    solution = solve(finite_task(moves))
    assert solution.v.tolist() == [0, 2]
    assert [solution.actions[a] for a in solution.policy.argmax(axis=1)] == ["stay", "go"]


def test_the_optimal_policy_takes_the_fewest_steps_and_then_the_lowest_index():
    moves = [
        ("a", "wait", 1, "a", 0),
        ("a", "detour", 1, "b", 0),
        ("a", "first", 1, None, 1 - 1e-10),
        ("a", "second", 1, None, 1),
        ("b", "first", 1, None, 1),
    ]
    assert solve(finite_task(moves)).policy[0].tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("size", [1e-12, 1, 1e12])
def test_the_scale_of_rewards_does_not_change_the_policy(size):
    task = frozen_lake("8x8", gamma=1.0)
    scaled = replace(task, dynamics=replace(task.model, reward=size * task.model.reward))
    assert solve(scaled).start_value == pytest.approx(size, rel=1e-12, abs=0)
    assert (solve(scaled).policy == solve(task).policy).all()


@pytest.mark.parametrize(("reward", "reason"), [(1, "loop collects reward"), (-1, "never ends")])
def test_a_state_with_no_finite_value_is_refused_only_if_it_can_be_reached(reward, reason):
    moves = [("a", "go", 1, None, 3), ("far", "go", 1, "trap", 0), ("trap", "go", 1, "trap", reward)]
    moves += [("trap", "out", 1, None, 0)] * (reward > 0)
    solution = solve(finite_task(moves, start="a"))
    assert solution.v == pytest.approx([3, np.nan, np.nan], nan_ok=True)
    assert solution.optimal_return == solution.policy_return == 3
    assert solution.policy.sum(axis=1).tolist() == [1, 1, 1]
    with pytest.raises(McexpError, match=f"state 'trap' has no finite value.*{reason}"):
        optimal_values(finite_task(moves, start="trap"))


def test_a_task_with_no_values_keeps_its_capped_returns():
    task = finite_task([("a", "stay", 1, "a", 1), ("a", "quit", 1, None, 3)], max_steps=4)
    best, staying = Solution(task), Solution(task, np.array([[1.0, 0]]))
    assert "state 'a' has no finite value" in best.no_values
    assert "never ends from state 'a'" in staying.no_values
    for solution in best, staying:
        assert np.isnan([*solution.v, *solution.q[0], solution.start_value]).all()
        assert (solution.optimal_return, solution.random_return) == (3 + 3, 2 * (1 + 1 / 2 + 1 / 4 + 1 / 8))
    assert staying.policy_return == 4
    assert Solution(task, np.array([[0, 1.0]])).no_values == ""
    for name in "policy", "model_policy", "policy_return":
        with pytest.raises(NoFiniteValue, match="state 'a' has no finite value"):
            getattr(best, name)


def test_rewards_that_cancel_up_to_rounding_make_no_paying_loop():
    loop = [("a", "go", 1, "b", 0.1), ("b", "go", 1, "c", 0.2), ("c", "go", 1, "a", -0.3)]
    assert solve(finite_task([*loop, ("a", "out", 1, None, 0.7)])).v == pytest.approx([0.7, 0.6, 0.4])


def test_one_huge_penalty_blurs_no_other_choice():
    moves = [("pit", 0, 1, None, -1e15), ("a", 0, 1, None, 1), ("a", 1, 1, "b", 0), ("a", 2, 1, "pit", 0)]
    solution = solve(finite_task([*moves, ("b", 0, 1, None, 0), ("b", 1, 1, None, 1.000001)]))
    assert solution.v.tolist() == [-1e15, 1.000001, 1.000001]
    assert solution.policy.argmax(axis=1).tolist() == [0, 1, 1]


def test_a_first_guess_that_takes_aeons_is_still_improved():
    def climb(rung, action):
        """Rushing can skip a rung, so it looks nearer to the top, but it mostly slips."""
        if action == "rush":
            return [(0.01, min(rung + 2, 60), -1), (0.99, max(rung - 1, 0), -1)]
        return [(1, rung + 1, -1)]

    task = finite_task(climb, states=range(61), actions=["rush", "climb"], terminal=[60])
    assert solve(task).v == pytest.approx(np.arange(61) - 60)


def test_very_long_episodes_cost_no_accuracy():
    task = finite_task([("a", 0, 1, "b", -1), ("b", 0, 1 - 1e-15, "a", -1), ("b", 0, 1e-15, None, -1)])
    assert solve(task).v[0] == pytest.approx(-2e15, rel=1e-13)
    assert solve(random_walk(20_001)).v == pytest.approx(np.arange(1, 20_002) / 20_002, rel=1e-10)


@pytest.mark.parametrize("task", [frozen_lake("8x8"), frozen_lake("8x8", gamma=1.0), gridworld(), random_walk(3001)])
def test_the_method_for_large_models_agrees_with_elimination(task, monkeypatch):
    expected = solve(task)
    policy = expected.policy
    monkeypatch.setattr(linear, "QUICK", (-1, 0))
    monkeypatch.setattr(linear, "PATIENT", (-1, 0))
    assert solve(task).v == pytest.approx(expected.v, abs=1e-12)
    assert (solve(task).policy == policy).all()


@pytest.mark.parametrize("gamma", [0.99, 1.0])
def test_a_large_random_model_meets_the_bellman_equation(gamma):
    n, rng = 5_000, np.random.default_rng(0)
    state, action, slot = np.indices((n, 3, 4))
    successor, reward = np.where(slot == 0, n, rng.integers(n, size=slot.shape)), rng.normal(size=slot.shape)
    chances = np.array([0.01, 0.19, 0.3, 0.5])
    outcomes = {"state": state, "action": action, "successor": successor, "reward": reward}
    model = build_model(range(n), range(3), probability=chances, **outcomes)
    v = solve(Task(model, range(n), range(3), gamma, 100)).v
    backed_up = (chances * (reward + gamma * np.append(v, 0)[successor])).sum(axis=2).max(axis=1)
    assert abs(backed_up - v).max() < 1e-12


def test_one_greedy_step_from_the_uniform_values_solves_the_gridworld():
    """Sutton and Barto, figure 4.1."""
    task = gridworld()
    improved = greedy_policy(task, evaluate_policy(task, evenly(task.legal))[0])
    assert dict(zip(task.actions, improved[task.states.index((1, 1))], strict=True)) == {
        "up": 0.5,
        "right": 0,
        "down": 0,
        "left": 0.5,
    }
    distances = [min(row + column, 6 - row - column) for row, column in task.states]
    assert -evaluate_policy(task, improved)[0] == pytest.approx(distances)
    with pytest.raises(McexpError, match="each of 16 states"):
        greedy_policy(task, [0, 1])
