"""Rules with traces, n steps or features against dense readings of their pseudocode, on the episodes they played.

Section numbers are Sutton and Barto's. A table is a weight vector here, with one-hot features.
"""

import numpy as np
import pytest
from scipy.special import softmax

from mcexp.engine import loop
from tests.learning.recorded import (
    ACTIONS,
    ALPHA,
    CAP,
    EPSILON,
    FEATURES,
    GAMMA,
    STATES,
    TARGET,
    assert_same,
    epsilon_greedy,
    greedy,
    replayable,
    spy,
)

LAMBDA = 0.7
BEHAVIOUR = np.random.default_rng(3).dirichlet(np.full(ACTIONS, 8), STATES)
X = np.vstack([FEATURES, np.zeros(FEATURES.shape[1])])  # the last row is for after the episode
START = [1.0, -2.0, 0.5, 3.0]
both_truncations = pytest.mark.parametrize("truncation", ["cut", "bootstrap"])


def following(step, is_last, truncation):
    """The state that a step's target is completed from, or STATES if there is none."""
    return STATES if step[3] is None or (is_last and truncation == "cut") else step[3]


def steps(episode, truncation):
    return [(*step[:3], following(step, t == len(episode) - 1, truncation)) for t, step in enumerate(episode)]


def paths(monkeypatch, line, truncation):
    """The learned table, and for each episode the one-hot x_0 ... x_T of its entries and R_1 ... R_T."""
    chosen = spy(monkeypatch, loop, "act")
    tables, episodes = replayable(f"{line} algorithm.truncation={truncation}")
    unplayed = (action for (_, t, *_), action in chosen if t == CAP)  # what Sarsa would have done after the cap
    width, found = tables.q.shape[1], []
    one_hot = np.eye((STATES + 1) * width)[:, : STATES * width].reshape(STATES + 1, width, -1)
    for episode in episodes:
        last = following(episode[-1], True, truncation)
        x = [one_hot[state, action % width] for state, action, _, _ in episode]
        if last == STATES or "sarsa" in line:
            x.append(one_hot[last, 0 if last == STATES else next(unplayed)])
        else:
            x.append(one_hot[last].mean(axis=0))  # under the uniform policy
        found.append((x, [step[2] for step in episode]))
    return tables.q.ravel(), found


@both_truncations
@pytest.mark.parametrize("n", [3, CAP, CAP + 5])
@pytest.mark.parametrize("algorithm", ["n_step_td", "n_step_sarsa"])
def test_n_step_methods(monkeypatch, algorithm, n, truncation):
    """7.1 and 7.2."""
    learned, episodes = paths(monkeypatch, f"algorithm={algorithm} algorithm.n={n}", truncation)
    w = np.zeros_like(learned)
    for x, rewards in episodes:
        for tau in range(len(rewards)):
            horizon = min(tau + n, len(rewards))
            g = sum(GAMMA ** (i - tau) * rewards[i] for i in range(tau, horizon))
            g += GAMMA ** (horizon - tau) * w @ x[horizon]
            w += ALPHA * (g - w @ x[tau]) * x[tau]
    assert_same(learned, w)


@both_truncations
@pytest.mark.parametrize("trace", ["accumulating", "replacing"])
@pytest.mark.parametrize("algorithm", ["td_lambda", "sarsa_lambda"])
def test_accumulating_and_replacing_traces(monkeypatch, algorithm, trace, truncation):
    """12.2 and 12.7."""
    line = f"algorithm={algorithm} algorithm.lam={LAMBDA} algorithm.trace={trace}"
    learned, episodes = paths(monkeypatch, line, truncation)
    w = np.zeros_like(learned)
    for x, rewards in episodes:
        z = np.zeros_like(w)
        for t, reward in enumerate(rewards):
            z = GAMMA * LAMBDA * z + x[t] if trace == "accumulating" else np.maximum(GAMMA * LAMBDA * z, x[t])
            w += ALPHA * (reward + GAMMA * w @ x[t + 1] - w @ x[t]) * z
    assert_same(learned, w)


@both_truncations
@pytest.mark.parametrize("algorithm", ["td_lambda", "sarsa_lambda"])
def test_dutch_traces_are_the_online_lambda_return(monkeypatch, algorithm, truncation):
    """12.4, which uses no trace: at each horizon, redo the whole episode with truncated lambda-returns."""
    line = f"algorithm={algorithm} algorithm.lam={LAMBDA} algorithm.trace=dutch"
    learned, episodes = paths(monkeypatch, line, truncation)
    w = np.zeros_like(learned)
    for x, rewards in episodes:
        first, estimates = w, []
        for horizon in range(1, len(rewards) + 1):
            estimates.append(w @ x[horizon])
            targets = [estimates[-1]]
            for t in reversed(range(horizon)):
                targets.insert(0, rewards[t] + GAMMA * ((1 - LAMBDA) * estimates[t] + LAMBDA * targets[0]))
            w = first
            for t in range(horizon):
                w = w + ALPHA * (targets[t] - w @ x[t]) * x[t]
    assert_same(learned, w)


