import numpy as np
import pytest

from mcexp import McexpError
from mcexp.paper.tables import standings_table
from mcexp.stats.aggregates import aggregates
from mcexp.stats.arms import Run
from mcexp.stats.choices import View
from mcexp.stats.frames import standings_frame, trials_frame
from mcexp.stats.standings import standings
from mcexp.stats.viewing import viewed
from tests.made_up import made_up

NOISE = np.random.default_rng(0).normal(size=(8, 50))


def run(finals=(0.4, 0.5, 0.6), settings=None, goal="control", **origin):
    return Run(made_up(finals, settings=settings, goal=goal), **origin)


def named(name, finals, **settings):
    return run(finals, {"algorithm.name": name, **settings})


def rows_of(*runs, metric="greedy_return", baseline=None):
    (standing,) = standings(viewed(runs), [metric], baseline)[metric]
    return standing.rows


def test_seeds_pool_and_each_trial_counts_once():
    runs = [run([1, 2]), run([1, 2, 3]), run([4, 5], {"seed": 7}), run([4, 5], {"seed": 7})]
    (arm,) = viewed(runs).arms
    assert arm.trials == [(0, 0), (0, 1), (0, 2), (7, 0), (7, 1)]
    assert arm.summaries("greedy_return").tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        ({"env.gamma": 0.9}, "lake (gamma=0.9)"),
        ({"env.max_steps": 50}, "lake (max_steps=50)"),
        ({"episodes": 500}, "lake, episodes=500"),
        ({"episodes": None, "steps": 1000}, "lake, steps=1000"),
    ],
)
def test_another_gamma_cap_or_budget_is_another_problem(settings, label):
    study = viewed([run(), run(settings=settings)])
    assert [len(problem.arms) for problem in study.problems] == [1, 1]
    assert label in [problem.label for problem in study.problems]
    assert not aggregates(study, standings(study))


def test_other_code_never_pools_and_is_named():
    study = viewed([run(code="aaaa"), run(settings={"seed": 1}, code="bbbb")])
    assert [arm.label for arm in study.arms] == ["code=aaaa", "code=bbbb"]

    study = viewed([run(code="aaaa"), run(settings={"algorithm.name": "mine"}, code="bbbb")])
    assert "different code" in standings_table(study, standings(study)["greedy_return"]).caption


def test_a_file_is_known_by_its_contents():
    def reading(path, digest, seed):
        return run(settings={"env.path": path, "seed": seed}, inputs={"env.path": digest})

    study = viewed([reading("a.csv", "11", 0), reading("copy.csv", "11", 1), reading("a.csv", "22", 2)])
    found = [(problem.label, len(problem.arms[0].trials)) for problem in study.problems]
    assert found == [("lake (path=a.csv)", 6), ("lake (path=a.csv@22)", 3)]


def test_a_confirmation_stays_apart():
    study = viewed([run(settings={"seed": 9}, confirmation=True), run()])
    assert [problem.label for problem in study.problems] == ["lake", "lake, fresh seeds"]


def test_labels_name_a_setting_only_where_it_applies():
    runs = [
        run(settings={"schedule.name": "constant", "schedule.value": 0.1}),
        run(settings={"schedule.name": "glie", "schedule.c": 10}),
        run(settings={"schedule.name": "constant", "schedule.value": 0.05}),
    ]
    expected = ["schedule=constant (value=0.05)", "schedule=constant (value=0.1)", "schedule=glie"]
    assert [arm.label for arm in viewed(runs).arms] == expected


def test_what_follows_from_a_preset_is_left_out_of_labels_but_not_of_the_data():
    study = viewed([named("a", [1], **{"step_size.name": "x"}), named("b", [1], **{"step_size.name": "y"})])
    assert [arm.label for arm in study.arms] == ["a", "b"]
    assert trials_frame(study, "final")["step_size"].tolist() == ["x", "y"]


