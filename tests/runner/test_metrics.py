"""The metrics that are asked for by name, the user's own, and snapshots."""

from pathlib import Path

import numpy as np
import pytest

import mcexp
from mcexp import McexpError
from tests.mdp.small_models import chain
from tests.support import final, own, run

ALL = "metrics=[max_error,weighted_rmse,acting_return,optimal_action_share]"
SECOND_ARM = "metric.action_share.state=start metric.action_share.action=1"
SMALL = "trials=2 episodes=20 checkpoints=2 debug=true"


def test_the_built_in_metrics_are_their_definitions():
    exact = mcexp.solve()
    result = run(f"schedule=constant schedule.value=0.2 episodes=5000 checkpoints=2 trials=2 {ALL}")
    for q, row in zip(result.q, result.curves.groupby("trial").last().itertuples(), strict=True):
        best = q == q.max(axis=1, keepdims=True)
        acting = (0.05 + 0.8 * best / best.sum(axis=1, keepdims=True)) * exact.task.legal
        p, r = chain(exact.task.model, acting)
        masses = [exact.task.model.start @ np.linalg.matrix_power(p, t) for t in range(100)]
        time = np.sum(masses, axis=0)[:, None] * acting
        assert row.acting_return == pytest.approx(0.99 ** np.arange(100) @ masses @ r)
        assert row.weighted_rmse == pytest.approx(np.sqrt((time * (q - exact.q) ** 2).sum() / time.sum()))
        assert row.max_error == pytest.approx(abs(q - exact.q).max())


def test_regret_and_optimal_actions_are_counted_from_the_pulls():
    line = "env=bandit env.means=[1,3] env.noise=0 episodes=90 checkpoints=3 trials=4 debug=true"
    result = run(f"{line} metrics=[optimal_action_share,action_share] {SECOND_ARM} snapshots=true")
    assert result.curves.action_share.equals(result.curves.optimal_action_share)
    poor = result.snapshots["visits"][:, :, 0, 0]
    assert poor.all()
    assert (result.by_trial("cumulative_regret") == 2 * poor).all()
    assert result.by_trial("optimal_action_share") == pytest.approx(1 - np.diff(poor, prepend=0) / 30)


@pytest.mark.parametrize("algorithm", ["mc_recency", "sarsa", "reinforce", "ucbvi", "double_q"])
def test_measuring_changes_no_bit_and_a_snapshot_is_the_run_that_stopped_there(algorithm):
    line = f"algorithm={algorithm} env=gambler env.goal=6 env.max_steps=5 trials=2 debug=true"
    watched = run(f"{line} steps=60 checkpoints=3 snapshots=true {ALL}")
    assert (watched.fingerprints == run(f"{line} steps=60 checkpoints=3").fingerprints).all()
    stopped = run(f"{line} steps=40 checkpoints=1")
    tables = {name: getattr(stopped, name) for name in ("q", "v", "visits", "policy")} | stopped.tables
    expected = {name: table.tobytes() for name, table in tables.items() if table is not None}
    assert {name: table[:, 1].tobytes() for name, table in watched.snapshots.items()} == expected


def test_a_users_metric_takes_tables_answers_and_settings():
    source = """
def gap(q, estimates, reference, task, scale):
    worst = scale * abs(estimates[0, :-1] - reference.q)[task.legal].max()
    q[:] = estimates[:] = reference.q[:] = 99
    return worst
"""
    own("metric", "gap", source, scale=1, title="The gap", direction="lower", bounds=[0, None])
    line = f"algorithm=double_q env=gridworld env.gamma=0.9 {SMALL}"
    result = run(f"{line} metrics=[gap,max_error] metric.gap.scale=2")
    errors = abs(result.tables["estimates"][:, 0, :-1] - result.reference.q)[:, ~result.terminal]
    assert final(result, "gap") == pytest.approx(2 * errors.max(axis=(1, 2)))
    assert (result.fingerprints == run(line).fingerprints).all()
    assert final(result, "max_error").max() < 50


def test_a_metric_cannot_spoil_the_counts_for_the_next():
    own("metric", "spoil", "def spoil(taken):\n    total = taken.sum()\n    taken[:] = 0\n    return total\n")
    Path("conf/metric/again.yaml").write_text("_target_: mine.spoil")
    result = run(f"{SMALL} metrics=[spoil,again]")
    assert (result.by_trial("again").sum(axis=1) == final(result, "steps")).all()


def test_a_metric_that_does_not_describe_the_learner_is_left_out():
    result = run(f"algorithm=reinforce {ALL} {SMALL}")
    assert {"max_error", "weighted_rmse", "value_rmse", "greedy_return", "start_value"}.isdisjoint(result.metrics)
    assert result.curves.acting_return.tolist() == pytest.approx(result.curves.policy_return.tolist())
    assert "The metric max_error is left out" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def mine(q): return q[99, 0]", r"mine.py, line \d+.*IndexError"),
        ("def mine(q): return q", r"mine returned an array of shape \(16, 4\)"),
        ("def mine(q): pass", "mine returned None"),
        ("def mine(Q): return 0", "mine takes `Q`, which is neither offered nor a table"),
    ],
)
def test_a_metric_that_fails_is_named(source, message):
    own("metric", "mine", source)
    with pytest.raises(McexpError, match=message):
        run(f"metrics=[mine] {SMALL}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("metrics=[max_eror]", "did you mean max_error"),
        ("env=racetrack algorithm=psrl", "operations to plan each episode"),
        ("env=taxi snapshots=true checkpoints=1e4 trials=1000", "leave out snapshots=true"),
    ],
)
def test_a_bad_setting_is_named(line, message):
    with pytest.raises(McexpError, match=message):
        run(line)
