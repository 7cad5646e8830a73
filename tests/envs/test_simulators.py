"""Each model against a simulator that shares no code with it."""

import math
import random
from collections import Counter
from itertools import product

import gymnasium as gym
import numpy as np
import pytest

from mcexp import McexpError
from mcexp.engine.rng import streams
from mcexp.envs.blackjack import blackjack
from mcexp.envs.cliff import cliff
from mcexp.envs.darts import pi
from mcexp.envs.gambler import gambler
from mcexp.envs.gridworlds import gridworld, two_goals, windy
from mcexp.envs.infinite_variance import infinite_variance
from mcexp.envs.lake import frozen_lake
from mcexp.envs.racetrack import racetrack
from mcexp.envs.random_walk import random_walk
from mcexp.envs.taxi import taxi
from mcexp.mdp.solution import solve


def outcomes(task, state, action):
    """(next label or None, reward) -> probability."""
    model, pair, found = task.model, state * task.n_actions + action, Counter()
    labels = task.states
    for entry in range(model.offsets[pair], model.offsets[pair + 1]):
        following = None if model.successor[entry] == model.end else labels[model.successor[entry]]
        found[following, model.reward[entry]] += model.probability[entry]
    return found


def assert_same_law(draws):
    """`draws` holds (expected probabilities, samples). One pooled chi-square, within five standard errors."""
    excess = variance = 0.0
    for expected, samples in draws:
        seen, n, k = Counter(samples), len(samples), len(expected)
        assert seen.keys() <= expected.keys()
        excess += sum((seen[key] - n * p) ** 2 / (n * p) for key, p in expected.items()) - (k - 1)
        variance += 2 * (k - 1) + (sum(1 / p for p in expected.values()) - k * k - 2 * k + 2) / n
    assert excess <= 5 * math.sqrt(abs(variance)) + 5**2  # Laurent and Massart's bound, which holds for few cells


def assert_simulates(task, step, repeats):
    assert_same_law(
        (outcomes(task, s, a), [step(task.states[s], task.actions[a]) for _ in range(repeats)])
        for s, a in np.argwhere(task.legal[: len(task.states)]).tolist()
    )


def assert_starts(task, samples, hidden=()):
    labels = [*task.states, *hidden]
    assert_same_law([({labels[s]: p for s, p in enumerate(task.model.start) if p}, samples)])


@pytest.mark.parametrize(
    ("make", "name", "arguments", "repeats"),
    [
        (frozen_lake, "FrozenLake-v1", {}, 200),
        (lambda: frozen_lake(slippery=False), "FrozenLake-v1", {"is_slippery": False}, 2),
        (lambda: frozen_lake("8x8"), "FrozenLake8x8-v1", {}, 40),
        (cliff, "CliffWalking-v1", {}, 2),
        (lambda: cliff(slippery=True), "CliffWalking-v1", {"is_slippery": True}, 40),
        (taxi, "Taxi-v4", {}, 1),
        (lambda: taxi(rainy=True), "Taxi-v4", {"is_rainy": True}, 5),
    ],
)
def test_gymnasiums_own_step(make, name, arguments, repeats):
    task, env = make(), gym.make(name, **arguments).unwrapped
    env.reset(seed=0)

    def step(state, action):
        env.s = task.states.index(state)
        following, reward, terminated, _, _ = env.step(task.actions.index(action))
        return None if terminated else task.states[following], reward

    assert_simulates(task, step, repeats)
    assert_starts(task, [task.states[env.reset()[0]] for _ in range(2000)])


def test_taxis_labels():
    task, env = taxi(), gym.make("Taxi-v4").unwrapped
    assert task.states[env.encode(3, 1, 2, 0)] == (3, 1, "Y", "R")
    assert outcomes(task, task.states.index((4, 3, "taxi", "B")), task.actions.index("dropoff")) == {(None, 20): 1}


def test_blackjack_with_cards():
    rng = random.Random(0)

    def card():
        return min(rng.randint(1, 13), 10)

    def count(cards):
        soft = 1 in cards and sum(cards) <= 11
        return sum(cards) + 10 * soft, soft

    def step(state, action):
        total, shown, usable = state
        cards, dealer = ([1, total - 11] if total > 12 and usable else [1, 1] if usable else [total], [shown, card()])
        if action == "hit":
            total, usable = count([*cards, card()])
            return (None, -1) if total > 21 else ((total, shown, usable), 0)
        while count(dealer)[0] < 17:
            dealer.append(card())
        return None, 1 if count(dealer)[0] > 21 else np.sign(total - count(dealer)[0])

    def deal():
        cards = [card(), card()]
        if count(cards)[0] == 21:
            return "natural"
        while count(cards)[0] < 12:
            cards.append(card())
        return count(cards)[0], card(), count(cards)[1]

    task = blackjack()
    assert_simulates(task, step, 150)
    assert_starts(task, [deal() for _ in range(30_000)], hidden=["natural"])
    assert_same_law([(outcomes(task, 200, 0), [(None, {card(), card()} != {1, 10}) for _ in range(20_000)])])