def test_rows_can_be_renamed_but_not_to_one_name():
    runs = [run(settings={"schedule.value": value}) for value in (0.1, 1e-5)]
    assert [arm.label for arm in viewed(runs, View(labels={"value=1e-5": "rare"})).arms] == [
        "rare",
        "schedule.value=0.1",
    ]
    with pytest.raises(McexpError, match="fits several rows"):
        viewed(runs, View(labels={"lake": "all"}))
    with pytest.raises(McexpError, match=r"no row fits 'value=0\.2'.*'schedule\.value=0\.1'"):
        viewed(runs, View(labels={"value=0.2": "typo"}))
    assert len(viewed(runs, View(labels={"value=0.2": "not run"}, spare_labels=True)).arms) == 2


def test_predictions_of_one_policy_meet_whatever_their_caps():
    study = viewed([run(goal="prediction", settings={"env.max_steps": cap}) for cap in (100, 3200)])
    assert [arm.label for arm in study.problems[0].arms] == ["max_steps=100", "max_steps=3200"]


def test_pairs_are_matched_by_seed_and_trial_not_by_order():
    first, second = NOISE[:2]
    runs = [named("a", first), named("a", second, seed=1), named("b", second + 0.01, seed=1), named("b", first + 0.01)]
    found = rows_of(*runs)[1].difference
    assert found.paired
    assert (found.low, found.high) == pytest.approx((0.01, 0.01))


def test_other_seeds_are_compared_unpaired():
    assert not rows_of(named("a", NOISE[0]), named("b", NOISE[0] + 0.01, seed=1))[1].difference.paired


def test_bold_needs_a_win_over_every_other_row():
    clear = [named("a", NOISE[0]), named("b", NOISE[1] + 3), named("c", NOISE[2] + 1)]
    assert [row.bold for row in rows_of(*clear)] == [False, True, False]
    assert [row.bold for row in rows_of(*clear, metric="regret")] == [False, True, False]
    assert not any(row.bold for row in rows_of(*clear, named("d", NOISE[3] + 3)))
    assert not any(row.bold for row in rows_of(named("a", [0]), named("b", [9])))


def test_the_baseline_is_chosen_by_settings_and_p_is_corrected():
    runs = [named("a", NOISE[0]), named("b", NOISE[1] + 0.2), named("c", NOISE[2] + 1)]
    a, b, c = rows_of(*runs, baseline="algorithm=b")
    assert b.difference is None
    assert c.difference.mean == pytest.approx((NOISE[2] + 1 - NOISE[1] - 0.2).mean())
    assert (a.p_holm, c.p_holm) == pytest.approx((a.difference.p, 2 * c.difference.p))
    assert rows_of(*runs, baseline="b", metric="regret")[2].improvement == c.improvement > 0.5
    for baseline, message in (("d", "no run fits"), ("env=lake", "fits 3 rows")):
        with pytest.raises(McexpError, match=message):
            rows_of(*runs, baseline=baseline)


def test_prediction_beside_control_gets_its_own_metric():
    study = viewed([run(), run(goal="prediction", settings={"algorithm.name": "td0"})])
    frame = standings_frame(study, standings(study))
    assert frame[["label", "metric"]].to_numpy().tolist() == [["mc", "greedy_return"], ["td0", "value_rmse"]]
    with pytest.raises(McexpError, match="no metric 'retrun': choose from greedy_return"):
        standings(study, ["retrun"])


def test_scores_are_scaled_by_each_environments_own_range():
    lake, cliff = run([0.5] * 4), run([-30] * 4, {"env.name": "cliff"})
    cliff.result.reference = type(cliff.result.reference)(optimal_return=-10, random_return=-110)
    study = viewed([lake, cliff, named("only_on_the_lake", [1] * 4)])
    (aggregate,) = aggregates(study, standings(study))
    assert list(aggregate.scores) == ["mc"]
    assert aggregate.scores["mc"].mean == pytest.approx((0.5 + 0.8) / 2)


def test_the_tidy_frame_has_a_row_per_trial_and_checkpoint():
    budgets = [run([1, 2], {"episodes": None, "steps": steps}) for steps in (1000, 2000)]
    frame = trials_frame(viewed(budgets))
    assert len(frame) == 2 * 2 * 10
    last = frame[frame["steps"] == frame["budget.steps"]]
    assert last[["trial", "greedy_return"]].to_numpy().tolist() == [[0, 1], [1, 2]] * 2
