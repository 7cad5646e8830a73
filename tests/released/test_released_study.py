"""What mcexp 0.1.0 stored: a study's folder with its store and its supplement, less the pictures."""

import shutil
import tarfile
from pathlib import Path

import pytest

import mcexp
from mcexp.studies import overview
from mcexp.tracking.reading import select
from mcexp.tracking.soundness import is_sound
from mcexp.tracking.store import open_store
from mcexp.tracking.views import Comparison
from tests.tracking.helpers import assert_same, command, histories

SMALL = ("trials=3", "episodes=300", "checkpoints=3")
BUILT_IN = [
    "env=frozen_lake schedule=glie",
    "env=blackjack algorithm=mc_prediction policy=stick_20",
    "env=cliff algorithm=mc_prediction env.max_steps=200",
    "env=file env.path=model.csv",
    "env=gymnasium env.id=Blackjack-v1",
]
RUNS = 9


@pytest.fixture(autouse=True)
def study():
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(filter="data")


def test_it_opens_whole_and_reports(capsys):
    runs = select(["mcexp"])
    assert len(runs) == RUNS
    for run in runs:
        assert command(capsys, "show", run.run_id)[0] == 0
        assert run.load().by_trial(run.headline.metric)[:, -1].mean() == pytest.approx(run.headline.mean)
    assert command(capsys, "report", "mcexp")[0] == 0
    rows = mcexp.compare("mcexp").groupby("task").size().to_dict()
    assert rows == {"frozen_lake": 2, "corridor": 3, "file": 1, "blackjack": 1, "cliff": 1, "gymnasium": 1}


def test_the_ui_gives_its_runs_their_tasks_charts_and_changes_no_series():
    store = open_store()
    before = {run.run_id: histories(store, run.run_id) for run in select(["mcexp"])}
    for _ in range(2):
        Comparison(store, "mcexp").publish(lambda selector: overview(selector, None))
    for run in select(["mcexp"]):
        after = histories(store, run.run_id)
        assert len(after.pop(run.tags["mcexp.chart"])) == 3
        assert (after, run.given_name, is_sound(run)) == (before[run.run_id], "", True)


@pytest.mark.parametrize("what", ["mcexp", "supplement", "exported again"])
def test_it_reproduces_bit_for_bit(what, capsys):
    if what == "exported again":
        assert command(capsys, "export", "mcexp", "--out", what)[0] == 0
    status, output, _ = command(capsys, "reproduce", what, "--trust")
    assert (status, output.splitlines()[-1]) == (0, f"{3 * RUNS}/{3 * RUNS} trials identical")


@pytest.mark.parametrize("imported", [False, True])
def test_its_built_in_jobs_are_skipped_and_pool_with_new_seeds(imported, trainings, capsys):
    before = [run.load() for run in select(["mcexp"])]
    if imported:
        Path("mlflow.db").unlink()
        shutil.rmtree("mlruns")
    assert ("9 already there" in command(capsys, "import", "supplement")[1]) != imported
    for run, result in zip(select(["mcexp"]), before, strict=True):
        assert_same(run.load(), result)
    for line in BUILT_IN:
        mcexp.run(*line.split(), *SMALL)
    assert not trainings
    for line in BUILT_IN:
        mcexp.run(*line.split(), *SMALL, "seed=1")
    assert sorted(mcexp.compare("mcexp")["n"]) == [3] * (RUNS - len(BUILT_IN)) + [6] * len(BUILT_IN)


def test_a_new_method_meets_the_old_on_the_same_file():
    mcexp.run("env=file", "env.path=model.csv", "algorithm=sarsa", *SMALL)
    assert mcexp.compare("mcexp")["task"].tolist().count("file") == 2


def test_its_own_parts_are_run_again_and_the_new_run_replaces_the_old(trainings):
    new = mcexp.run("env=corridor", "algorithm=lambda_return", *SMALL)
    assert len(trainings) == 1
    with pytest.warns(UserWarning, match="Only the newest"):
        table = mcexp.compare("mcexp")
    assert len(table) == RUNS
    assert new.run_id in table["run_ids"].tolist()
