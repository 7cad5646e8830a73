"""A store's folder may come from someone else, and then nothing in it may direct a write elsewhere."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mcexp
from mcexp.errors import McexpError
from mcexp.tracking.confinement import ROOTS, is_allowed
from mcexp.tracking.logging import log_estimate
from mcexp.tracking.store import open_store
from tests.sweep.servers import postgres
from tests.tracking.helpers import SMALL, artifacts, assert_same, command, job


@pytest.fixture
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("outside")


def execute(sql, *values):
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute(sql, values)


@pytest.mark.parametrize(
    "form",
    ["{out}", "file://{out}", "{here}/../{name}", "{here}/%2E%2E/{name}", "../{name}", "{here}/link", "s3://b/x"],
)
def test_files_stay_in_the_folder_wherever_the_experiment_points(store, outside, tmp_path, form, capsys):
    Path("link").symlink_to(outside)
    store.client.create_experiment("theirs")
    location = form.format(out=outside, here=tmp_path, name=outside.name)
    execute("UPDATE experiments SET artifact_location = ?", location)
    result = job("tracking.experiment=theirs")
    assert ROOTS in capsys.readouterr().err
    assert not list(outside.iterdir())
    assert_same(mcexp.load(result.run_id), result)
    assert "tables.npz" in {file.path for file in store.client.list_artifacts(result.run_id)}


def test_confirming_and_estimating_stay_there_too_and_the_folder_can_still_move(store, outside, capsys, monkeypatch):
    command(capsys, "-m", "schedule=glie,constant", *SMALL)
    execute("UPDATE experiments SET artifact_location = ?", outside.as_uri())
    assert command(capsys, "report", "mcexp", "--confirm")[0] == 0
    log_estimate(None, "mcexp", "estimate", {}, {}, {"values.csv": b"1"})
    assert not list(outside.iterdir())
    confirming = store.runs()[2].run_id
    Path("moved").mkdir()
    for name in ("mlflow.db", "mlruns"):
        shutil.move(name, "moved")
    monkeypatch.chdir("moved")
    assert mcexp.load(confirming).run_id == confirming


def test_a_run_that_exists_is_not_written_through_either(store, outside):
    run_id = job().run_id
    record = shutil.copytree(artifacts(run_id), Path("record"))
    (artifacts(run_id) / "tables.npz").unlink()
    (artifacts(run_id) / "tables.npz").symlink_to(outside / "precious")
    with pytest.raises(McexpError, match="is a link"):
        store.upload(run_id, record)
    execute("UPDATE runs SET artifact_uri = ?", str(outside))
    store.upload(run_id, record)
    assert not list(outside.iterdir())
    assert store.file_sizes(store.runs()[0]) == {file.name: file.stat().st_size for file in record.iterdir()}


@pytest.mark.parametrize("name", ["mlruns", "mlruns/.unfinished", "mlruns/.unfinished/0123/record"])
def test_a_link_out_of_the_folder_is_refused_before_training(store, outside, trainings, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(outside)
    with pytest.raises(McexpError, match=f"{name} .*link"):
        job()
    assert not trainings
    assert not list(outside.iterdir())


@pytest.mark.parametrize(("name", "target"), [("mlflow.db", "new.db"), ("mlruns", "")])
def test_no_store_is_made_through_a_link(outside, name, target):
    Path(name).symlink_to(outside / target)
    with pytest.raises(McexpError, match="link"):
        open_store().prepare()
    assert not list(outside.iterdir())


def test_places_that_the_user_names_are_used(store, outside, monkeypatch, capsys):
    (outside / "scratch").mkdir()
    Path("mlruns").symlink_to(outside / "scratch")
    store.client.create_experiment("mine", artifact_location=str(outside / "chosen"))
    monkeypatch.setenv(ROOTS, f"{outside}/scratch,{outside}/chosen,s3://bucket/mine")
    assert (outside / "scratch" / "mcexp" / job().run_id).is_dir()
    assert (outside / "chosen" / job("tracking.experiment=mine").run_id).is_dir()
    assert not capsys.readouterr().err
    assert [is_allowed(f"s3://bucket/{key}", Path()) for key in ("mine/1", "mine2", "mine/../x")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("location", ["mlflow-artifacts:/1", "http://127.0.0.1:9/api/2.0/mlflow-artifacts/artifacts/1"])
def test_an_experiment_made_through_a_server_is_refused_before_training(store, trainings, location):
    store.client.create_experiment("served", artifact_location=location)
    with pytest.raises(McexpError, match="made through a server"):
        job("tracking.experiment=served")
    assert not trainings
    assert not store.runs()

    run_id = job().run_id
    execute("UPDATE runs SET artifact_uri = ?", location)
    with pytest.raises(McexpError, match="a server keeps the files"):
        mcexp.load(run_id)


def test_so_it_is_on_postgresql(tmp_path, trainings):
    with postgres(tmp_path) as uri:
        open_store(uri).client.create_experiment("served", artifact_location="mlflow-artifacts:/1")
        with pytest.raises(McexpError, match="made through a server"):
            job(f"tracking.uri={uri}", "tracking.experiment=served")
        assert not trainings
        result = job(f"tracking.uri={uri}")
        assert_same(mcexp.load(result.run_id, uri), result)
