"""Rules that plan or draw their own chance, against plain readings of them, on the same episodes and draws."""

from itertools import islice, pairwise

import numpy as np
import pytest

from mcexp import finite_task
from mcexp.learning import dyna, model_based, temporal_difference, tree_search
from tests.learning.recorded import ACTIONS, ALPHA, CAP, GAMMA, STATES, Recorded, assert_same, replayable, spy
from tests.support import train

both_truncations = pytest.mark.parametrize("truncation", ["cut", "bootstrap"])


def transitions(episodes, truncation="bootstrap"):
    """Every step, with STATES for the next state if nothing follows."""
    for episode in episodes:
        for t, (state, action, reward, ahead) in enumerate(episode):
            yield state, action, reward, STATES if ahead is None or (t == CAP - 1 and truncation == "cut") else ahead


@both_truncations
def test_double_q(monkeypatch, truncation):
    """Sutton and Barto, 6.7."""
    coins = spy(monkeypatch, temporal_difference, "below")
    tables, episodes = replayable(f"algorithm=double_q algorithm.ties=first algorithm.truncation={truncation}")
    q = np.zeros((2, STATES + 1, ACTIONS))
    for (state, action, reward, ahead), (_, i) in zip(transitions(episodes, truncation), coins, strict=True):
        q[i, state, action] += ALPHA * (reward + GAMMA * q[1 - i, ahead, q[i, ahead].argmax()] - q[i, state, action])
    assert_same(tables.estimates, q)
    assert_same(tables.q, q.mean(axis=0)[:-1])
    assert {sides for (_, sides), _ in coins} == {2}


@both_truncations
def test_dyna_q(monkeypatch, truncation):
    """Sutton and Barto, 8.2. A draw picks among the states, or a state's actions, in the order first seen."""
    calls = spy(monkeypatch, dyna, "below")
    tables, episodes = replayable(f"algorithm=dyna_q algorithm.planning_steps=3 algorithm.truncation={truncation}")
    q, model, draws = np.zeros((STATES + 1, ACTIONS)), {}, iter(calls)

    def pick(options):
        (_, among), number = next(draws)
        assert among == len(options)
        return list(options)[number]

    def update(state, action):
        reward, ahead = model[state][action]
        q[state, action] += ALPHA * (reward + GAMMA * q[ahead].max() - q[state, action])

    for state, action, reward, ahead in transitions(episodes, truncation):
        model.setdefault(state, {})[action] = reward, ahead
        update(state, action)
        for _ in range(3):
            remembered = pick(model)
            update(remembered, pick(model[remembered]))
    assert_same(tables.q, q[:-1])
    assert next(draws, None) is None


def test_dyna_q_plus(monkeypatch):
    """Sutton and Barto, 8.3, with its footnote on the actions never tried."""
    states, actions = spy(monkeypatch, dyna, "below"), spy(monkeypatch, dyna, "random_action")
    tables, episodes = replayable("algorithm=dyna_q_plus algorithm.planning_steps=2 algorithm.kappa=0.1")
    q, model, draws = np.zeros((STATES + 1, ACTIONS)), {}, zip(states, actions, strict=True)
    for now, (state, action, reward, ahead) in enumerate(transitions(episodes), 1):
        model.setdefault(state, dict.fromkeys(range(ACTIONS), (0, state, 0)))[action] = reward, ahead, now
        replays = [(list(model)[number], replayed) for (_, number), (_, replayed) in islice(draws, 2)]
        for s, a in [(state, action), *replays]:
            reward, ahead, then = model[s][a]
            q[s, a] += ALPHA * (reward + 0.1 * np.sqrt(now - then) + GAMMA * q[ahead].max() - q[s, a])
    assert_same(tables.q, q[:-1])


def histories(episodes):
    """Each episode, with the counts [state, action, next] and the rewards of each pair from before it."""
    counts, rewards = np.zeros((STATES, ACTIONS, STATES + 1)), {pair: [] for pair in np.ndindex(STATES, ACTIONS)}
    for episode in episodes:
        yield episode, counts, rewards
        for state, action, reward, ahead in transitions([episode]):
            counts[state, action, ahead] += 1
            rewards[state, action].append(reward)


def assert_follows(episode, plan):
    for t, (state, action, _, _) in enumerate(episode):
        assert plan[t][state, action] > plan[t][state].max() - 1e-9


