"""What users' parts keep, and what is reported of them. Most runs are in plain Python, which compiles nothing."""

from dataclasses import replace

import numpy as np
import pytest

import mcexp
from mcexp import McexpError
from mcexp.config.build import build
from mcexp.config.jobs import settings_from
from mcexp.config.making import build_method
from mcexp.engine.loop import Budget
from mcexp.engine.part import Part
from mcexp.engine.program import Program
from mcexp.envs.bandit import bandit
from mcexp.learning.exploration import ucb, ucb_expectation
from mcexp.parts import Table, learn, normal, set_value
from mcexp.runner.trials import run_trials
from mcexp.runner.truth import truth_for
from mcexp.stats.learned import greedy
from tests.support import final, run

ARMS = bandit(means=[1, 2], noise=0)


def trained(task, line="", debug=True, **parts):
    settings = settings_from(f"env=bandit algorithm=q_learning trials=2 episodes=40 checkpoints=2 {line}".split())
    method = replace(build_method(settings, task), **{kind: Part(function) for kind, function in parts.items()})
    program = Program(method, task, Budget(40.0, np.inf), debug)
    return run_trials(replace(build(settings), program=program, truths=[truth_for(method, task)], rollouts=4))


def simulated(reset, step, gamma=1.0):
    return mcexp.Task(mcexp.Simulator(reset, step), ["first", "second"], ["pull"], gamma, 5)


def averaging(agent, state, action, reward, tries: Table, odds: Table):
    tries[state, action] += 1
    odds[state, action] += reward
    set_value(agent, state, action, odds[state, action] / tries[state, action])


@pytest.mark.parametrize("exploration", ["ucb", "softmax"])
def test_a_users_table_is_not_a_built_in_parts(exploration):
    result = trained(ARMS, f"exploration={exploration} schedule=constant schedule.value=1", update=averaging)
    assert result.q.tolist() == [[[1, 2]]] * 2


def test_a_users_parts_share_a_table():
    def counting(state, tries: Table):
        return int(tries[state, 0] >= 3)

    assert trained(ARMS, update=averaging, exploration=counting).visits.tolist() == [[[3, 37]]] * 2


def my_ucb(agent, state, rng, parameter, tries: Table, bounds: Table):
    return ucb(agent, state, rng, parameter, tries, bounds)


my_ucb_expectation = ucb_expectation


def test_a_borrowed_companion_sees_its_owners_tables():
    assert (
        Part(my_ucb).family("exploration")["expectation"].table_keys == Part(my_ucb).table_keys != Part(ucb).table_keys
    )


def test_a_simulator_is_scored_on_its_own_tables():
    def reset(rng, start_values: Table):
        start_values[0, 0] = start_values[0, 0] or normal(rng)
        return 0

    def step(start_values: Table):
        start_values[0, 0] += 1
        return 0, start_values[0, 0], True

    result = trained(simulated(reset, step), "algorithm=mc_prediction")
    # Training's last 20 pulls are centred 9.5 before the checkpoint, and the four rollouts 2.5 after it.
    assert result.by_trial("rollout_return") == pytest.approx(result.by_trial("train_return") + 12)
    assert final(result, "start_value") == pytest.approx(result.v[:, 0])


def setting(agent, state, action, reward):
    set_value(agent, state, action, reward)


def clipping(agent, state, action, reward):
    learn(agent, state, action, reward)
    set_value(agent, state, action, min(agent.q[state, action], 5))


def taking_turns(agent, state, action, reward, calls: Table):
    calls[0, 0] += 1
    if calls[0, 0] % 2:
        set_value(agent, state, action, reward)
    else:
        learn(agent, state, action, reward)


def counting_by_itself(agent, state, action, reward):
    agent.visits[state, action] += 1
    set_value(agent, state, action, reward)


@pytest.mark.parametrize("rule", [setting, clipping, taking_turns, counting_by_itself])
def test_each_update_is_reported_once(rule):
    result = trained(bandit(means=[1], noise=0), debug=rule is not taking_turns, update=rule)
    assert result.visits.tolist() == [[[40]]] * 2
    assert final(result, "coverage").tolist() == [1, 1]


def test_set_value_leaves_the_step_size_alone():
    def spoiling(agent, state, action, reward):
        set_value(agent, state, action, 0.0)
        learn(agent, state, action, reward)

    assert trained(bandit(means=[1], noise=0), "step_size=sample_average", update=spoiling).q[0, 0, 0] == 1 / 40


def test_a_state_that_was_set_is_no_guess():
    endless = mcexp.finite_task([("here", "stay", 1, "here", 1)], gamma=0.5, max_steps=3)
    assert not any("never updated" in note for note in trained(endless, update=setting).notes)


@pytest.mark.parametrize(("rewards", "gamma", "seen"), [((0, 1), 0, True), ((1, -1), 1, True), ((0, 0), 1, False)])
@pytest.mark.parametrize("algorithm", ["q_learning", "mc_control"])
def test_a_reward_is_seen_whatever_it_adds_to_the_return(algorithm, rewards, gamma, seen):
    task = simulated(lambda: 0, lambda state: (1, rewards[state], state == 1), gamma)
    assert any("ever saw a reward" in note for note in trained(task, f"algorithm={algorithm}").notes) != seen


def test_pictures_tell_tiny_values_apart_as_the_solver_does():
    result = run("env=bandit env.means=[1e-10,5e-10] trials=1 episodes=10 debug=true")
    assert greedy(result).optimal.tolist() == [[False, True]]


def choose(state):
    return 0


def choose_expectation(state, temperature):
    return 0.0


def test_an_argument_that_is_not_offered_is_named():
    def roll(state, time):
        return 0, 0.0, True

    with pytest.raises(McexpError, match=r"counts\.py, line \d+: roll takes `time`, .* state, action, rng"):
        trained(simulated(lambda: 0, roll))
    with pytest.raises(McexpError, match="choose_expectation takes `temperature`"):
        trained(ARMS, "algorithm=expected_sarsa", exploration=choose)
