"""Against Sutton and Barto's equations written out forwards, which share nothing with the update rules."""

import random
from collections import defaultdict
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcexp
from mcexp import McexpError
from mcexp.logs import replay
from mcexp.offline import groups

SAMPLINGS = [None, "ordinary", "weighted", "per_decision", "discounting_aware"]
HEADER = "episode,state,action,reward,behaviour_prob,target_prob\n"


def random_log(seed, cut_share, n_episodes=25):
    rng, rows = random.Random(seed), []
    for episode in range(n_episodes):
        states = rng.choices("ABC", k=rng.randint(2, 6))
        finishes = rng.random() >= cut_share
        for t, state in enumerate(states[:-1]):
            b, done = rng.uniform(0.4, 1), finishes and t == len(states) - 2
            pi = rng.choice([0, 1, 1, 1, 1]) * rng.uniform(0.3, 0.9)
            rows.append((episode, state, rng.choice("xy"), rng.randint(-3, 3), states[t + 1], done, b, pi))
    return pd.DataFrame(rows, columns=["episode", "state", "action", "reward", "next_state", "done", "b", "pi"])


def by_the_book(episodes, sampling, visit, gamma, alpha, learn, tails):
    terms = defaultdict(list)  # entry -> (numerator, denominator) of each visit
    for steps in episodes:
        keys = [(step.state, step.action) if learn == "q" else step.state for step in steps]
        tail = 0 if steps[-1].done else tails.get(steps[-1].next_state, 0)
        for t in reversed(range(len(steps))):
            if visit == "first" and keys[t] in keys[:t]:
                continue
            rewards = [step.reward for step in steps[t:]]
            rewards[-1] += gamma * tail
            ratios = [step.pi / step.b if sampling else 1 for step in steps[t:]]
            ratios[0] = 1 if learn == "q" else ratios[0]
            up_to = [prod(ratios[: k + 1]) for k in range(len(ratios))]
            g = sum(gamma**k * reward for k, reward in enumerate(rewards))
            if sampling == "per_decision":
                terms[keys[t]].append((sum(gamma**k * up_to[k] * r for k, r in enumerate(rewards)), 1))
            elif sampling == "discounting_aware":
                weights = [(1 - gamma * (k + 1 < len(up_to))) * gamma**k * rho for k, rho in enumerate(up_to)]
                terms[keys[t]].append((sum(w * sum(rewards[: k + 1]) for k, w in enumerate(weights)), sum(weights)))
            else:
                terms[keys[t]].append((up_to[-1] * g, up_to[-1] if sampling == "weighted" else 1))
    if alpha:
        return {
            key: sum(alpha * (1 - alpha) ** k * g for k, (g, _) in enumerate(reversed(own)))
            for key, own in terms.items()
        }
    return {key: sum(g for g, _ in own) / sum(w for _, w in own) for key, own in terms.items()}


def check_against_the_book(log, sampling, visit, gamma, alpha=None):
    episodes = [list(rows.itertuples()) for _, rows in log.groupby("episode")]
    v = {}
    for _ in range(1 if log.groupby("episode")["done"].any().all() else 70):
        v = by_the_book(episodes, sampling, visit, gamma, alpha, "v", v)
    q = by_the_book(episodes, sampling, visit, gamma, alpha, "q", v)
    source = log if sampling else log.drop(columns="pi")
    frame = mcexp.estimate(source, visit, gamma, alpha=alpha, sampling=sampling).set_index("state")
    assert frame["value"].to_dict() == pytest.approx(v)
    assert {(s, a): frame.at[s, f"q_{a}"] for s, a in q} == pytest.approx(q)
    assert frame["greedy_action"].to_dict() == {s: max("xy", key=lambda a: round(q[s, a], 9)) for s in v}
    pairs = mcexp.estimate(source, visit, gamma, alpha=alpha, sampling=sampling, learn="q")
    assert pairs.set_index(["state", "action"])["value"].to_dict() == pytest.approx(q)


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("visit", ["first", "every"])
@pytest.mark.parametrize(
    ("seed", "gamma", "cut_share"), [(0, 1, 0), (1, 0.8, 0), (2, 1, 0.4), (3, 0.7, 1), (4, 0, 0.5)]
)
def test_every_estimator(sampling, visit, seed, gamma, cut_share):
    check_against_the_book(random_log(seed, cut_share), sampling, visit, gamma)