@pytest.mark.parametrize(("scale", "max_reward"), [(1, 1), (0.1, 4), (0.1, 0.01)])
@pytest.mark.parametrize("bonus", ["simplified", "hoeffding"])
def test_ucbvi(bonus, scale, max_reward):
    """Azar, Osband and Munos (2017), algorithm 2, in units of the largest reward."""
    line = f"algorithm=ucbvi algorithm.bonus={bonus} algorithm.scale={scale} algorithm.max_reward={max_reward}"
    tables, episodes = replayable(line)
    for episode, counts, rewards in histories(episodes):
        tried, n = counts.any(axis=2), np.maximum(counts.sum(axis=2), 1)
        r = np.reshape([sum(seen) for seen in rewards.values()], n.shape) / n
        unit, v, plan = max(max_reward, r.max()), np.zeros(STATES), []
        for left in range(1, CAP + 1):
            h = unit * (1 - GAMMA**left) / (1 - GAMMA)
            extra = unit / np.sqrt(n) + h / n if bonus == "simplified" else h / np.sqrt(n)
            plan.insert(0, np.where(tried, np.minimum(h, r + scale * extra + GAMMA * counts[..., :-1] @ v / n), h))
            v = plan[0].max(axis=1)
        assert_follows(episode, plan)
    assert_same(tables.plan[:CAP, :STATES], plan)


@pytest.mark.parametrize("reward_prior", ["normal", "normal_gamma"])
def test_psrl(monkeypatch, reward_prior):
    """Osband, Russo and Van Roy (2013), with the conjugate posteriors as textbooks have them."""
    calls = [spy(monkeypatch, model_based, name) for name in ("dirichlet", "normal", "gamma")]
    tables, episodes = replayable(f"algorithm=psrl algorithm.prior=2 algorithm.reward_prior={reward_prior}")
    dirichlets, normals, gammas = map(iter, calls)
    for episode, counts, rewards in histories(episodes):
        p, r = np.zeros_like(counts), np.zeros((STATES, ACTIONS))
        for pair, seen in rewards.items():
            (_, concentration, p[pair]), _ = next(dirichlets)
            assert_same(concentration, counts[pair] + np.append(np.full(STATES, 2 / STATES), 0))
            n, mean, prior_mean, precision = len(seen), np.mean(seen or 0), 0, 1
            if reward_prior == "normal_gamma":
                (_, shape), drawn = next(gammas)
                assert shape == 1 + n / 2
                prior_mean, precision = 1, drawn / (1 + n * np.var(seen or 0) / 2 + n * (mean - 1) ** 2 / (2 * n + 2))
            r[pair] = (prior_mean + n * mean) / (n + 1) + next(normals)[1] / np.sqrt((n + 1) * precision)
        plan = [r]
        while len(plan) < CAP:
            plan.insert(0, r + GAMMA * p[..., :-1] @ plan[0].max(axis=1))
        assert_follows(episode, plan)
    assert_same(tables.plan[:CAP, :STATES], plan)


@pytest.mark.parametrize("depth", [3, 100])
def test_mcts(monkeypatch, depth):
    """UCT over states: select by the bound, add one state, roll out at random, and average the returns."""
    world, simulations, c = Recorded(), 4, 0.5

    def outcomes(state, action):
        ways = zip(world.moves[state, action], [*range(STATES), None], strict=True)
        return [(p, ahead, world.rewards[state, action]) for p, ahead in ways]

    task = finite_task(outcomes, states=range(STATES), actions=range(ACTIONS), gamma=GAMMA, max_steps=CAP)
    calls, rolled = spy(monkeypatch, tree_search, "simulate"), spy(monkeypatch, tree_search, "random_action")
    line = f"algorithm=mcts algorithm.simulations={simulations} algorithm.depth={depth} algorithm.c={c}"
    tables = train(task, line, 20, debug=True)
    returns, tries, seen, roots = np.zeros((STATES, ACTIONS)), np.zeros((STATES, ACTIONS)), [0], []
    while calls:
        _, first, state, _, _ = calls[0][0]
        roots.append((first, state))
        q, path, rewards, in_tree = returns / np.maximum(tries, 1), [], [], True
        for t in range(first, min(first + depth, CAP)):
            (_, *asked, action, _), (ahead, reward) = calls.pop(0)
            assert asked == [t, state]
            if in_tree:
                n, width = tries[state], c * (max(seen) - min(seen))
                bounds = np.where(n, q[state] + width * np.sqrt(np.log(max(n.sum(), 1)) / np.maximum(n, 1)), np.inf)
                assert bounds[action] >= bounds.max() - 1e-9
                in_tree = n.any()
                tries[state, action] += 1
                path.append((state, action))
            else:
                assert action == rolled.pop(0)[1]
            rewards.append(reward)
            if (state := ahead) == STATES:
                break
        for k, pair in enumerate(path):
            seen.append(rewards[k:] @ GAMMA ** np.arange(len(rewards) - k))
            returns[pair] += seen[-1]
    assert_same(tables.q, returns / np.maximum(tries, 1))
    moves = roots[::simulations]
    assert roots == [move for move in moves for _ in range(simulations)]
    assert sum(t == 0 for t, _ in moves) == 20
    assert all(t in (0, before + 1) for (before, _), (t, _) in pairwise(moves))
