import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcexp
from mcexp.errors import McexpError
from mcexp.planning import plan, reuse
from mcexp.record import identity
from mcexp.record.git import git_state
from mcexp.record.names import run_name
from mcexp.tracking.logging import log_estimate
from mcexp.tracking.params import params
from mcexp.tracking.reading import select
from mcexp.tracking.run import sweep_tags
from mcexp.tracking.store import open_store
from tests.tracking.helpers import artifacts, assert_same, command, job, settings, statuses

MODEL = "state,action,next_state,probability,reward,done\na,go,b,1,0,0\na,stop,end,1,1,1\nb,go,end,1,{},1\n"


def identity_of(*overrides):
    return plan([settings(*overrides)])[0].identity


def test_a_run_holds_its_params_series_and_artifacts(store, capsys):
    result = job("schedule=constant", "schedule.value=0.25", sweep="first")
    assert capsys.readouterr() == ("", "")
    run = store.client.get_run(result.run_id)
    assert (run.info.status, run.data.tags["sweep"]) == ("FINISHED", "first")
    assert run.data.params["schedule.value"] == "0.25"
    assert not {"schedule.c", "policy.name", "workers", "tracking.uri"} & set(run.data.params)
    series = {f"{m}/{end}" for m in result.metrics for end in ("mean", "ci_low", "ci_high")}
    assert set(run.data.metrics) == {*series, "1 Task/frozen_lake - optimum 0.5223 - return by episodes"}

    history = store.client.get_metric_history(result.run_id, "greedy_return/mean")
    means = result.curves.groupby("episode")["greedy_return"].mean()
    assert {point.step: point.value for point in history} == pytest.approx(means.to_dict())
    assert list(means.index) == [200, 400, 600]

    names = {file.path for file in store.client.list_artifacts(result.run_id)}
    assert names >= {"config.yaml", "tables.npz", "curves.parquet", "versions.json", "learning_curve.png"}
    table = pd.read_csv(artifacts(result.run_id) / "q_table.csv", index_col="state")
    assert list(table.columns) == result.actions
    np.testing.assert_allclose(table, result.q.mean(axis=0))
    assert json.loads((artifacts(result.run_id) / "versions.json").read_text())["packages"]["numpy"] == np.__version__

    assert_same(mcexp.load(result.run_id[:8]), result)
    assert {path.name for path in Path().iterdir()} == {"mlflow.db", "mlruns"}
    assert not list(store.workspace.iterdir())


def test_series_follow_steps_under_a_step_budget(store):
    result = mcexp.run("steps=3000", "trials=2", "checkpoints=3")
    history = store.client.get_metric_history(result.run_id, "regret/mean")
    assert sorted(point.step for point in history) == [1000, 2000, 3000]


def test_nothing_is_recorded_without_tracking_or_for_a_bad_config():
    assert job("tracking=none").run_id is None
    with pytest.raises(McexpError, match="blackjack"):
        job("algorithm=mc_prediction", "policy=stick_20")
    assert not list(Path().iterdir())


def test_a_finished_run_is_loaded_unless_forced(store, trainings):
    first, skipped = job(), []
    again = job("workers=1", on_skip=skipped.append)
    assert (again.run_id, [run.run_id for run in skipped], len(trainings)) == (first.run_id, [first.run_id], 1)
    forced = job("force=true")
    assert (statuses(), len(trainings)) == (["FINISHED", "FINISHED"], 2)
    assert [run.run_id for run in select(["mcexp"])] == [forced.run_id]
    assert_same(forced, first)


def test_a_repeated_sweep_includes_its_skipped_runs(store):
    old = [job(f"seed={seed}", sweep="monday").run_id for seed in (0, 1)]
    plans = plan([settings(f"seed={seed}") for seed in (1, 2)])
    assert (plans[0].finished.run_id, plans[1].finished) == (old[1], None)
    reuse(plans, sweep_tags("tuesday"))
    new = job("seed=2", sweep="tuesday").run_id
    job("seed=0", sweep="friday")
    members = {sweep: [run.run_id for run in select([sweep])] for sweep in ("monday", "tuesday", "friday")}
    assert members == {"monday": old, "tuesday": [old[1], new], "friday": old[:1]}
    assert len({run.family for run in select(["mcexp"])}) == 1


def test_identity_is_what_decides_the_result(monkeypatch):
    usual = identity_of()
    assert identity_of("workers=1", "tracking.uri=sqlite:///other.db", "episodes=6e2", "force=true") == usual
    assert len({usual, identity_of("seed=1"), identity_of("env.gamma=0.9"), identity_of("trials=5")}) == 4
    monkeypatch.setattr(identity, "RESULTS_VERSION", identity.RESULTS_VERSION + 1)
    assert identity_of() != usual


def test_identity_follows_an_input_by_its_contents():
    for name, reward in (("a.csv", 2), ("b.csv", 2), ("c.csv", 3)):
        Path(name).write_text(MODEL.format(reward))
    a, b, c = (identity_of("env=file", f"env.path={name}.csv") for name in "abc")
    assert a == b != c


