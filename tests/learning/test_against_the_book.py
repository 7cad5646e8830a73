"""The compiled loop against a plain reading of Sutton and Barto's boxes, on the very episodes that it played."""

from collections import defaultdict

import numpy as np
import pytest

from tests.learning.recorded import ACTIONS, ALPHA, EPSILON, GAMMA, STATES, TARGET, epsilon_greedy, greedy, played


def power(k):
    return (1000 / (1000 + k)) ** 0.5


def test_on_policy_control():
    q, episodes = played("algorithm=mc_control schedule=constant schedule.value=0.3")
    book, returns, greedy_steps, expected = np.zeros_like(q), defaultdict(list), 0, []
    for episode in episodes:
        for state, action, _, _ in episode:
            greedy_steps += greedy(book[state])[action] > 0
            expected.append(epsilon_greedy(book[state], EPSILON)[greedy(book[state]) > 0].sum())
        g, pairs = 0, [step[:2] for step in episode]
        for t in reversed(range(len(episode))):
            g = GAMMA * g + episode[t][2]
            if pairs[t] not in pairs[:t]:
                returns[pairs[t]].append(g)
                book[pairs[t]] = np.mean(returns[pairs[t]])
    np.testing.assert_allclose(q, book, atol=1e-12)
    chances = np.array(expected)
    assert abs(greedy_steps - chances.sum()) < 4 * np.sqrt((chances * (1 - chances)).sum())


def test_off_policy_control():
    q, episodes = played("algorithm=off_policy_control")
    book, c = np.zeros_like(q), np.zeros_like(q)
    for k, episode in enumerate(episodes):
        b, g, w = [epsilon_greedy(row, power(k)) for row in book], 0, 1
        for state, action, reward, _ in reversed(episode):
            g = GAMMA * g + reward
            c[state, action] += w
            book[state, action] += w / c[state, action] * (g - book[state, action])
            if action != book[state].argmax():
                break
            w /= b[state][action]
    np.testing.assert_allclose(q, book, atol=1e-12)


@pytest.mark.parametrize("sampling", ["ordinary", "weighted", "per_decision", "discounting_aware"])
def test_off_policy_prediction_is_the_books_sums(sampling):
    line = f"algorithm=off_policy_prediction algorithm.sampling={sampling} algorithm.truncation=cut"
    v, episodes = played(line, policy=TARGET, debug=sampling != "weighted")
    above, below = np.zeros((2, STATES))
    for episode in episodes:
        states = [step[0] for step in episode]
        for state in set(states):
            tail = episode[states.index(state) :]
            rho = np.cumprod([TARGET[s, a] * ACTIONS for s, a, _, _ in tail])
            rewards, discounts = np.array([step[2] for step in tail]), GAMMA ** np.arange(len(tail))
            horizons = rho * discounts * np.append(np.full(len(tail) - 1, 1 - GAMMA), 1)
            top, bottom = {
                "ordinary": (rho[-1] * discounts @ rewards, 1),
                "weighted": (rho[-1] * discounts @ rewards, rho[-1]),
                "per_decision": (rho * discounts @ rewards, 1),
                "discounting_aware": (horizons @ rewards.cumsum(), horizons.sum()),
            }[sampling]
            above[state] += top
            below[state] += bottom
    np.testing.assert_allclose(v[:, 0], above / below, atol=1e-12)


@pytest.mark.parametrize("algorithm", ["q_learning", "expected_sarsa", "sarsa"])
def test_one_step_control(algorithm):
    q, episodes = played(f"algorithm={algorithm} step_size=constant algorithm.truncation=cut")
    book = np.zeros_like(q)
    for k, episode in enumerate(episodes):
        for t, (state, action, reward, following) in enumerate(episode):
            if t == len(episode) - 1:
                ahead = 0
            elif algorithm == "sarsa":
                ahead = book[following, episode[t + 1][1]]
            else:
                ahead = book[following] @ epsilon_greedy(book[following], power(k) * (algorithm != "q_learning"))
            book[state, action] += ALPHA * (reward + GAMMA * ahead - book[state, action])
    np.testing.assert_allclose(q, book, atol=1e-12)
