"""Summaries of whole runs, the best of each method, and which rows are shown under what names."""

import itertools
import re

import numpy as np
import pytest

import mcexp
from mcexp import McexpError
from mcexp.mdp.limits import return_limits
from mcexp.stats.metrics import summarised
from mcexp.studies import write
from tests.made_up import made_up
from tests.support import run

NOISE = np.random.default_rng(0).normal(0, 0.01, 30)
SCORES = {  # by (algorithm, lam, alpha), on the lake; the cliff ranks them the other way round
    ("td", 0, 0.1): 0.2,
    ("td", 0, 0.5): 0.4,
    ("td", 0.9, 0.1): 0.6,
    ("td", 0.9, 0.5): 0.3,
    ("mc", None, 0.1): 0.5,
    ("mc", None, 0.5): 0.1,
}


def job(env, algorithm, lam, alpha, score):
    settings = {"env.name": env, "algorithm.name": algorithm, "algorithm.lam": lam, "step_size.value": alpha}
    return made_up(score + NOISE, settings=settings)


LAKE = [job("lake", *key, score) for key, score in SCORES.items()]
BOTH = LAKE + [job("cliff", *key, 0.7 - score) for key, score in SCORES.items()]


def table(results, *columns, **options):
    return mcexp.compare(results, **options)[list(columns)].round(1).astype(object).fillna("-").to_numpy().tolist()


def test_a_checkpoint_weighs_as_the_stretch_before_it():
    values, x = np.array([[8, 4, 1], [np.nan, 4, 1], [np.nan] * 3]), np.array([1, 3, 10])
    np.testing.assert_allclose(summarised(values, x, "mean"), [2.3, 15 / 9, np.nan])
    np.testing.assert_allclose(summarised(values, x, "sum"), [23, 150 / 9, np.nan])


def test_the_sum_of_the_returns_is_the_optimums_less_the_regret():
    result = run("env=cliff algorithm=sarsa episodes=30 checkpoints=4 spacing=log trials=3 debug=true")
    (row,) = mcexp.compare(result, metric="train_return", summary="sum").to_dict("records")
    assert row["exact"] == pytest.approx(-13 * 30)
    assert row["mean"] == pytest.approx(row["exact"] - result.by_trial("cumulative_regret")[:, -1].mean())
    assert mcexp.results(result, summary="sum").train_return.mean() == pytest.approx(row["mean"])


def test_the_summary_decides_the_winner():
    slow, quick = job("lake", "td", 0, 0.1, 0.6), job("lake", "td", 0, 0.5, 0.5)
    quick.curves["greedy_return"] = 0.5
    winners = [table([slow, quick], "step_size.value", best_per="algorithm", summary=s) for s in ("final", "mean")]
    assert winners == [[[0.1]], [[0.5]]]


def test_each_method_is_kept_at_its_best_task_by_task():
    assert table(BOTH, "task", "label", "algorithm.lam", "step_size.value", best_per="algorithm") == [
        ["lake", "td", 0.9, 0.1],
        ["lake", "mc", "-", 0.1],
        ["cliff", "td", 0, 0.1],
        ["cliff", "mc", "-", 0.5],
    ]


@pytest.mark.parametrize("metric", ["greedy_return", "regret"])
def test_lambda_is_shown_at_its_best_alpha_beside_the_methods_that_have_none(metric):
    assert table(LAKE, "label", "step_size.value", best_per="lam", metric=metric) == [
        ["td (lam=0)", 0.5],
        ["td (lam=0.9)", 0.1],
        ["mc", 0.1],
    ]


def test_a_setting_that_loses_trials_does_not_win():
    broken = job("lake", "td", 0, 1, np.append(np.nan, np.ones(29)))
    assert table([*LAKE[:2], broken], "step_size.value", best_per="algorithm") == [[0.5]]


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ("env=lake", 6),
        ("env=lake,cliff,algorithm=mc", 4),
        (["env=cliff", "lam=0,0.9"], 4),
        ({"algorithm.lam": [0.9, None], "step_size.value": 0.1}, 4),
        ("algorithm!=mc", 8),
        ("mc", 4),
    ],
)
def test_rows_are_chosen_by_their_settings(where, count):
    assert len(mcexp.compare(BOTH, where=where)) == count


@pytest.mark.parametrize("order", ["cliff,MC", ["cliff", "algorithm=mc"], ["The cliff", "mc"]])
def test_tasks_and_rows_are_put_in_order_and_the_first_is_the_baseline(order):
    options = {"best_per": "algorithm", "rename": {"cliff": "The cliff", "mc": "MC"}, "order": order}
    assert table(BOTH, "task", "label", "baseline", **options)[:3] == [
        ["The cliff", "MC", "MC"],
        ["The cliff", "td", "MC"],
        ["lake", "MC", "MC"],
    ]


