import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import mcexp
from mcexp.cli import main
from mcexp.record.manifest import read_manifest, write_manifest
from mcexp.tracking.reading import select
from tests.tracking.helpers import SMALL, artifacts, assert_same, command, job

MODEL = "state,action,next_state,probability,reward,done\na,go,b,1,0,0\na,stop,end,1,1,1\nb,go,end,1,2,1\n"
PLUGIN = """
from pathlib import Path

from tiles import ROWS

from mcexp.envs.lake import frozen_lake

Path("plugin-ran").touch()


def pond(gamma: float):
    return frozen_lake(map=ROWS, slippery=True, gamma=gamma, max_steps=20)
"""


@pytest.fixture
def supplement(store, capsys):
    job(sweep="paper", tags={"figure": "2"})
    assert command(capsys, "export", "mcexp", "--out", "paper")[0] == 0
    return Path("paper").resolve()


def record_in(supplement):
    return min((supplement / "runs").glob("0*"))


def reseal(supplement):
    """As a careful forger would: the digests agree with the altered files."""
    runs = read_manifest(supplement).runs
    (supplement / "supplement.json").unlink()
    write_manifest(supplement, runs)


def edit_config(supplement, **groups):
    path = record_in(supplement) / "config.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | groups))
    reseal(supplement)