def test_names_say_what_is_not_a_default():
    assert run_name(settings("trials=50", "episodes=1e5", "checkpoints=100").config) == "frozen_lake power mc_recency"
    chosen = settings("env.slippery=false", "schedule=glie", "schedule.c=20", "seed=3", "step_size=polynomial")
    assert run_name(chosen.config) == (
        "frozen_lake(slippery=false) glie(c=20) mc_recency step_size=polynomial seed=3 "
        "trials=4 episodes=600 checkpoints=3"
    )


def test_a_users_algorithm_is_named_by_its_own_settings():
    config = settings("algorithm=mc_control").config
    config["algorithm"] |= {"name": "lambda_return", "_target_": "mine.update", "lam": 0.7}
    assert run_name(config).startswith("frozen_lake power lambda_return(lam=0.7) trials=4")


def test_long_values_still_give_distinct_names():
    config = settings().config
    maps = [["F" * 200] * row + ["H" * 200] + ["F" * 200] * (40 - row) for row in range(40)]
    configs = [config | {"env": config["env"] | {"map": rows, "a[0]=%": 1}} for rows in maps]
    assert len({run_name(config) for config in configs}) == 40
    assert len(params(configs[0])["env.map"]) == 6000
    assert params(configs[0])["env.a_0___"] == "1"


def test_an_error_marks_the_run_failed_with_the_reason(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("mcexp.runner.trials.run_trials", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            job()
    (failed,) = store.runs()
    assert (failed.status, failed.tags["mcexp.reason"]) == ("FAILED", "ZeroDivisionError: division by zero")
    with pytest.raises(McexpError, match=r"FAILED.*division by zero"):
        mcexp.load(failed.run_id)
    job()
    assert statuses() == ["FAILED", "FINISHED"]


def test_a_deleted_experiment_says_how_to_restore_it(store, trainings):
    store.client.delete_experiment(store.client.create_experiment("old"))
    with pytest.raises(McexpError, match="mlflow experiments restore -x 1"):
        job("tracking.experiment=old")
    assert not trainings


def test_a_store_deleted_under_a_notebook_starts_afresh(store, empty_database):
    job()
    Path("mlflow.db").unlink()
    shutil.rmtree("mlruns")
    shutil.copy(empty_database, "mlflow.db")
    assert job().run_id == store.runs()[0].run_id


def test_an_estimate_is_a_run_but_not_a_training_run(store):
    run_id = log_estimate(None, "logs", "a.csv", {"gamma": 1.0}, {"v[0]": 2.5, "x": np.inf}, {"v.csv": b"1"})
    assert store.client.get_run(run_id).data.metrics == {"v_0_": 2.5}
    assert (artifacts(run_id) / "v.csv").read_bytes() == b"1"
    with pytest.raises(McexpError, match="no finished training run"):
        select(["logs"])


def test_runs_and_show(store, capsys):
    result = job("tracking.experiment='lake \x1b[2J [bold]'")
    status, listing, _ = command(capsys, "runs")
    (row,) = [line for line in io.StringIO(listing) if line.startswith(result.run_id)]
    assert all(word in row for word in ("[bold]", "FINISHED", "frozen_lake power", "greedy_return"))
    status, shown, _ = command(capsys, "show", result.run_id[:6], "--trial", "1")
    assert status == 0
    assert "0.522" in shown
    assert set("←↓→↑") & set(shown)
    assert "\x1b" not in listing + shown


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["show", "abcdef"], "no run 'abcdef'"),
        (["show", "x' OR 1=1"], "no run"),
        (["runs", "typo`"], "no experiment, sweep or run"),
        (["runs", "--uri", "./mlruns"], "sqlite:///FOLDER/mlflow.db"),
        (["ui"], "there is no store"),
    ],
)
def test_reading_where_there_is_nothing_creates_nothing(words, complaint, capsys):
    status, _, errors = command(capsys, *words)
    assert (status, errors.count("\n")) == (1, 1)
    assert complaint in errors
    assert not list(Path().iterdir())


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_store_does_not_make_a_study_dirty(store):
    def git(*words):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *author, *words], check=True, capture_output=True, text=True).stdout

    git("init")
    assert git_state(Path()) is None
    Path("study.yaml").write_text("seed: 1")
    git("add", "study.yaml")
    git("commit", "-m", "Start")
    commit = git("rev-parse", "HEAD").strip()
    job()
    assert store.runs()[0].tags["mlflow.source.git.commit"] == commit
    assert git_state(Path()) == {"commit": commit, "dirty": False}
    Path("study.yaml").write_text("seed: 2")
    assert git_state(Path()) == {"commit": commit, "dirty": True}


def test_a_long_series_is_thinned_but_ends_at_the_end_and_the_record_has_every_checkpoint(monkeypatch):
    monkeypatch.setattr("mcexp.tracking.series.MOST_POINTS", 4)
    result = mcexp.run("episodes=100", "checkpoints=10", "trials=2")
    history = open_store().client.get_metric_history(result.run_id, "greedy_return/mean")
    assert sorted(point.step for point in history) == [30, 60, 90, 100]
    assert mcexp.load(result.run_id).fingerprints.shape == (2, 10)