def test_a_word_is_renamed_wherever_it_stands_and_a_row_as_a_whole():
    names = {"td": "TD", "lam": "λ", "step_size.value": "α", "algorithm=mc,value=0.5": "hasty"}
    labels = mcexp.compare(LAKE, rename=names).label.tolist()
    assert (labels[0], *labels[-2:]) == ("TD (λ = 0), α = 0.1", "mc, α = 0.1", "hasty")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "env=taxi"}, "no run has env=taxi: choose from 'lake', 'cliff'"),
        ({"where": "algoritm=td"}, "did you mean algorithm"),
        ({"where": "algorithm=mc,lam=0"}, "no run fits all"),
        ({"best_per": "lambda"}, "lambda is not one setting"),
        ({"best_per": "algorithm", "metric": "steps"}, "nothing says which row"),
        ({"order": "td,sarsa"}, "no row or task fits 'sarsa'"),
        ({"rename": {"clif": "Cliff"}}, "did you mean cliff"),
        ({"rename": {"td": "X", "mc": "X"}, "best_per": "algorithm"}, "fits several rows"),
        ({"summary": "auc"}, "one of final, mean, sum"),
        ({"interval": "gaffke"}, "needs both bounds"),
        ({"interval": "gaffke", "bounds": [0, 0.3]}, "outside its bounds"),
        ({"confirm": True}, "only stored runs"),
    ],
)
def test_a_slip_is_named(options, message):
    with pytest.raises(McexpError, match=message):
        mcexp.compare(BOTH, **options)


def test_bias_and_variance_add_up_to_the_squared_error():
    result = run("env=one_state algorithm=mc_prediction algorithm.visit=every episodes=2 trials=300 debug=true")
    bias, variance, error = mcexp.compare(result, metric="start_bias,start_variance,start_squared_error")["mean"]
    estimates = result.v[:, 0]
    assert (bias, variance) == pytest.approx((estimates.mean() - 5, estimates.var(ddof=1)))
    assert error == pytest.approx(bias**2 + variance * 299 / 300)
    assert set(mcexp.results(result).true_start_value.round(9)) == {5}


@pytest.mark.parametrize(("env", "limits"), [("windy", (-10_000, -1)), ("frozen_lake", (0, 1)), ("blackjack", (-1, 1))])
def test_what_a_return_can_be(env, limits):
    task = mcexp.solve(f"env={env}").task
    assert return_limits([task.model], task.gamma, task.max_steps)["return"] == limits


def test_no_interval_passes_the_worst_return():
    result = run("env=windy env.max_steps=30 episodes=1 checkpoints=1 trials=4 debug=true")
    result.curves["greedy_return"] = [-30, -30, -29, -16]
    assert mcexp.compare(result, interval="student").loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx(
        [-30, -15.33], abs=0.05
    )
    assert mcexp.compare(result, interval="gaffke").ci_low[0] > -30


def test_a_metric_with_no_direction_ranks_only_if_it_is_given_one():
    options = {"metric": "steps", "best_per": "algorithm"}
    short, long = job("lake", "td", 0, 0.5, 0.1), job("lake", "td", 0, 0.1, 0.1)
    long.curves["steps"] *= 2
    with pytest.raises(McexpError, match="add --direction"):
        mcexp.compare([short, long], **options)
    winners = [table([short, long], "step_size.value", direction=way, **options) for way in ("lower", "higher")]
    assert winners == [[[0.5]], [[0.1]]]


@pytest.mark.parametrize(("metric", "winner"), [("train_return", 0.1), ("greedy_return", 0.5)])
def test_an_overflow_costs_a_row_its_win_but_a_window_with_no_episode_does_not(metric, winner):
    better, worse = job("lake", "td", 0, 0.1, 0.6), job("lake", "td", 0, 0.5, 0.2)
    for result in (better, worse):
        result.curves[metric] = result.curves["greedy_return"]
    better.curves.loc[9, metric] = np.nan
    assert table([better, worse], "step_size.value", metric=metric, best_per="algorithm") == [[winner]]


def test_a_search_names_every_setting_of_its_winner_and_joins_no_points(tmp_path):
    drawn = np.random.default_rng(0).random((4, 2)).tolist()
    results = [job("lake", "td", lam, alpha, lam) for lam, alpha in drawn]
    methods = (write(results, out=tmp_path, best_per="algorithm").parent / "methods.txt").read_text(encoding="utf-8")
    assert "lam={:.4g}, step_size.value={:.4g}, the best of 4".format(*max(drawn)) in methods
    assert re.search(r"4 values of lam from .*4 values of step_size.value from .* in 4 combinations", methods)
    for key, other in itertools.permutations(["algorithm.lam", "step_size.value"]):
        figure = mcexp.plot(results, x=key)
        assert figure.axes[0].lines[0].get_linestyle() == "None"
        assert f"also differ in {other}." in figure.caption


def test_a_grid_of_long_numbers_is_no_search():
    results = [job("lake", "td", lam, alpha, lam) for lam in (0, 0.9) for alpha in np.logspace(-2, -1, 4).tolist()]
    figure = mcexp.plot(results, x="algorithm.lam")
    assert [len(line.get_xdata()) for line in figure.axes[0].lines[:4]] == [2] * 4
    assert "also differ" not in figure.caption


def test_the_methods_keep_a_swept_null_and_a_divergent_run_is_still_drawn(tmp_path):
    results = [
        made_up([1e308, -1e308, 1], goal="prediction", exact=False, settings={"env.start": start}) for start in (1, 2)
    ]
    results[0].config["env"]["start"] = None
    page = write(results, out=tmp_path, metric="start_value", summary="sum")
    assert re.search(r"start in \{(null, 2|2, null)\}", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rename": {"td": "TD($\\lambda)"}}, "close it with a dollar sign"),
        ({"rename": {"clif": "C"}}, "did you mean cliff"),
        ({"order": "clif"}, "did you mean cliff"),
        ({"size": [3, 0.5]}, "of 1 to 30 inches"),
        ({"size": 1}, "give a larger width"),
    ],
)
def test_slips_in_a_figures_options(options, message):
    with pytest.raises(McexpError, match=message):
        mcexp.plot(BOTH, **options)