def edit_array(path, name, index, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    arrays[name][index] = change(arrays[name][index])
    np.savez(path, **arrays)


def one_bit_more(value):
    return np.nextafter(value, np.inf)


def leave_with(folder, monkeypatch, tmp_path_factory):
    """Take `folder` to a new place, and delete everything else of the study."""
    study, elsewhere = Path.cwd(), tmp_path_factory.mktemp("reviewer")
    shutil.move(folder, elsewhere / "received")
    monkeypatch.chdir(elsewhere)
    shutil.rmtree(study)
    return elsewhere / "received"


def test_a_supplement_needs_nothing_else(store, capsys, monkeypatch, tmp_path, tmp_path_factory):
    Path("model.csv").write_text(MODEL)
    job("env=file", f"env.path={tmp_path / 'model.csv'}")
    learned = job("tracking.experiment=left_behind")
    job("algorithm=off_policy_prediction", "policy=run", f"policy.run_id='{learned.run_id}'", "trials=3")
    assert "2 runs (7 trials)" in command(capsys, "export", "mcexp", "--out", "paper")[1]
    received = leave_with("paper", monkeypatch, tmp_path_factory)

    files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert not [path for path, content in files.items() if str(tmp_path).encode() in content]
    assert f"numpy=={np.__version__}\n" in (received / "requirements.txt").read_text()
    status, output, _ = command(capsys, "reproduce", received)
    assert (status, output.splitlines()[-1]) == (0, "7/7 trials identical")
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == files


def test_a_stored_run_is_reproduced_and_a_difference_is_placed(store, capsys):
    run_id = job().run_id
    assert command(capsys, "reproduce", run_id)[0] == 0
    for index in [(2, 1), (2, 2), (3, 0)]:
        edit_array(artifacts(run_id) / "details.npz", "fingerprints", index, np.invert)
    versions = json.loads((artifacts(run_id) / "versions.json").read_text())
    versions["packages"]["numba"], versions["results_version"] = "0.1", 0
    (artifacts(run_id) / "versions.json").write_text(json.dumps(versions))
    status, output, _ = command(capsys, "reproduce", run_id)
    assert status == 1
    for words in (
        "trial 2 first differs at checkpoint 2 of 3 (episode 400)",
        "numba 0.1 ->",
        "results version 0 ->",
        "2/4",
    ):
        assert words in output
    assert len(store.runs()) == 1


@pytest.mark.parametrize("resealed", [False, True])
def test_one_altered_bit_is_caught(supplement, capsys, resealed):
    edit_array(record_in(supplement) / "tables.npz", "q", (1, 4, 2), one_bit_more)
    if resealed:
        reseal(supplement)
    status, output, _ = command(capsys, "reproduce", supplement)
    assert status == 1
    assert "trial 1 first differs at checkpoint 3 of 3" in output
    assert "3/4 trials identical" in output
    assert ("tables.npz is not as exported" in output) != resealed


def test_a_flattered_score_is_caught(supplement, capsys):
    path = record_in(supplement) / "curves.parquet"
    curves = pd.read_parquet(path)
    curves.loc[3, "greedy_return"] += 1e-4
    curves.to_parquet(path)
    assert command(capsys, "import", supplement, "--experiment", "new")[0] == 1
    reseal(supplement)
    status, output, _ = command(capsys, "reproduce", supplement)
    assert status == 1
    assert "trial 1 first differs at checkpoint 1 of 3 (episode 200), in greedy_return" in output


def test_an_imported_run_is_the_same_run(supplement, empty_database, capsys, monkeypatch, tmp_path_factory):
    original = job()
    received = leave_with(supplement, monkeypatch, tmp_path_factory)
    shutil.copy(empty_database, "mlflow.db")
    assert "Imported 1 run into experiment mcexp" in command(capsys, "import", received)[1]
    assert "1 already there" in command(capsys, "import", received)[1]
    (run,) = select(["paper"])
    assert_same(run.load(), original)
    assert run.tags["figure"] == "2"
    assert run.store.client.get_run(run.run_id).data.metrics["greedy_return/mean"] == run.headline.mean
    assert job().run_id == run.run_id


def test_plugins_count_as_code_and_run_only_on_trust(store, capsys, monkeypatch, tmp_path_factory):
    Path("conf/env").mkdir(parents=True)
    Path("conf/env/pond.yaml").write_text("name: pond\n_target_: ponds.pond\ngamma: 0.9")
    Path("ponds.py").write_text(PLUGIN)
    for rows in (["SF", "FG"], ["SH", "FG"]):
        Path("tiles.py").write_text(f"ROWS = {rows}")
        mcexp.run("env=pond", *SMALL)
    assert len({run.version for run in select(["mcexp"])}) == 2
    command(capsys, "export", "mcexp", "--out", "paper", "--all-versions")
    received = leave_with("paper", monkeypatch, tmp_path_factory)

    status, _, errors = command(capsys, "reproduce", received)
    assert (status, errors.count("\n")) == (1, 1)
    assert "'ponds.pond'" in errors
    assert "--trust" in errors
    assert command(capsys, "import", received)[0] == 0
    assert "--trust" in command(capsys, "reproduce", select(["mcexp"])[0].run_id)[2]
    assert not Path("plugin-ran").exists()
    assert "8/8 trials identical" in command(capsys, "reproduce", received, "--trust")[1]
    assert Path("plugin-ran").exists()


GYMNASIUM = {"name": "gymnasium", "_target_": "mcexp.envs.gym.gymnasium", "id": "FrozenLake-v1"}


@pytest.mark.parametrize(
    ("groups", "complaint"),
    [
        ({"env": {"name": "frozen_lake", "_target_": "os.makedirs", "name_": "made"}}, "--trust"),
        ({"schedule": {"name": "power", "_target_": "mcexp.files.saving.write_files"}}, "--trust"),
        ({"env": GYMNASIUM | {"id": "this:FrozenLake-v1"}}, "--trust"),
        ({"env": GYMNASIUM | {"id": "Ant-v5", "kwargs": {"xml_file": "private.csv"}}}, "--trust"),
        ({"env": GYMNASIUM | {"kwargs": {"render_mode": "human"}}}, "--trust"),
        ({"env": {"name": "file", "_target_": "mcexp.envs.file.from_file", "path": "private.csv"}}, "not stored"),
        ({"seed": "${oc.env:SEED}"}, "${oc.env:SEED}"),
    ],
)
def test_a_foreign_config_is_only_data(supplement, capsys, monkeypatch, groups, complaint):
    monkeypatch.setenv("SEED", "0")
    Path("private.csv").write_text(MODEL)
    edit_config(supplement, **groups)
    status, _, errors = command(capsys, "reproduce", supplement)
    assert (status, errors.count("\n")) == (1, 1)
    assert complaint in errors


@pytest.mark.parametrize("verb", ["reproduce", "import"])
def test_a_manifest_leads_nowhere_else(supplement, capsys, verb):
    shutil.move(record_in(supplement), "outside")
    manifest = json.loads((supplement / "supplement.json").read_text())
    manifest["runs"][0]["folder"] = "../outside"
    (supplement / "supplement.json").write_text(json.dumps(manifest))
    assert "leads outside" in command(capsys, verb, supplement)[2]


def test_export_replaces_only_its_own_untouched_files(supplement, capsys):
    (supplement / "notes.txt").write_text("mine")
    job("seed=1")
    assert command(capsys, "export", "mcexp", "--out", supplement)[0] == 0
    assert (len(read_manifest(supplement).runs), (supplement / "notes.txt").read_text()) == (2, "mine")
    (supplement / "README.md").write_text("my own words")
    assert "would overwrite" in command(capsys, "export", "mcexp", "--out", supplement)[2]
    assert (supplement / "README.md").read_text() == "my own words"


def test_a_packed_supplement_is_to_be_unpacked(capsys):
    Path("supplement.zip").write_bytes(b"PK")
    assert main(["reproduce", "supplement.zip"]) == 1
    assert "unpacked" in capsys.readouterr().err


@pytest.mark.parametrize("path", ["HERE/ada/m.csv", "ada/m.csv", "../NAME/ada/m.csv", "~/m.csv"])
def test_no_path_names_the_author(store, capsys, monkeypatch, tmp_path, path):
    for folder, reward in (("ada", "2"), ("ada/older", "3")):
        Path(folder).mkdir()
        Path(folder, "m.csv").write_text(MODEL.replace("2", reward))
    monkeypatch.setenv("HOME", str(tmp_path / "ada"))
    path = path.replace("HERE", str(tmp_path)).replace("NAME", tmp_path.name)
    for typed in (path, path.replace("m.csv", "older/m.csv")):
        job("env=file", f"env.path='{typed}'")
    assert "\n  2/m.csv\n  m.csv\n" in command(capsys, "export", "mcexp", "--out", "paper")[1]
    texts = [path for path in Path("paper").rglob("*") if path.suffix in (".json", ".yaml", ".md", ".txt", ".csv")]
    assert not [path for path in texts if re.search(r"\b(ada|older)\b", f"{path} {path.read_text()}")]
    assert command(capsys, "import", "paper", "--experiment", "theirs")[0] == 0
    assert mcexp.compare("theirs")["exact"].tolist() == [2, 3]


@pytest.mark.parametrize("is_first", [True, False])
def test_an_export_stopped_at_any_rename_is_cured_by_the_same_command(supplement, capsys, monkeypatch, is_first):
    class Killed(BaseException):
        pass

    job("seed=1")
    for survived in range(4):
        shutil.rmtree(supplement)
        if not is_first:
            command(capsys, "export", "paper", "--out", supplement)
        renames, rename = iter(range(survived, -1, -1)), Path.replace

        def dying(path, target, renames=renames, rename=rename):
            if not next(renames):
                raise Killed
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            with pytest.raises(Killed):
                main(["export", "mcexp", "--out", str(supplement)])
        assert command(capsys, "export", "mcexp", "--out", supplement)[0] == 0
        assert not read_manifest(supplement).altered(supplement)


def test_a_killed_import_is_cleared_up_by_the_next(supplement, store, capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("mcexp.tracking.attempt.finish_run", lambda *_: 1 / 0)
        patch.setattr("mcexp.tracking.attempt.note_stop", lambda *_: None)  # kill -9 leaves no time for it
        with pytest.raises(ZeroDivisionError):
            main(["import", str(supplement), "--experiment", "theirs"])
    assert [run.status for run in store.runs("theirs")] == ["RUNNING"]
    assert command(capsys, "import", supplement, "--experiment", "theirs")[0] == 0
    assert [run.status for run in store.runs("theirs")] == ["KILLED", "FINISHED"]