@both_truncations
@pytest.mark.parametrize("learn", ["v", "q"])
def test_true_online_prediction_is_the_books_box(monkeypatch, learn, truncation):
    """12.5."""
    line = f"algorithm=td_lambda algorithm.lam={LAMBDA} algorithm.trace=dutch algorithm.learn={learn}"
    learned, episodes = paths(monkeypatch, line, truncation)
    w, width = np.zeros_like(learned), len(learned) // STATES
    for x, rewards in episodes:
        z, old = np.zeros_like(w), 0
        for t, reward in enumerate(rewards):
            v, ahead = w @ x[t], w @ x[t + 1].reshape(STATES, width).mean(axis=1).repeat(width)
            z = GAMMA * LAMBDA * z + (1 - ALPHA * GAMMA * LAMBDA * z @ x[t]) * x[t]
            w += ALPHA * (reward + GAMMA * ahead - old) * z - ALPHA * (v - old) * x[t]
            old = ahead
    assert_same(learned, w)


@both_truncations
@pytest.mark.parametrize("goal", ["prediction", "control"])
def test_retrace(goal, truncation):
    """Munos et al. (2016), algorithm 1."""
    line = f"algorithm=retrace algorithm.goal={goal} algorithm.lam={LAMBDA} algorithm.truncation={truncation}"
    if goal == "control":
        tables, episodes = replayable(f"{line} schedule=constant schedule.value={EPSILON}")
    else:
        tables, episodes = replayable(f"{line} behaviour=uniform", policy=TARGET, behaviour=BEHAVIOUR)
    q = np.zeros((STATES + 1, ACTIONS))
    for episode in episodes:
        z = np.zeros_like(q)
        for state, action, reward, ahead in steps(episode, truncation):
            pi = [greedy(row) for row in q] if goal == "control" else [*TARGET, np.zeros(ACTIONS)]
            b = epsilon_greedy(q[state], EPSILON) if goal == "control" else BEHAVIOUR[state]
            z *= GAMMA * LAMBDA * min(1, pi[state][action] / b[action])
            z[state, action] += 1
            q += ALPHA * (reward + GAMMA * pi[ahead] @ q[ahead] - q[state, action]) * z
    assert_same(tables.q, q[:-1])


def linear(line, truncation, **policies):
    start = str(START).replace(" ", "")
    return replayable(f"{line} algorithm.initial_weights={start} algorithm.truncation={truncation}", **policies)


def returns(episode, g=0.0):
    rewards = np.array([*(step[2] for step in episode), g])
    return [rewards[t:] @ GAMMA ** np.arange(len(rewards) - t) for t in range(len(episode))]


@both_truncations
@pytest.mark.parametrize("visit", ["first", "every"])
def test_gradient_monte_carlo(visit, truncation):
    """9.3."""
    tables, episodes = linear(f"algorithm=gradient_mc algorithm.visit={visit}", truncation)
    w = np.array(START)
    for episode in episodes:
        states = [step[0] for step in episode]
        for t, g in enumerate(returns(episode, w @ X[following(episode[-1], True, truncation)])):
            if visit == "every" or states[t] not in states[:t]:
                w += ALPHA * (g - w @ X[states[t]]) * X[states[t]]
    assert_same(tables.weights, w)


@both_truncations
@pytest.mark.parametrize("off_policy", [False, True])
@pytest.mark.parametrize("algorithm", ["linear_td", "tdc"])
def test_linear_one_step_methods(algorithm, off_policy, truncation):
    """11.1 and 11.7. Without the second weights, TDC is semi-gradient TD(0)."""
    beta, b = 0.05 * (algorithm == "tdc"), BEHAVIOUR if off_policy else TARGET
    line = f"algorithm={algorithm}" + " behaviour=uniform" * off_policy
    tables, episodes = linear(line, truncation, policy=TARGET, behaviour=b)
    w, h = np.array(START), np.zeros(len(START))
    for episode in episodes:
        for state, action, reward, ahead in steps(episode, truncation):
            x, rho = X[state], TARGET[state, action] / b[state, action]
            delta = reward + GAMMA * w @ X[ahead] - w @ x
            w += ALPHA * rho * (delta * x - GAMMA * X[ahead] * (x @ h))
            h += beta * rho * (delta - h @ x) * x
    assert_same(tables.weights, w)
    assert_same(getattr(tables, "h", 0), h)


@pytest.mark.parametrize("baseline", [False, True])
def test_reinforce(baseline):
    """13.3 and 13.4. The actions must also have been drawn from the policy of the time."""
    line = f"algorithm=reinforce algorithm.baseline={baseline} algorithm.baseline_step=0.2 step_size.value={ALPHA}"
    tables, episodes = replayable(f"{line} algorithm.initial_preferences=[2,0,-1]")
    theta, w, surprise, variance = np.tile([2.0, 0, -1], (len(START), 1)), np.zeros(len(START)), 0, 0
    for episode in episodes:
        acting = softmax(X @ theta, axis=1)
        for t, ((state, action, _, _), g) in enumerate(zip(episode, returns(episode), strict=True)):
            delta = g - w @ X[state]
            w += baseline * 0.2 * delta * X[state]
            gradient = np.outer(X[state], np.eye(ACTIONS)[action] - softmax(X[state] @ theta))
            theta += ALPHA * GAMMA**t * delta * gradient
            likeliest = acting[state].max()
            surprise += (action == acting[state].argmax()) - likeliest
            variance += likeliest * (1 - likeliest)
    assert_same(tables.theta, theta)
    assert_same(tables.weights, w)
    assert abs(surprise) < 4 * np.sqrt(variance)
