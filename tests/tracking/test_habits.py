"""What MLflow's users expect of a run: its experiment, parent, tags and page."""

import json
import shlex
from pathlib import Path

import mlflow
import pytest

import mcexp
from mcexp.config.command import training_command
from mcexp.config.jobs import settings_from
from mcexp.errors import McexpError
from mcexp.studies import write
from mcexp.tracking.description import NOTE
from mcexp.tracking.reading import select
from tests.tracking.helpers import SMALL, command, job

PINNED = json.loads((Path(__file__).parents[1] / "released" / "pinned_tables.json").read_text())["1"]


@pytest.fixture
def fluent(store, monkeypatch):
    """MLflow's own functions on the same store. What they remember ends with the test."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.address.uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "")
    monkeypatch.setattr("mlflow.tracking.fluent._active_experiment_id", None)
    monkeypatch.setattr("mlflow.tracking.fluent._last_active_run_id", mlflow.tracking.fluent._last_active_run_id)


def experiments(store):
    return [run.experiment for run in store.runs()]


def test_the_experiment_is_mlflows_unless_one_is_chosen(store, fluent, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "from the shell")
    job()
    mlflow.set_experiment("from a call")
    job()
    job("tracking.experiment=mcexp")
    assert experiments(store) == ["from the shell", "from a call", "mcexp"]
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "99")
    with pytest.raises(McexpError, match=r"id '99'.*unset MLFLOW_EXPERIMENT_ID"):
        job()
    job("tracking.experiment=mcexp")


def test_runs_nest_under_the_active_run_of_their_own_store(store, fluent, empty_database):
    Path("other.db").write_bytes(empty_database.read_bytes())
    with mlflow.start_run(experiment_id=mlflow.create_experiment("study")) as parent:
        children = [mcexp.run(*SMALL), *mcexp.multirun(*SMALL, "seed=1,2")]
        elsewhere = mcexp.run(*SMALL, "tracking.uri=sqlite:///other.db")
        assert mlflow.active_run().info.run_id == parent.info.run_id
    assert {mlflow.get_parent_run(child.run_id).info.run_id for child in children} == {parent.info.run_id}
    assert experiments(store) == ["study"] * 4
    (apart,) = select([elsewhere.run_id], "sqlite:///other.db")
    assert (apart.experiment, apart.tags.get("mlflow.parentRunId")) == ("mcexp", None)


def test_tags_reach_new_and_finished_runs_and_train_nothing(store, capsys, trainings):
    first = job("tracking.tags.paper=draft")
    words = ["tracking.tags={round:2,done:true}", "+tracking.tags.method=${algorithm.name}", "tracking.tags.v=1.10"]
    assert command(capsys, "-m", *SMALL, "seed=0,1", *words)[0] == 0
    wanted = {"round": "2", "done": "true", "method": "mc_recency", "v": "1.10"}
    assert [wanted.items() <= run.tags.items() for run in store.runs()] == [True, True]
    assert (store.tags_of(first.run_id)["paper"], len(trainings)) == ("draft", 2)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("tags.mcexp.identity=1", "mcexp's own"),
        ("tags.sweep=a", "mcexp's own"),
        ("tags={a$b:1}", "cannot keep"),
        ("tags=3", "tags"),
        ("tags.group=x,y", "only in tracking.tags"),
    ],
)
def test_a_tag_that_cannot_be_kept_is_refused_before_training(word, message):
    with pytest.raises(McexpError, match=message):
        settings_from([f"tracking.{word}"])


def test_the_command_on_a_runs_page_makes_its_config():
    lines = [
        *PINNED,
        "steps=9 snapshots=true metrics=[action_share] metric.action_share.state=0 metric.action_share.action=up",
    ]
    for line in (line for line in lines if "path=" not in line):
        config = settings_from(line.split()).config
        again = settings_from(shlex.split(training_command(config).replace("\\\n", ""))[1:])
        assert (again.config, again.open_keys) == (config, frozenset())


def test_a_runs_page_and_what_the_user_adds_to_it(store, capsys):
    def note_while_it_runs(_):
        (run,) = [run for run in store.runs() if run.status == "RUNNING"]
        if not run.given_note:
            store.set_tags([run.run_id], {NOTE: run.tags[NOTE] + "\nLooks <b>slow</b>."})

    first, second = job("schedule=glie", on_progress=note_while_it_runs), job()
    tags = store.tags_of(first.run_id)
    assert all(words in tags[NOTE] for words in ("optimum", f"mcexp reproduce {first.run_id}", "schedule=glie"))
    assert tags["mlflow.user"]
    assert tags["mlflow.source.name"]
    store.client.update_run(second.run_id, name="Ours, $5")
    listed = command(capsys, "runs")[1]
    assert ("Ours, $5" in listed, listed.count("Note:"), "Note: Looks <b>slow</b>." in listed) == (True, 1, True)
    assert list(mcexp.compare("mcexp")["label"]) == ["schedule=glie", "Ours, $5"]
    assert list(mcexp.compare("mcexp", labels={"power": "Mine"})["label"]) == ["schedule=glie", "Mine"]
    assert "Looks &lt;b&gt;slow&lt;/b&gt;. (" in write("mcexp").read_text(encoding="utf-8")


def test_a_store_of_plain_files_works_where_mlflow_allows_it(monkeypatch):
    with pytest.raises(McexpError, match="neither a database nor a server"):
        job("tracking.uri=plain")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    first = job("tracking.uri=plain")
    assert job("tracking.uri=plain").run_id == mcexp.load(first.run_id[:8], "plain").run_id == first.run_id
