"""The main paths, on versions other than the pinned ones. scripts/smoke installs those, and names them in SMOKE."""

import os
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from packaging.version import Version

from mcexp.tracking.reading import select
from tests.packaging.bounds import lower_bounds
from tests.packaging.installs import ROOT, call

LOWEST = os.environ["SMOKE"] == "lowest"
SMALL = ("trials=3", "episodes=2000", "checkpoints=3")
SEARCHES = [("search", "n_trials", ("best_params", "best_value"))]
if not LOWEST:  # for Hydra 1.3, this plugin needs NumPy below 1.20
    SEARCHES += [("nevergrad", "optim.budget", ("best_evaluated_params", "best_evaluated_result"))]


def mcexp(*words):
    return call(Path(sys.executable).with_name("mcexp"), *words)


def test_the_versions_are_those_meant():
    if LOWEST:
        bounds = {name: Version(bound) for name, bound in lower_bounds().items()}
        assert {name: Version(version(name)) for name in bounds} == bounds
    else:
        meant = {"hydra-core": (1, 4), "hydra-nevergrad-sweeper": (1, 4), "omegaconf": (2, 4)}
        assert {name: Version(version(name)).release[:2] for name in meant} == meant


def test_a_sweep_is_reported_exported_and_reproduced():
    mcexp("-m", "hydra/launcher=parallel", "seed=0,1", "schedule.c=10,1000", *SMALL)
    mcexp("report", "mcexp")
    assert Path("report/report.html").stat().st_size
    assert list(Path("report").rglob("*.pdf"))
    mcexp("export", "mcexp", "--out", "supplement")
    assert mcexp("reproduce", "supplement").endswith("12/12 trials identical\n")


def test_the_released_study_opens_and_keeps_its_bits():
    with tarfile.open(ROOT / "tests/released/0.1.0.tar.xz") as archive:
        archive.extractall(filter="data")
    assert mcexp("reproduce", "mcexp", "--trust").endswith("27/27 trials identical\n")


@pytest.mark.parametrize(("sweeper", "budget", "keys"), SEARCHES)
def test_a_search_saves_the_highest_return(sweeper, budget, keys):
    mcexp("-m", f"hydra/sweeper={sweeper}", f"hydra.sweeper.{budget}=6", "schedule.c=interval(1,10000)", *SMALL)
    returns = {run.load().config["schedule"]["c"]: run.headline.mean for run in select(["mcexp"])}
    assert len(set(returns.values())) > 1
    (file,) = Path().rglob("optimization_results.yaml")
    saved = yaml.safe_load(file.read_bytes())
    best, value = (saved[key] for key in keys)
    assert value == pytest.approx(max(returns.values()))
    assert returns[best["schedule.c"]] == max(returns.values())


@pytest.mark.skipif(LOWEST, reason="needs Nevergrad")
def test_the_command_line_beats_a_range_in_a_studys_file():
    Path("conf/experiment").mkdir(parents=True)
    ranges = {key: {"lower": 2, "upper": 50} for key in ("schedule.c", "step_size.c")}
    sweeper = {"optim": {"budget": 2}, "params": ranges}
    study = {"defaults": [{"override /hydra/sweeper": "nevergrad"}], "hydra": {"sweeper": sweeper}}
    Path("conf/experiment/x.yaml").write_text(yaml.safe_dump(study))
    mcexp("experiment=x", "step_size.c=1", *SMALL)
    (saved,) = (yaml.safe_load(file.read_bytes()) for file in Path().rglob("optimization_results.yaml"))
    assert list(saved["best_evaluated_params"]) == ["schedule.c"]
    assert {run.params["step_size.c"] for run in select(["mcexp"])} == {"1.0"}
