"""Hydra's real launcher plugins, with real processes."""

import os
from pathlib import Path

import numpy as np
import pytest

import mcexp
from mcexp.sweep import launch
from mcexp.tracking.reading import select
from tests.cli.commands import SMALL, files_holding, listing, process, write
from tests.sweep.servers import mlflow_server

SWEEP = ["-m", "seed=0,1", *SMALL]
PASSWORD = "c0rrect-h0rse"

FATAL_ENV = """
import os
from mcexp.envs.lake import frozen_lake

def fatal(dies: bool = False, parent: int = 0):
    if dies and os.getpid() != parent:
        os._exit(9)
    return frozen_lake(map="4x4", slippery=True, gamma=0.99, max_steps=100)
"""


def assert_equal_to_the_basic_launcher(command, uri=None):
    launched = {result.config["seed"]: result for result in (run.load() for run in select(["mcexp"], uri))}
    assert sorted(launched) == [0, 1]
    assert command(*SWEEP, "tracking.uri=sqlite:///basic.db").status == 0
    for run in select(["mcexp"], "sqlite:///basic.db"):
        basic = run.load()
        other = launched[basic.config["seed"]]
        assert (
            other.q.tobytes()
            == basic.q.tobytes()
            == mcexp.run(*SMALL, f"seed={basic.config['seed']}", "tracking=none").q.tobytes()
        )
        np.testing.assert_array_equal(other.visits, basic.visits)
        assert other.curves.equals(basic.curves)


def test_joblib_on_a_fresh_store_gives_the_same_tables(command):
    ran = process(*SWEEP, "hydra/launcher=joblib")
    assert (ran.status, ran.err) == (0, "")
    assert listing() == ["mlflow.db", "mlruns"]
    assert_equal_to_the_basic_launcher(command)


def test_submitit_against_a_server_on_postgresql_gives_the_same_tables_and_leaks_nothing(command):
    Path("server").mkdir()
    with mlflow_server(Path("server").absolute()) as place:
        uri = f"http://me:{PASSWORD}@{place}"
        words = [*SWEEP, "hydra/launcher=submitit_local", "hydra.output_subdir=.hydra", f"tracking.uri={uri}"]
        ran = process(*words)
        assert (ran.status, ran.err) == (0, "")
        assert not Path("mlflow.db").exists()
        assert len(list(Path("server/artifacts").rglob("tables.npz"))) == 2
        assert "2 done, 0 to run" in command(*words).out
        assert_equal_to_the_basic_launcher(command, uri)
    assert list(Path("multirun").rglob("*_submitted.pkl"))
    assert PASSWORD not in ran.out
    assert not files_holding(PASSWORD)


@pytest.mark.parametrize("launcher", ["parallel", "submitit_local"])
def test_a_process_that_dies_fails_only_its_own_job(command, launcher):
    write("fatal.py", FATAL_ENV)
    write("conf/env/fatal.yaml", f"name: fatal\n_target_: fatal.fatal\ndies: false\nparent: {os.getpid()}")
    ran = command("-m", f"hydra/launcher={launcher}", "env=fatal", "env.dies=true,false", "tracking=none", *SMALL)
    assert ran.status == 1
    dead, alive = (line for line in ran.out.split("\n\n")[1].splitlines() if line.startswith("fatal"))
    assert " failed " in dead
    assert " done " in alive


@pytest.mark.parametrize(
    ("words", "threads"),
    [
        (["hydra/launcher=parallel", "seed=range(20)"], 1),
        (["hydra/launcher=parallel", "seed=0,1"], 4),
        (["hydra/launcher=joblib", "hydra.launcher.n_jobs=4", "seed=range(20)"], 2),
        (["hydra/launcher=joblib", "seed=range(20)", "workers=3"], 3),
        (["hydra/launcher=submitit_local", "seed=range(16)"], 1),
        (["hydra/launcher=slurm", "hydra.launcher.cpus_per_task=6", "seed=0,1"], 6),
        (["seed=0,1", "hydra.sweep.dir=out"], None),
    ],
)
def test_jobs_that_run_at_once_share_eight_cores(command, monkeypatch, words, threads):
    given = []

    def note(self, jobs):
        given.extend(job.raw["workers"] for job in jobs)
        raise KeyboardInterrupt

    monkeypatch.setattr(launch, "usable_cores", lambda: 8)
    monkeypatch.setattr(launch.Sweep, "_submit", note)
    command("-m", *words, "tracking=none")
    assert set(given) == {threads}