@pytest.mark.parametrize("sampling", [None, "ordinary", "per_decision"])
@pytest.mark.parametrize("cut_share", [0, 0.4])
def test_a_constant_step_size(sampling, cut_share):
    check_against_the_book(random_log(5, cut_share), sampling, "every", 0.9, alpha=0.3)


@pytest.mark.parametrize("sampling", [None, "weighted"])
def test_compiled_code_agrees(monkeypatch, sampling):
    log = random_log(6, 0.3)
    source = log if sampling else log.drop(columns="pi")
    plain = mcexp.estimate(source, "every", 0.9)
    monkeypatch.setattr(replay, "COMPILE_FROM", 0)
    check_against_the_book(log, sampling, "first", 0.9)
    pd.testing.assert_frame_equal(mcexp.estimate(source, "every", 0.9), plain)


def test_every_visit_updates_run_from_the_last_step_to_the_first(values):
    # The returns are 1 and then 3: 0 -> 0.5 -> 1.75. The other order would give 1.25.
    assert values("A+2 -> A+1 -> terminate", visit="every", alpha=0.5) == {"A": 1.75}


def test_a_return_of_weight_zero(estimate):
    text = HEADER + "1,A,a1,7,0.75,0\n2,A,a0,5,0.25,1\n3,B,a1,1,0.5,0"
    weighted, ordinary = estimate(text), estimate(text, sampling="ordinary")
    assert weighted.loc["A", ["value", "count", "ess"]].tolist() == [5, 2, 1]
    assert np.isnan(weighted.at["B", "value"])
    assert ordinary["value"].to_dict() == {"A": 10, "B": 0}
    assert ordinary["ess"].to_dict() == {"A": 1, "B": 0}


def test_a_log_that_the_target_could_not_have_made(estimate):
    frame = estimate(HEADER + "1,A,a,1,0.5,0\n1,A,a,1,0.5,0")
    assert frame.loc["A", ["value", "greedy_action", "q_a"]].isna().all()
    assert "0.0 of 1 episode" in frame.attrs["notes"][0]


def test_the_effective_sample_size(estimate):
    frame = estimate(HEADER + "1,A,a,0,0.5,0.5\n2,A,a,1,0.25,0.75")
    assert frame.at["A", "ess"] == pytest.approx((1 + 3) ** 2 / (1 + 9))
    assert "1.6 of 2 episodes" in frame.attrs["notes"][0]


@pytest.mark.parametrize("length", [1100, 2200])
def test_weights_beyond_any_float(estimate, length):
    text = HEADER + "1,A,a,1,0.5,1\n" * length + "2,A,a,0,0.5,1\n" * length
    assert estimate(text).loc["A", ["value", "ess"]].tolist() == pytest.approx([length / 2, 2])
    with pytest.raises(McexpError, match=r"too large.*weighted sampling"):
        estimate(text, sampling="ordinary")


def test_the_fixed_point_with_nearly_every_episode_cut(values):
    # V = (999 (V - 1) - 1) / 1000, which repeated passes would need some 20,000 rounds to settle.
    assert values("A-1 -> A\n" * 999 + "A-1 -> terminate") == pytest.approx({"A": -1000}, rel=1e-10)


@pytest.mark.parametrize("mixes", [False, True])
def test_large_systems_of_cut_episodes(monkeypatch, mixes):
    monkeypatch.setattr(groups, "FACTORISE_UP_TO", 10)
    n, rng = 1500, np.random.default_rng(0)
    state = np.arange(n).repeat(2)
    following = rng.integers(n, size=2 * n) if mixes else (state + 1) % n
    done = (np.arange(2 * n) % 4 == 0) if mixes else state == n - 1
    log = pd.DataFrame({"episode": range(2 * n), "state": state, "reward": 1, "next_state": following, "done": done})
    moves = np.zeros((n, n))
    np.add.at(moves, (state, following), 0.5 * ~done)
    assert mcexp.estimate(log)["value"].to_numpy() == pytest.approx(np.linalg.solve(np.eye(n) - moves, np.ones(n)))


