"""Reports and exports take the newest version of a configuration, and never rank two tasks together."""

import json
from pathlib import Path

import pandas as pd
import pytest

import mcexp
from mcexp.record.manifest import read_manifest
from mcexp.tracking.run import SWEEP
from tests.tracking.helpers import artifacts, assert_same, command, job, statuses
from tests.tracking.studies import SMALL, STEPPED, run, write, write_stepped, write_world

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore:Only the newest")]
MODEL = "state,action,next_state,reward\ns,a,end,{}\n"


def rows(*selectors, **options):
    table = mcexp.compare(*selectors, **options)
    return list(zip(table["n"], table["mean"], strict=True))


def on_file(reward, *words, path="model.csv"):
    write({path: MODEL.format(reward)})
    return run("env=file", f"env.path={path}", *words)


def on_world(reward, *words):
    write_world(reward)
    return run("env=mine", *words)


@pytest.mark.parametrize("make", [on_file, on_world])
def test_the_newest_version_stands_alone_however_it_is_selected(make, capsys):
    old = [make(1), make(1, "seed=1")]
    new = make(7, "trials=4", "force=true")
    for selectors in (["mcexp"], [old[0].run_id], [old[1].run_id], [new.run_id, old[0].run_id]):
        with pytest.warns(UserWarning, match="Only the newest.*all_versions=True"):
            assert rows(*selectors) == [(4, 7)]
    assert rows("mcexp", all_versions=True) == [(4, 1), (4, 7)]
    assert mcexp.compare("mcexp", all_versions=True)["task"].nunique() == 2
    assert old[0].run_id[:8] in command(capsys, "export", "mcexp", "--out", "paper")[1]
    assert [entry.run_id for entry in read_manifest(Path("paper")).runs] == [new.run_id]
    assert "Only the newest" in command(capsys, "report", "mcexp")[1]
    assert "Only the newest" in Path("report/report.html").read_text()
    assert pd.read_csv("report/results.csv")["run_ids"].tolist() == [new.run_id]


@pytest.mark.parametrize("make", [on_file, on_world])
def test_undoing_an_edit_makes_the_old_run_the_newest(make):
    first, _, again = (make(reward) for reward in (1, 7, 1))
    assert again.run_id == first.run_id
    assert rows("mcexp") == [(2, 1)]


def test_a_copy_of_the_old_file_is_another_configuration():
    on_file(1), on_file(7), on_file(1, path="old.csv")
    assert rows("mcexp") == [(2, 1), (2, 7)]


def test_seeds_pool_across_a_comment_and_a_change_of_separator():
    on_world(1), on_world("1.0", "seed=1")
    on_file(2)
    write({"model.csv": MODEL.format(2).replace(",", ";")})
    run("env=file", "env.path=model.csv", "seed=1")
    assert rows("mcexp") == [(4, 1), (4, 2)]


def test_a_forced_run_takes_its_place_in_a_sweep(store, capsys):
    assert command(capsys, "-m", "seed=0,1", *SMALL, "trials=3")[0] == 0
    first, second = store.runs()
    forced = run("force=true")
    sources = mcexp.results(first.tags[SWEEP], final=True)["run_id"].tolist()
    assert sources == [forced.run_id] * 2 + [second.run_id] * 3
    assert run("trials=3").run_id != first.run_id  # what was replaced is not handed out again


def test_an_edited_stepped_environment_is_another_task():
    for schedule, reward in (("constant", 1), ("glie", 7), ("power", 7)):
        write_stepped(reward)
        run(*STEPPED, f"schedule={schedule}")
    table = mcexp.compare("mcexp")
    assert table.groupby("task")["mean"].agg(list).sort_values().tolist() == [[1], [7, 7]]
    assert not table["best"].any()


def test_tasks_with_one_optimum_are_still_told_apart():
    for schedule, worse in (("constant", 0), ("glie", -5)):
        write_world(f"1), ('s', 'b', 1, None, {worse}")
        run("env=mine", f"schedule={schedule}")
    assert mcexp.compare("mcexp")["task"].nunique() == 2


def test_an_edited_rule_leaves_the_task_and_its_baselines_alone():
    write_world(1, "def curve():\n    return 0.5")
    write({"conf/schedule/mine.yaml": "_target_: world.curve"})
    baseline = run("env=mine")
    write_world(1, "def curve():\n    return 0.25")
    run("env=mine", "schedule=mine")
    assert run("env=mine").run_id == baseline.run_id
    assert mcexp.compare("mcexp")["task"].tolist() == ["world", "world"]


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("name", ["tables.npz", "curves.parquet", "config.yaml", "record.json", "inputs/env.path.csv"])
def test_a_damaged_run_is_made_again(store, name, sealed, capsys):
    first = on_file(1)
    command(capsys, "export", "mcexp", "--out", "paper")
    for redo in (["-m", "env=file", "env.path=model.csv", *SMALL], ["import", "paper"]):
        latest = store.runs()[-1].run_id
        file = artifacts(latest) / name
        file.write_bytes(file.read_bytes()[:-14])
        if not sealed:
            store.client.delete_tag(latest, "mcexp.files")
        assert command(capsys, *redo)[0] == 0
        (mended,) = mcexp.compare("mcexp")["run_ids"]
        assert mended != latest
        assert_same(mcexp.load(mended), first)


def test_a_flipped_bit_is_noticed_and_a_damaged_picture_is_drawn_again():
    first = job()
    picture, tables = (artifacts(first.run_id) / name for name in ("learning_curve.png", "tables.npz"))
    drawn = picture.read_bytes()
    picture.write_bytes(drawn[:100])
    assert (job().run_id, picture.read_bytes()) == (first.run_id, drawn)
    content = bytearray(tables.read_bytes())
    content[200] ^= 1
    tables.write_bytes(content)
    assert job().run_id != first.run_id
    assert statuses() == ["FINISHED"] * 2


@pytest.mark.parametrize("value", [None, "", "oops", "[1]", '{"a": 1}', json.dumps([1, {"x": []}])])
def test_no_edit_of_a_tag_breaks_a_command(store, value, capsys):
    run_id = on_file(1).run_id
    on_file(1)
    tags = store.runs()[0].tags
    for key in tags.keys() - {"mlflow.runName"}:
        store.client.delete_tag(run_id, key) if value is None else store.client.set_tag(run_id, key, value)
        assert command(capsys, "runs")[0] == 0
        assert on_file(1).q.max() == 1
        assert rows("mcexp") == [(2, 1)]
        store.client.set_tag(run_id, key, tags[key])
        for other in store.runs()[1:]:
            store.delete_run(other.run_id)
