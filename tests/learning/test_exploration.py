import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mcexp.engine.agent import greedy_probability, set_value, state_value
from mcexp.engine.rng import streams
from mcexp.engine.state import Shared, agent_of, fresh_memory, legal_lists
from mcexp.learning import exploration, schedules

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # the generator's words are meant to wrap


def agent_with(values, random_ties=True):
    """One state. None marks an illegal action."""
    legal = np.array([[[value is not None for value in values]]])
    shared = Shared(*legal_lists(legal), np.zeros((1, 0, 0)), 1.0, 1, random_ties, False)
    agent = agent_of(fresh_memory(1, shared, True, 0.0), 0, shared, True, True, None, ())
    for action, value in enumerate(values):
        if value is not None:
            set_value(agent, 0, action, value)
    return agent


SOFT = np.exp([0, 2, 1]) / np.exp([0, 2, 1]).sum()


@pytest.mark.parametrize(
    ("rule", "values", "parameter", "random_ties", "expected"),
    [
        ("epsilon_greedy", [1, 0, 1], 0.0, True, [0.5, 0, 0.5]),
        ("epsilon_greedy", [1, 0, 1], 0.0, False, [1, 0, 0]),
        ("epsilon_greedy", [0, 1, 0, 0], 0.2, True, [0.05, 0.85, 0.05, 0.05]),
        ("epsilon_greedy", [-1, None, -2], 0.5, True, [0.75, 0, 0.25]),
        ("epsilon_greedy", [0, 1], 1.0, True, [0.5, 0.5]),
        ("softmax", [0, 1, 0.5], 0.5, True, SOFT),
        ("softmax", [5000, 5001, None, 5000.5], 0.5, True, np.insert(SOFT, 2, 0)),
        ("softmax", [1, 0, 1], 0.0, True, [0.5, 0, 0.5]),
    ],
)
def test_actions_probabilities_and_expectations_agree(rule, values, parameter, random_ties, expected):
    agent, stream, expected = agent_with(values, random_ties), streams(0, range(1))[0], np.array(expected)
    tables = [np.zeros(agent.q.shape)] if rule == "softmax" else []
    choose, probability, expectation = (
        getattr(exploration, rule + end) for end in ("", "_probability", "_expectation")
    )
    counts = np.bincount([choose(agent, 0, stream, parameter, *tables) for _ in range(4000)], minlength=len(values))
    assert (abs(counts - 4000 * expected) <= 4 * np.sqrt(4000 * expected * (1 - expected))).all()
    legal = [action for action, value in enumerate(values) if value is not None]
    assert [probability(agent, 0, action, parameter, *tables) for action in legal] == pytest.approx(expected[legal])
    assert expectation(agent, 0, parameter, *tables) == pytest.approx(sum(expected[a] * values[a] for a in legal))


def test_ucb_tries_everything_and_then_follows_its_bound():
    values, stream = [0.0, None, 1.0, 0.5], streams(0, range(1))[0]
    agent, tables = agent_with(values), np.zeros((2, 1, 4))
    assert sorted(exploration.ucb(agent, 0, stream, 2.0, *tables) for _ in range(3)) == [0, 2, 3]
    tries = {0: 1, 2: 1, 3: 1}
    for t in range(4, 200):
        best = max(tries, key=lambda a: values[a] + 2 * math.sqrt(math.log(t) / tries[a]))
        assert exploration.ucb_expectation(agent, 0, 2.0, *tables) == values[best]
        assert exploration.ucb(agent, 0, stream, 2.0, *tables) == best
        tries[best] += 1


def test_ucb_breaks_ties_evenly():
    stream, agents = streams(0, range(1))[0], (agent_with([0, 0, 0]) for _ in range(900))
    firsts = [exploration.ucb(agent, 0, stream, 1.0, *np.zeros((2, 1, 3))) for agent in agents]
    assert stats.chisquare(np.bincount(firsts)).pvalue > 1e-3


VALUES = st.sampled_from([0.0, 1.0, -1.0, 0.5, 5e-324, 1e-200, -1e-200, 1 + 2**-52, 1.7e308, -1.7e308])


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), VALUES | st.floats(-2, 2)), max_size=25), st.booleans())
def test_the_kept_policy_is_always_the_argmax(updates, random_ties):
    agent = agent_with([0, 0, 0, 0], random_ties)
    for action, value in updates:
        set_value(agent, 0, action, value)
        row = agent.q[0]
        best = row == row.max() if random_ties else np.arange(4) == row.argmax()
        assert [greedy_probability(agent, 0, a) for a in range(4)] == list(best / best.sum())
        assert state_value(agent, 0) == row.max()


def test_schedules_follow_their_formulas():
    assert [schedules.power(k, 1000, 0.5) for k in (0, 3000)] == [1, 0.5]
    assert schedules.power(1000, 1000, 2) == 0.25
    assert [schedules.glie(k, 10_000) for k in (0, 9_999, 19_999)] == [1, 1, 0.5]
    assert [schedules.linear(p, 1, 0.2, 0.5) for p in (0, 0.25, 0.5, 0.9)] == pytest.approx([1, 0.6, 0.2, 0.2])
    assert [schedules.exponential(k, 0.8, 0.15, 0.5) for k in (0, 2, 3)] == [0.8, 0.2, 0.15]
    assert [schedules.visits(n, 100) for n in (0, 300)] == [1, 0.25]