@pytest.mark.parametrize("alpha", [None, 0.5])
def test_no_fixed_point_is_refused(values, alpha):
    text = "A+1 -> B\nB+1 -> A\nC+1 -> terminate"
    with pytest.raises(McexpError, match="from state 'A' ever finishes"):
        values(text, alpha=alpha)
    assert values(text, gamma=0.5) == pytest.approx({"A": 2, "B": 2, "C": 1})


def test_a_fixed_point_that_repels_is_refused(values):
    text = "episode,state,reward,next_state,done,b,pi\n1,A,1,A,0,0.25,1\n2,A,1,,1,0.5,0.5"
    with pytest.raises(McexpError, match="does not converge"):
        values(text, sampling="ordinary")


def test_last_states_that_have_no_estimate(values):
    text = "A+1 -> B\nB+2 -> goal"
    assert values(text, terminal="goal") == values(text, cut="bootstrap_known") == {"A": 3, "B": 2}


POLICY_LOG = 'episode,state,action,reward,pscore\n1,"(0, 1)",a,7,0.75\n2,"(0, 1)",b,5,0.25\n'


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("p.csv", 'state,action\n"(0, 1)",b\nelsewhere,c', 10),
        ("p.csv", "State;Action;Prob\n[0,1];A;0,75\n[0,1];B;0,25", 6),
        ("p.csv", 'state,a,b,never\n"(0, 1)",0,0.5,0.5', 5),
        ("p.csv", "row,column,action\n0,1,b", 10),
        ("p.yaml", "(0, 1): {a: 3/4, b: 1/4}", 6),
        ("p.json", '{"(0, 1)": "b"}', 10),
    ],
)
def test_a_target_from_a_policy_file(values, name, text, value):
    Path(name).write_text(text)
    assert values(POLICY_LOG, target=name, sampling="ordinary") == pytest.approx({"(0, 1)": value})


def test_a_target_from_an_array_a_frame_or_a_column(values):
    text = "episode,state,action,reward,pscore,new\n1,0,0,7,0.75,0\n2,0,1,5,0.25,1\n"
    np.save("choices.npy", [1, 0])
    np.save("shares.npy", [[0.0, 1.0]])
    for target in ("choices.npy", Path("shares.npy"), pd.DataFrame({"state": [0], "action": [1]}), "new"):
        assert values(text, target=target) == {"0": 5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,action\nelsewhere,a", r"row 2: state '\(0, 1\)' is not in p.csv"),
        ('state,action\n"(0, 1)",0', "use the same names"),
        ('state,action,p\n"(0, 1)",a,0.5', "sum to 0.5"),
        ('state,action\n"(0, 1)",a\n"(0, 1)",a', "twice"),
    ],
)
def test_a_policy_that_does_not_fit(values, text, message):
    Path("p.csv").write_text(text)
    with pytest.raises(McexpError, match=message):
        values(POLICY_LOG, target="p.csv")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("A+1 -> end", {"visit": "last"}, "visit must be one of first, every, not 'last'"),
        ("A+1 -> end", {"gamma": float("nan")}, "gamma must be .*, not nan"),
        ("A+1 -> end", {"gamma": None}, "gamma must be .*, not None"),
        ("A+1 -> end", {"alpha": 0}, "alpha must be .*above 0.*, not 0"),
        ("A+1 -> end", {"learn": "q"}, "no action column"),
        ("A+1 -> end", {"columns": {"sate": "x"}}, "no role 'sate'"),
        (POLICY_LOG, {"sampling": "ordinary"}, "needs a target policy"),
        ("episode,state,reward,pi\n1,A,1,1", {}, "no behaviour probabilities"),
        (HEADER + "1,A,a,1,1,1", {"alpha": 0.1}, "takes its step size from the weights"),
    ],
)
def test_choices_that_cannot_work(values, text, options, message):
    with pytest.raises(McexpError, match=message):
        values(text, **options)
