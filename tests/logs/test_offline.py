"""Weighted per-decision, doubly robust, fitted Q and marginalised estimates, from logs and in experiments."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcexp
from mcexp.cli import main
from mcexp.logs.options import OFFLINE, SAMPLINGS
from mcexp.offline import per_decision
from tests.logs import offline
from tests.logs.offline import as_table, episodes_of, logged, random_world
from tests.support import final, run

FIVE = pd.DataFrame(
    [
        (1, "X", "a", 1),
        (1, "Y", "b", 2),
        (2, "X", "a", 0),
        (2, "X", "b", 4),
        (3, "X", "b", 2),
        (3, "Y", "a", 0),
        (4, "X", "b", 1),
        (4, "X", "a", 3),
        (5, "X", "a", 3),
    ],
    columns=["episode", "state", "action", "reward"],
).assign(behaviour_prob=0.5, target_prob=lambda log: np.where((log.state == "X") == (log.action == "a"), 0.75, 0.25))


def guess(*values):
    return pd.DataFrame({"state": list("XXYY"), "action": list("abab"), "value": values})


def start(log, sampling, **options):
    return mcexp.estimate(log, sampling=sampling, **options).attrs["start_value"]


@pytest.mark.parametrize(
    ("sampling", "q_hat", "undiscounted", "halved"),
    [
        ("ordinary", None, 71 / 20, 103 / 40),
        ("weighted", None, 71 / 22, 103 / 44),
        ("per_decision", None, 69 / 20, 99 / 40),
        ("weighted_per_decision", None, 69 / 22, 9 / 4),
        ("doubly_robust", guess(2, 3, 1, 2), 16 / 5, 91 / 40),
        ("weighted_doubly_robust", guess(2, 3, 1, 2), 137 / 44, 25 / 11),
        ("doubly_robust", guess(0, 0, 0, 0), 69 / 20, 99 / 40),
        ("weighted_doubly_robust", guess(0, 0, 0, 0), 69 / 22, 9 / 4),
        ("fitted_q", None, 221 / 70, 403 / 166),
        ("marginalised", None, 17 / 5, 49 / 20),
    ],
)
def test_five_episodes_worked_by_hand(sampling, q_hat, undiscounted, halved):
    for gamma, value in ((1, undiscounted), (0.5, halved)):
        frame = mcexp.estimate(FIVE, gamma=gamma, sampling=sampling, q_hat=q_hat)
        assert [frame.attrs["start_value"], frame["value"][0]] == pytest.approx([value, value], rel=1e-12)


@pytest.mark.parametrize(("gamma", "plain", "weighted"), [(1, 63 / 20, 1213 / 385), (0.5, 7409 / 3320, 8215 / 3652)])
def test_the_fitted_values_can_be_handed_back_as_the_guess(gamma, plain, weighted):
    q = mcexp.estimate(FIVE, gamma=gamma, sampling="fitted_q", learn="q")
    if gamma == 1:
        assert q["value"].tolist() == pytest.approx([102 / 35, 136 / 35, 0, 2])
    assert start(FIVE, "doubly_robust", gamma=gamma, q_hat=q) == pytest.approx(plain)
    assert start(FIVE, "weighted_doubly_robust", gamma=gamma, q_hat=q) == pytest.approx(weighted)


@pytest.mark.parametrize(("seed", "gamma", "visit"), [(0, 1, "first"), (1, 0.7, "every"), (2, 0.9, "first")])
def test_against_the_papers_formulas(seed, gamma, visit):
    world = random_world(seed)
    log = logged(world, 25, seed)
    episodes = episodes_of(log)
    halves = [offline.fitted(episodes[1 - half :: 2], world.target, gamma) for half in (0, 1)]
    for sampling in ("weighted_per_decision", "doubly_robust", "weighted_doubly_robust"):
        q = [np.zeros((3, 2))] * 2 if sampling == "weighted_per_decision" else halves
        guesses = [(q[e % 2], (world.target * q[e % 2]).sum(axis=1)) for e in range(len(episodes))]

        def from_visits(is_here, given_action=False, guesses=guesses, sampling=sampling):
            times = [[t for t, step in enumerate(steps) if is_here(step)] for steps in episodes]
            tails = [
                (steps[t:], *guesses[e])
                for e, steps in enumerate(episodes)
                for t in times[e][: 1 if visit == "first" else None]
            ]
            return offline.robust(tails, gamma, sampling != "doubly_robust", given_action)

        frame = mcexp.estimate(log, visit, gamma, sampling=sampling)
        assert frame.attrs["start_value"] == pytest.approx(from_visits(lambda step: step.step == 0))
        assert frame["value"].tolist() == pytest.approx([from_visits(lambda x, s=s: x.state == s) for s in range(3)])
        by_pair = [from_visits(lambda x, s=s: (x.state, x.action) == (s, 1), True) for s in range(3)]
        assert frame["q_1"].tolist() == pytest.approx(by_pair)
    fitted = mcexp.estimate(log, gamma=gamma, sampling="fitted_q", learn="q")["value"]
    assert fitted.tolist() == pytest.approx(offline.fitted(episodes, world.target, gamma).ravel())
    assert start(log, "marginalised", gamma=gamma) == pytest.approx(offline.marginal(episodes, gamma))


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("cap", [1000, 3])
def test_each_converges_even_with_episodes_cut_short(sampling, cap):
    world = random_world(3)
    frame = mcexp.estimate(logged(world, 15_000, 0, cap), gamma=0.9, sampling=sampling)
    errors = abs(frame["value"] - world.v(0.9))
    assert (errors < frame["ci_high"] - frame["ci_low"]).all()  # about four standard errors
    assert errors.max() < 0.15
    assert frame[["q_0", "q_1"]].to_numpy() == pytest.approx(world.q(0.9), abs=0.25)
    assert frame.attrs["start_value"] == pytest.approx(world.start @ world.v(0.9), abs=0.1)


def side_by_side(world, copies, episodes, cap=1000):
    """Many small logs in one, each with states of its own."""
    log = logged(world, copies * episodes, 1, cap)
    shift = 10 * (log.episode // episodes)
    return log.assign(state=log.state + shift, next_state=log.next_state + shift)


@pytest.mark.parametrize(
    ("sampling", "is_guessed"),
    [("doubly_robust", False), ("doubly_robust", True), ("ordinary", False), ("per_decision", False)],
)
def test_the_unbiased_ones_are_unbiased_on_logs_of_four_episodes(sampling, is_guessed):
    world, copies = random_world(4)._replace(start=np.array([1.0, 0, 0])), 4000
    np.save("target.npy", np.tile(np.pad(world.target, [(0, 7), (0, 0)]), (copies, 1)))
    wrong = as_table(np.tile([[3.0, -1.0]], (10 * copies, 1))) if is_guessed else None
    frame = mcexp.estimate(
        side_by_side(world, copies, 4), gamma=0.9, sampling=sampling, target="target.npy", q_hat=wrong
    )
    values = frame["value"][frame["state"] % 10 == 0]
    assert abs(values.mean() - world.v(0.9)[0]) < 3 * values.sem() < 0.15


@pytest.mark.parametrize("sampling", OFFLINE)
def test_intervals_cover_and_are_no_wider_than_the_errors_call_for(sampling):
    world = random_world(5)
    frame = mcexp.estimate(side_by_side(world, 100, 200), gamma=0.9, sampling=sampling)
    errors = frame["value"] - world.v(0.9)[frame["state"] % 10]
    covered = (frame["ci_low"] - frame["value"] < -errors) & (-errors < frame["ci_high"] - frame["value"])
    assert covered.mean() > 0.89
    widths = (frame["ci_high"] - frame["ci_low"]) / (2 * 1.96)
    assert np.sqrt((widths**2).mean()) == pytest.approx(np.sqrt((errors**2).mean()), rel=0.2)


@pytest.mark.parametrize("sampling", OFFLINE)
def test_the_starts_interval_is_as_wide_as_the_jackknifes(sampling):
    world = random_world(6)
    log, options = logged(world, 1500, 0), {"q_hat": as_table(world.q(0.5))} if "robust" in sampling else {}
    low, high = mcexp.estimate(log, gamma=0.9, sampling=sampling, **options).attrs["start_interval"]
    without = [start(log[log.episode % 60 != group], sampling, gamma=0.9, **options) for group in range(60)]
    assert (high - low) / (2 * 1.96) == pytest.approx(np.sqrt(59 * np.var(without)), rel=0.25)


@pytest.mark.parametrize("ratios", [(2, 2), (0.25, 0.25), (2, 0.5)])
def test_weights_beyond_any_float(ratios):
    """Two episodes of 1,500 steps, which pay 1 and 3 at the last."""
    rows = [(e, "A", 0.0, 0.5, 0.5 * ratio) for e, ratio in enumerate(ratios) for _ in range(1500)]
    log = pd.DataFrame(rows, columns=["episode", "state", "reward", "behaviour_prob", "target_prob"])
    log.loc[[1499, 2999], "reward"] = 1, 3
    assert start(log, "weighted_per_decision") == pytest.approx(2 if ratios[0] == ratios[1] else 1)


def test_an_untried_pair_is_worth_nothing_to_fitted_q_and_that_is_said():
    log = FIVE[FIVE.episode == 5].drop(columns="behaviour_prob")
    frame = mcexp.estimate(log, sampling="fitted_q")
    assert frame.attrs["start_value"] == 0.75 * 3
    assert any("25.0%" in note and "never tried" in note for note in frame.attrs["notes"])


def test_a_loop_that_the_log_never_leaves_has_no_fitted_value():
    rows = [(1, "A", "stay", 1, 1), (1, "A", "go", 0, 0), (2, "B", "go", 5, 1)]
    log = pd.DataFrame(rows, columns=["episode", "state", "action", "reward", "target_prob"])
    assert mcexp.estimate(log, sampling="fitted_q")["value"].tolist() == pytest.approx([np.nan, 5], nan_ok=True)
    assert mcexp.estimate(log, gamma=0.5, sampling="fitted_q")["value"].tolist() == pytest.approx([2, 5])


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_a_tail_that_only_one_episode_knows_and_tails_that_none_does(sampling):
    def log(*rows):
        frame = pd.DataFrame(rows, columns=["state", "reward", "next_state", "terminated"])
        return frame.assign(episode=range(len(rows)), action="go", behaviour_prob=1, target_prob=1)

    ending = ("B", 10, None, True)
    assert mcexp.estimate(log(ending, *[("A", 1, "B", False)] * 4), sampling=sampling)[
        "value"
    ].tolist() == pytest.approx([11, 10])
    with pytest.raises(mcexp.McexpError, match="no fixed point"):
        mcexp.estimate(log(ending, ("A", 1, "A", False), ("A", 3, "A", False)), sampling=sampling)


def test_a_policy_is_no_guess():
    Path("policy.yaml").write_text("X: a\nY: b\n")
    with pytest.raises(mcexp.McexpError, match="gives no action its value"):
        start(FIVE, "doubly_robust", q_hat="policy.yaml")


def test_a_guess_needs_the_whole_target():
    log, three = FIVE[FIVE.episode == 5], pd.DataFrame({"state": "X", "action": list("abc"), "value": [2, 3, 4]})
    assert start(log, "doubly_robust", q_hat=three[:2]) == 9 / 4 + 1.5 * (3 - 2)  # b must have the rest
    with pytest.raises(mcexp.McexpError, match="give the whole policy"):
        start(log, "doubly_robust", q_hat=three)
    policy = pd.DataFrame({"state": "X", "action": list("ac"), "probability": [0.75, 0.25]})
    assert start(log, "doubly_robust", q_hat=three, target=policy) == 2.5 + 1.5 * (3 - 2)


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (FIVE, {"sampling": "weighted", "q_hat": guess(1, 1, 1, 1)}, "q_hat is for the doubly robust"),
        (FIVE, {"sampling": "doubly_robust", "q_hat": guess(1, 1, 1, 1)[["state", "action"]]}, "no value column"),
        (FIVE, {"sampling": "doubly_robust", "q_hat": guess(1, 1, 1, 1).assign(state=list("PPQQ"))}, "log's names"),
        (FIVE, {"sampling": "marginalised", "alpha": 0.1}, "takes no step size"),
        (FIVE, {"sampling": "fitted_q", "explain": True}, "no working to show"),
        (FIVE.drop(columns="action"), {"sampling": "fitted_q"}, "needs the actions"),
        (FIVE.assign(target_prob=np.arange(1, 10) / 10), {"sampling": "fitted_q"}, "depends on the state alone"),
        (FIVE, {"sampling": "all", "learn": "q"}, "one value for each estimator"),
        (FIVE, {"figure": "all.png"}, "compares estimators"),
        (FIVE, {"sampling": "all", "figure": "all.doc"}, "one of .png"),
        (
            FIVE[FIVE.episode == 5].assign(next_state="X", truncated=True, target_prob=0.5),
            {"sampling": "weighted_per_decision"},
            "no fixed point",
        ),
    ],
)
def test_choices_that_cannot_work(log, options, message):
    with pytest.raises(mcexp.McexpError, match=message):
        mcexp.estimate(log, **options)


def test_episodes_too_long_to_weigh_by_decision(monkeypatch):
    monkeypatch.setattr(per_decision, "MOST_TERMS", 5)
    with pytest.raises(mcexp.McexpError, match="too long to weigh each decision"):
        start(FIVE, "weighted_per_decision")


def test_one_command_compares_them_all(capsys):
    FIVE.to_csv("five.csv", index=False)
    guess(2, 3, 1, 2).to_csv("q.csv", index=False)
    main(["estimate", "five.csv", "--sampling", "all", "--q-hat", "q.csv", "--gamma", "0.5", "--figure", "out/all.png"])
    rows = {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line}
    assert set(SAMPLINGS) < rows.keys()
    value, low, high, size = map(float, rows["doubly_robust"])
    assert low < value == 91 / 40 < high
    assert size == pytest.approx(5.5**2 / 8.5)
    assert Path("out/all.png").read_bytes().startswith(b"\x89PNG")
    assert len(list(Path().rglob("estimators.*"))) == 2  # in the store


def test_a_comparison_leaves_out_what_does_not_apply():
    frame = mcexp.estimate(FIVE.drop(columns="behaviour_prob"), sampling="all")
    assert frame[["sampling", "value"]].to_numpy().tolist() == [["fitted_q", pytest.approx(221 / 70)]]
    assert "no behaviour probabilities" in frame.attrs["notes"][0]


@pytest.mark.parametrize("sampling", OFFLINE)
@pytest.mark.parametrize("learn", ["v", "q"])
def test_an_experiment_gives_what_its_episodes_give_as_a_log(sampling, learn):
    np.save("policy.npy", np.tile([0.1, 0.4, 0.3, 0.2], (16, 1)))
    task = "env=frozen_lake env.max_steps=12 policy=file policy.path=policy.npy behaviour=uniform episodes=3000"
    main(["episodes", *task.split(), "--out", "log.csv"])
    line = f"{task} algorithm=off_policy_prediction algorithm.sampling={sampling} algorithm.learn={learn}"
    result = run(f"{line} trials=2 checkpoints=3")
    frame = mcexp.estimate("log.csv", gamma=0.99, sampling=sampling, learn=learn)
    table = result.v[0] if learn == "v" else result.q[0]
    assert sorted(table[result.visits[0] > 0]) == pytest.approx(sorted(frame["value"]), abs=1e-8)
    alone = run(f"{line} trials=1 checkpoints=1")
    assert alone.fingerprints[0, -1] == result.fingerprints[0, -1]


def test_an_exact_guess_leaves_no_error_where_only_the_actions_are_random():
    task = "env=gridworld env.gamma=0.9 policy=optimal"
    exact = mcexp.solve(*task.split())
    np.save("q.npy", exact.q)
    line = f"{task} algorithm=off_policy_prediction algorithm.sampling=doubly_robust episodes=20 trials=3"
    assert final(run(f"{line} q_hat=file q_hat.path=q.npy"), "start_value") == pytest.approx(exact.start_value)
    assert final(run(line), "start_squared_error").max() > 1e-3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("algorithm.sampling=fitted_q q_hat=file q_hat.path=q.npy", "q_hat does not apply"),
        ("algorithm.sampling=fitted_q algorithm.visit=every", "algorithm.visit does not apply"),
        ("algorithm.sampling=marginalised step_size=constant", "step_size does not apply"),
        ("algorithm.sampling=fitted_q env=taxi", "keeps every step"),
    ],
)
def test_experiments_that_cannot_work(words, message):
    with pytest.raises(mcexp.McexpError, match=message):
        run(f"algorithm=off_policy_prediction {words}")


NUMBERED = FIVE.assign(state=(FIVE.state == "Y") * 1, action=(FIVE.action == "b") * 1)


def test_a_policy_that_was_saved_beside_q_is_not_taken_for_it(tmp_path):
    q, policy = np.array([[102, 136], [0, 70]]) / 35, np.full((2, 2), 0.5)
    np.savez(tmp_path / "both.npz", q=q, policy=policy)
    assert start(NUMBERED, "doubly_robust", q_hat=tmp_path / "both.npz") == pytest.approx(63 / 20)
    np.savez(tmp_path / "neither.npz", visits=q, policy=policy)
    with pytest.raises(mcexp.McexpError, match="save Q alone"):
        start(NUMBERED, "doubly_robust", q_hat=tmp_path / "neither.npz")


def test_a_target_with_no_action_in_a_logged_state_is_refused(tmp_path):
    np.save(tmp_path / "target.npy", [0, -1])
    with pytest.raises(mcexp.McexpError, match="state '1' is not in"):
        start(NUMBERED.drop(columns="target_prob"), "ordinary", target=tmp_path / "target.npy")
