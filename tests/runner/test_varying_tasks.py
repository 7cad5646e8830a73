"""Tasks that are drawn for each trial, and tasks that change."""

import numpy as np
import pytest

from mcexp import McexpError
from tests.support import final, own, run

ARMS = """
def arms(means, **options):
    return mcexp.finite_task([("s", arm, 1, None, mean) for arm, mean in enumerate(means)], **options)
"""


def test_each_trial_is_scored_against_its_own_task():
    own("env", "drawn", f"{ARMS}\ndef drawn(rng): return arms(rng.random(3))")
    result = run("env=drawn episodes=60 checkpoints=2 trials=6 workers=2 algorithm=mc_control")
    means = result.instances["q"][:, 0]
    assert len(set(means.ravel())) == 18
    assert result.q[:, 0] == pytest.approx(means)
    assert final(result, "optimal_return") == pytest.approx(means.max(axis=1))
    assert final(result, "value_rmse") == pytest.approx(0)
    assert final(result, "regret") == pytest.approx(0)
    gaps = means.max(axis=1, keepdims=True) - means
    assert final(result, "cumulative_regret") == pytest.approx((result.visits[:, 0] * gaps).sum(axis=1))
    assert result.reference.optimal_return == pytest.approx(means.max(axis=1).mean())


def test_an_instance_depends_on_the_seed_and_the_trial_alone():
    def drawn(line):
        return run(f"env=garnet env.states=4 env.max_steps=3 episodes=1 debug=true {line}").instances["q"]

    first = drawn("trials=3 workers=1")
    assert (drawn("trials=7 workers=3 algorithm=psrl")[:3] == first).all()
    assert (drawn("trials=3 seed=1") != first).all()


def test_a_policy_and_the_legal_actions_are_each_instances_own():
    source = """
def drawn(rng):
    moves = [("s", int(arm), 1, None, rng.random()) for arm in rng.choice(4, 2, replace=False)]
    return mcexp.finite_task(moves, actions=range(4))
"""
    own("env", "drawn", source)
    line = "env=drawn episodes=40 checkpoints=1 trials=8 workers=1 debug=true"
    control, prediction = run(line), run(f"{line} algorithm=mc_prediction policy=optimal")
    np.testing.assert_allclose(control.q, control.instances["q"])
    assert len({tuple(np.isnan(q[0])) for q in control.q}) > 2
    assert prediction.v == pytest.approx(np.nanmax(control.q, axis=2))


def test_a_simulator_may_be_drawn_too():
    source = """
def step(pay): return 0, pay, True

def drawn(rng):
    pay = rng.random()
    return mcexp.Task(mcexp.Simulator(lambda: 0, step, {"pay": pay}, start_value=pay), ["s"], ["go"], 1.0, 1)
"""
    own("env", "drawn", source)
    result = run("env=drawn algorithm=mc_prediction episodes=2 trials=3 debug=true")
    assert len(set(result.v[:, 0])) == 3
    assert final(result, "start_squared_error") == pytest.approx(0)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("arms(rng.random(rng.integers(2, 9)))", r"drew a task for trial \d+ with other actions"),
        ("arms([1], gamma=rng.random())", "with other gamma or max_steps"),
        ("arms(np.random.random(2))", "draw all chance from `rng`"),
    ],
)
def test_draws_that_are_no_family_are_refused(body, message):
    own("env", "drawn", f"{ARMS}\ndef drawn(rng): return {body}")
    with pytest.raises(McexpError, match=message):
        run("env=drawn episodes=1 trials=9 debug=true")


@pytest.mark.parametrize("unit", ["episodes", "steps"])
def test_a_task_that_changes_is_scored_as_it_stands(unit):
    own("env", "moving", f"{ARMS}\ndef moving(): return mcexp.changing_task(arms([2, 0]), {{5: arms([1, 4])}})")
    line = "env=moving schedule=greedy algorithm.ties=first algorithm=mc_control metrics=[optimal_action_share]"
    result = run(f"{line} {unit}=8 checkpoints=4 trials=1 debug=true")  # it pulls the first arm for ever
    curves = result.curves.to_dict("list")
    assert curves["train_return"] == [2, 2, 1.5, 1]
    assert (curves["greedy_return"], curves["optimal_return"]) == ([2, 2, 1, 1], [2, 2, 4, 4])
    assert (curves["regret"], curves["cumulative_regret"]) == ([0, 0, 3, 3], [0, 0, 3, 9])
    assert curves["optimal_action_share"] == [1, 1, 0.5, 0]
    assert result.reference.q.tolist() == [[1, 4]]
    assert not run(f"{line} {unit}=5 trials=1 debug=true").varies


def test_a_change_in_mid_episode_does_not_depend_on_the_checkpoints():
    line = "env=blocking_maze algorithm=dyna_q steps=3000 trials=3"
    assert run(f"{line} checkpoints=1").q.tobytes() == run(f"{line} checkpoints=7 workers=2").q.tobytes()
    assert run(f"{line} checkpoints=1").q.tobytes() != run(f"{line} checkpoints=1 env.change_at=3000").q.tobytes()


def test_a_task_with_no_finite_value_keeps_its_capped_metrics():
    result = run("env=river_swim episodes=5 trials=1 debug=true")
    assert result.reference.optimal_return == pytest.approx(3.397264)
    assert {"regret", "cumulative_regret"} <= set(result.metrics)
    assert {"value_rmse", "start_squared_error"}.isdisjoint(result.metrics)
