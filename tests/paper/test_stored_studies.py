"""The report of real runs in a real store."""

from pathlib import Path

import pandas as pd
import pytest

import mcexp
from mcexp.cli import main
from mcexp.tracking.reading import select

SMALL = ["schedule=constant", "env.slippery=false", "episodes=300", "trials=12", "checkpoints=3"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    uri = f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"
    jobs = [["schedule.value=0"], ["schedule.value=0.8"], ["schedule.value=0.8", "seed=1"]]
    return uri, [mcexp.run(*SMALL, *job, f"tracking.uri={uri}") for job in jobs]


def test_the_frames_hold_the_runs_own_numbers(store):
    uri, (_, first, second) = store
    frame = mcexp.results(first.run_id, second.run_id[:8], uri=uri)
    pd.testing.assert_frame_equal(
        frame[first.curves.columns], pd.concat([first.curves, second.curves], ignore_index=True), check_dtype=False
    )
    (row,) = mcexp.compare(first.run_id, second.run_id, uri=uri).to_dict("records")
    assert (row["n"], row["mean"]) == (24, pytest.approx(frame[frame.episode == 300].greedy_return.mean()))


def test_only_confirm_trains_and_its_run_never_pools(store):
    uri, _ = store
    command = ["report", "mcexp", "--uri", uri, "--out", "paper", "--label", "value=0", "greedy"]
    assert main(command) == 0
    before = pd.read_csv("paper/results.csv")
    assert len(select(["mcexp"], uri)) == 3
    assert before[["label", "n"]].to_numpy().tolist() == [["greedy", 12], ["schedule.value=0.8", 24]]

    assert main([*command, "--confirm"]) == 0
    after = mcexp.compare("mcexp", uri=uri, confirm=True)
    assert len(select(["mcexp"], uri)) == 4  # a second time trains nothing
    assert after["mean"][:2].tolist() == pytest.approx(before["mean"].tolist())
    winner, fresh = after.iloc[after["mean"][:2].idxmax()], after.iloc[2]
    assert (fresh["label"], fresh["n"], fresh["confirmation"]) == (winner["label"], winner["n"], True)
    assert mcexp.load(fresh["run_ids"], uri).config["seed"] not in (0, 1)


def test_a_run_of_other_code_is_not_confirmed(store, monkeypatch):
    monkeypatch.setattr("mcexp.record.identity.RESULTS_VERSION", 2)
    with pytest.raises(mcexp.McexpError, match="have changed"):
        mcexp.compare("mcexp", uri=store[0], confirm=True)


def test_every_methods_winner_is_confirmed_on_the_same_fresh_tasks(store):
    words = (
        "env=testbed",
        "algorithm=q_learning,mc_control",
        "schedule=constant",
        "schedule.value=0.1,0.9",
        "debug=true",
    )
    where = {"tracking.uri": store[0], "tracking.experiment": "tuned"}
    mcexp.multirun(*words, trials=4, episodes=40, checkpoints=2, **where)
    options = {"uri": store[0], "best_per": "algorithm", "metric": "cumulative_regret", "confirm": True}
    chosen, fresh = (rows for _, rows in mcexp.compare("tuned", **options).groupby("confirmation"))
    assert chosen["schedule.value"].tolist() == fresh["schedule.value"].tolist() == [0.1, 0.1]
    assert fresh.paired.iloc[1]
    first, second = (mcexp.load(run_id, store[0]) for run_id in fresh.run_ids)
    assert first.config["seed"] == second.config["seed"] != 0
    lines = mcexp.plot("tuned", **options).axes[0].lines
    assert [line.get_ydata()[-1] for line in lines] == pytest.approx(fresh["mean"].tolist())


@pytest.mark.parametrize("words", [["nothing"], ["mcexp", "--metric", "speed"], ["mcexp", "--baseline", "td0"]])
def test_a_bad_request_is_one_line_and_writes_nothing(store, capsys, words):
    assert main(["report", *words, "--uri", store[0]]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not Path("report").exists()
