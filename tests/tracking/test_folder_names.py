"""A store works in a folder of any name, and makes no other folder."""

import shlex
from pathlib import Path

import pytest

import mcexp
from mcexp.tracking.address import locate
from tests.tracking.helpers import SMALL, assert_same, command, job

NAMES = ["Müller (1)", "100% sure", "a%41b", "why?", "#2", "me@lab", "all ü %3F?#;&"]


@pytest.mark.parametrize("name", NAMES)
def test_every_way_to_name_the_file_finds_it(name, tmp_path):
    file = tmp_path / name / "mlflow.db"
    file.parent.mkdir()
    for uri in (f"sqlite:///{file}", f"sqlite:///{file}?timeout=5", locate(f"sqlite:///{file}").shown):
        assert locate(uri).database == file


@pytest.mark.parametrize("name", ["Müller (1) %41", NAMES[-1]])
def test_a_store_is_made_and_used_there(name, tmp_path, monkeypatch, capsys):
    Path(name).mkdir()
    monkeypatch.chdir(name)
    result = job()
    assert_same(mcexp.load(result.run_id), result)
    assert {path.name for path in Path().iterdir()} == {"mlflow.db", "mlruns"}

    monkeypatch.chdir(tmp_path)
    said = command(capsys, *SMALL, f"tracking.uri=sqlite:///{name}/mlflow.db")[1]
    assert f"{result.run_id} had already finished" in said
    assert command(capsys, *shlex.split(said.partition("its tables:  mcexp")[2].splitlines()[0]))[0] == 0
    assert [path.name for path in Path().iterdir()] == [name]
