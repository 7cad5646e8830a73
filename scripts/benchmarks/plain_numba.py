"""The peer: the loop a careful researcher writes for Numba, with an inline generator, an argmax and a search per step.

`method` is a compile-time constant, so each method is compiled as if it had been written alone. This file
imports nothing of mcexp, since the hand-written sweep uses it too.
"""

from functools import cache

import numba
import numpy as np

from benchmarks.peers.chance import below, normal, search, seeded, uniform

END = -1


def tables_from_model(model):
    """(start, cumulative, successor, reward, legal, n_legal), dense over [state, action, outcome]."""
    counts = np.diff(model.offsets)
    pair = np.repeat(np.arange(len(counts)), counts)
    place = pair, np.arange(len(pair)) - model.offsets[pair]
    probability, reward = np.zeros((2, len(counts), counts.max()))
    successor = np.zeros(probability.shape, np.int64)
    probability[place], reward[place] = model.probability, model.reward
    successor[place] = np.where(model.successor == model.end, END, model.successor)
    shape = model.n_states, model.n_actions, -1
    return _tables(model.start, *(table.reshape(shape) for table in (probability, successor, reward)))


def tables_from_gymnasium(env):
    table = env.unwrapped.P
    shape = (len(table), len(table[0]), max(len(outcomes) for row in table.values() for outcomes in row.values()))
    probability, reward, successor = np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int64)
    for state, row in table.items():
        for action, outcomes in row.items():
            for k, (chance, following, gain, terminated) in enumerate(outcomes):
                probability[state, action, k], reward[state, action, k] = chance, gain
                successor[state, action, k] = END if terminated else following
    return _tables(env.unwrapped.initial_state_distrib, probability, successor, reward)


def _tables(start, probability, successor, reward):
    legal, cumulative = probability.sum(axis=2) > 0, probability.cumsum(axis=2)
    cumulative[cumulative > 1 - 1e-12] = 1
    return (start.cumsum() / start.sum(), cumulative, successor, reward, np.argsort(~legal, stable=True), legal.sum(1))


@numba.njit(forceinline=True, _nrt=False)
def nth(legal, s, k):
    """The k-th legal action. `legal` is None where all are."""
    return k if legal is None else legal[s, k]


@numba.njit(inline="always")
def greedy(rng, q, legal, n_legal, s):
    """The argmax, with ties broken at random."""
    highest, tied, best = -np.inf, 0, 0
    for k in range(n_legal[s]):
        highest = max(highest, q[s, nth(legal, s, k)])
    for k in range(n_legal[s]):
        if q[s, nth(legal, s, k)] == highest:
            tied, best = tied + 1, k
    if tied > 1:
        for _ in range(below(rng, tied)):
            best -= 1
            while q[s, nth(legal, s, best)] != highest:
                best -= 1
    return nth(legal, s, best)


@numba.njit(inline="always")
def summarise(q, legal, n_legal, s):
    """The highest value, how many actions have it, and the mean value."""
    highest, tied, total = -np.inf, 0, 0.0
    for k in range(n_legal[s]):
        value = q[s, nth(legal, s, k)]
        total += value
        if value > highest:
            highest, tied = value, 1
        elif value == highest:
            tied += 1
    return highest, tied, total / n_legal[s]