@pytest.mark.parametrize(
    ("make", "shape", "start", "goals", "cost", "wind"),
    [
        (gridworld, (4, 4), None, {(0, 0): -1, (3, 3): -1}, -1, "0000"),
        (two_goals, (4, 4), (0, 0), {(2, 0): 1, (3, 3): 5}, 0, "0000"),
        (windy, (7, 10), (3, 0), {(3, 7): -1}, -1, "0001112210"),
    ],
)
def test_the_grids(make, shape, start, goals, cost, wind):
    def step(cell, action):
        row = cell[0] + (action == "down") - (action == "up") - int(wind[cell[1]])
        column = cell[1] + (action == "right") - (action == "left")
        cell = tuple(np.clip((row, column), 0, np.subtract(shape, 1)).tolist())
        return (None, goals[cell]) if cell in goals else (cell, cost)

    task = make()
    assert_simulates(task, step, 1)
    assert_starts(task, [start] if start else [cell for cell in np.ndindex(shape) if cell not in goals])


def test_the_coin_games():
    rng = random.Random(0)

    def walk(letter, _):
        following = "<ABCDE>"["<ABCDE>".index(letter) + rng.choice([-1, 1])]
        return (following, 0) if following.isalpha() else (None, following == ">")

    def bet(capital, stake):
        capital += stake if rng.random() < 0.4 else -stake
        return (capital, 0) if 0 < capital < 100 else (None, capital == 100)

    def loop(state, action):
        return (None, 0) if action == "right" else (state, 0) if rng.random() < 0.9 else (None, 1)

    assert_simulates(random_walk(), walk, 2000)
    assert_starts(random_walk(), ["C"])
    assert_simulates(gambler(), bet, 20)
    assert_simulates(infinite_variance(), loop, 5000)


@pytest.mark.parametrize("track", ["bend", "chicane"])
def test_the_racetrack_by_small_steps_along_the_path(track):
    rng, task = random.Random(0), racetrack(track)
    marks = {(r, c): mark for r, row in enumerate(task.layout.panels[0].marks) for c, mark in enumerate(row)}
    line = [(*cell, 0, 0) for cell, mark in marks.items() if mark == "S"]
    moments = [(n + 0.5) / 24 for n in range(24)]  # borders are crossed only at multiples of 1/24

    def step(state, action):
        row, column, up, right = state
        if rng.random() >= 0.1:
            up, right = up + action[0], right + action[1]
        for moment in moments:
            mark = marks.get((round(row - moment * up), round(column + moment * right)), "#")
            if mark in "G#":
                return None if mark == "G" else rng.choice(line), -1
        return (row - up, column + right, up, right), -1

    assert_simulates(task, step, 3)
    assert_starts(task, line)
    for (s, (*cell, up, right)), (a, change) in product(enumerate(task.states), enumerate(task.actions)):
        speeds = up + change[0], right + change[1]
        allowed = 0 <= min(speeds) <= max(speeds) <= 4 and (any(speeds) or marks[tuple(cell)] == "S")
        assert task.legal[s, a] == allowed


@pytest.mark.parametrize(
    "text",
    [
        "2,7\n#######\nS.....F\n",
        "WWWWWWW\r\n-ooooo+\r\n\r\n",
        "\ufeffMy first track\n\nw, w, w, w, w, w, w\n-, o, o, o, o, o, +",
    ],
)
def test_a_straight_track_takes_three_steps(text, tmp_path):
    (tmp_path / "track.txt").write_text(text, encoding="utf-8")
    assert solve(racetrack(path=tmp_path / "track.txt", noise=0)).optimal_return == -3  # 1 + 2 + 3 cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..x.F", "line 1: 'X' is no cell"),
        ("S...F\n###", "line 2: 3 cells"),
        ("3,5\nS...F", "unlike its size line"),
        ("....F", "no start line"),
        ("-oooo", "no finish line"),
        ("F...S", "cannot reach the finish"),
        ("S.#.F", "cannot reach the finish"),
        ("", "holds no track"),
    ],
)
def test_a_bad_track_is_refused(text, message, tmp_path):
    (tmp_path / "track.txt").write_text(text)
    with pytest.raises(McexpError, match=message):
        racetrack(path=tmp_path / "track.txt")


def test_darts_average_to_pi():
    darts, rng, n = pi().dynamics, streams(0, range(1))[0], 10_000
    with np.errstate(over="ignore"):
        scores = [darts.step(rng)[1] for _ in range(n)]
    assert set(scores) == {0, 4}
    assert abs(np.mean(scores) - math.pi) < 4 * math.sqrt(math.pi * (4 - math.pi) / n)  # standard errors