@cache
def trainer(method="mc_control", schedule="constant", step_size="sample_average"):
    """`train(*tables, policy, gamma, cap, noise, q, n, first, last, budget, seed)`: episodes first to last - 1.

    It updates `q` and `n` in place, and returns the steps taken and the sum of the discounted returns.
    `policy` is what prediction evaluates; the behaviour is then uniform or, on-policy, `policy` itself.
    """
    one_step = method in ("td0", "sarsa", "expected_sarsa", "q_learning")
    sampled = method in ("ordinary", "weighted", "per_decision", "discounting_aware")
    predicts = sampled or method in ("mc_prediction", "td0")
    off_control, exploring_starts, episode_sum = (
        method == m for m in ("off_policy_control", "mc_es", "mc_episode_sum")
    )
    sarsa, expected, ordinary = method == "sarsa", method == "expected_sarsa", method == "ordinary"
    per_decision, aware = method == "per_decision", method == "discounting_aware"
    averages = off_control or aware or method == "weighted"
    every = episode_sum or off_control
    curve = ("constant", "power", "glie", "linear", "exponential", "greedy", "visits").index(schedule)
    forgetting = ("sample_average", "constant", "harmonic", "polynomial").index(step_size)

    def train(start, cumulative, successor, reward, legal, n_legal, policy, gamma, cap, noise, q, n, *span):
        trace = np.empty(cap, np.int64), np.empty(cap, np.int64), np.empty(cap), np.empty(cap)
        counts = np.zeros(q.shape, np.int64), np.full(q.shape, -1), np.zeros(len(q))
        lookups = np.flatnonzero(n_legal), policy, policy.cumsum(axis=1) * (1 + 1e-12)
        model = start, cumulative, successor, reward, None if (n_legal % legal.shape[1] == 0).all() else legal
        return loop(*model, n_legal, gamma, cap, noise, q, n, trace, counts, lookups, (*span[:3], seeded(span[3])))

    # Without reference counts, which would cost the inlined helpers a third of their speed.
    @numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
    def loop(
        start, cumulative, successor, reward, legal, n_legal, gamma, cap, noise, q, n, trace, counts, lookups, span
    ):
        states, actions, rewards, chances = trace
        first_time, seen_in, arrivals = counts
        live, policy, choices = lookups
        first, last, budget, rng = span
        steps, collected = 0, 0.0

        def epsilon_at(k):
            if curve == 0:
                return 0.1
            if curve == 1:
                return (1000 / (1000 + k)) ** 0.5
            if curve == 2:
                return min(1.0, 10_000 / (k + 1))
            if curve == 3:
                return 1 - k / budget
            return max(0.01, 0.9999 ** float(k)) if curve == 4 else 0.0

        def update(s, a, target):
            n[s, a] += 1
            if forgetting == 0:
                alpha = 1 / n[s, a]
            elif forgetting == 1:
                alpha = 0.1
            else:
                alpha = 8 / (n[s, a] + 7) if forgetting == 2 else n[s, a] ** -0.75
            q[s, a] += alpha * (target - q[s, a])

        def act(s, epsilon):
            if predicts and not sampled:
                return search(rng, choices[s])
            if curve == 6:
                epsilon = 100 / (100 + arrivals[s])
                arrivals[s] += 1
            if sampled or uniform(rng) < epsilon:
                return nth(legal, s, below(rng, n_legal[s]))
            return greedy(rng, q, legal, n_legal, s)

        for episode in range(first, last):
            epsilon = epsilon_at(episode)
            if exploring_starts:
                s = live[below(rng, len(live))]
                a = nth(legal, s, below(rng, n_legal[s]))
            else:
                s = search(rng, start)
                a = act(s, epsilon)
            t, discount = 0, 1.0
            while True:
                k = search(rng, cumulative[s, a])
                following, r = successor[s, a, k], reward[s, a, k]
                if noise:
                    r += noise * normal(rng)
                collected, discount, column = collected + discount * r, discount * gamma, 0 if predicts else a
                over, next_a = following == END or t + 1 == cap, 0
                if one_step:
                    if following == END:
                        ahead = 0.0
                    elif sarsa:
                        next_a = act(following, epsilon)
                        ahead = q[following, next_a]
                    elif predicts:
                        ahead = q[following, 0]
                    else:
                        highest, _, mean = summarise(q, legal, n_legal, following)
                        ahead = epsilon * mean + (1 - epsilon) * highest if expected else highest
                    update(s, column, r + gamma * ahead)
                else:
                    states[t], actions[t], rewards[t] = s, a, r
                    if off_control:
                        highest, tied, _ = summarise(q, legal, n_legal, s)
                        chances[t] = epsilon / n_legal[s] + (1 - epsilon) * (q[s, a] == highest) / tied
                    if not every and seen_in[s, column] != episode:
                        seen_in[s, column], first_time[s, column] = episode, t
                t += 1
                if over:
                    break
                s, a = following, next_a if sarsa else act(following, epsilon)
            steps += t
            if one_step:
                continue
            g, weight = q[following, 0] if predicts and following != END else 0.0, 1.0
            if episode_sum:
                for k in range(t - 1, -1, -1):
                    g = rewards[k] + gamma * g
            for k in range(t - 1, -1, -1):
                s, a = states[k], actions[k]
                column = 0 if predicts else a
                if aware:
                    going_on = gamma * weight
                    weight = 1 - gamma + going_on
                    g = rewards[k] + (going_on / weight * g if going_on else 0.0)
                elif not episode_sum:
                    g = rewards[k] + gamma * g
                if per_decision:
                    g *= policy[s, a] * n_legal[s]
                elif sampled:
                    weight *= policy[s, a] * n_legal[s]
                if averages and weight == 0 and not aware:
                    break
                if every or first_time[s, column] == k:
                    if not averages:
                        update(s, column, weight * g if ordinary else g)
                    elif weight > 0:
                        n[s, column] += weight
                        q[s, column] += weight / n[s, column] * (g - q[s, column])
                if off_control:
                    highest, tied, _ = summarise(q, legal, n_legal, s)
                    weight *= (q[s, a] == highest) / tied / chances[k]
        return steps, collected

    return train


@numba.njit(cache=True)
def darts(n, rng):
    """The running mean of 4 for each dart inside the quarter circle."""
    estimate = 0.0
    for k in range(1, n + 1):
        x, y = uniform(rng), uniform(rng)
        estimate += (4.0 * (x * x + y * y <= 1) - estimate) / k
    return estimate
