"""Submitit's real Slurm launcher, with a few shell scripts in the place of Slurm."""

import os
import sys
from pathlib import Path

import pytest
import yaml

import mcexp
from mcexp.config.build import build
from mcexp.config.composing import composing
from mcexp.config.composition import Composer
from mcexp.config.folders import user_folders
from mcexp.errors import McexpError
from mcexp.sweep.request import requests_of
from mcexp.sweep.slurm import as_on_the_nodes
from mcexp.tracking.store import open_store
from tests.cli.commands import files_holding, process, write
from tests.sweep.servers import postgres

SLURM = {
    "sbatch": """
        export SLURM_JOB_ID=7
        (bash "$1"; [ -e requeued ] && SLURM_RESTART_COUNT=1 bash "$1"; touch ended) >slurm.log 2>&1 &
        echo Submitted batch job 7""",
    "srun": f'for folder; do :; done; exec "{sys.executable}" node.py "$folder"',
    "scontrol": 'echo "$@" >requeued',
    "sacct": '[ -e ended ] && printf "JobID|State|NodeList\\n7|COMPLETED|node\\n"; true',
}
NODE = """
import os, signal
from submitit.core.submission import submitit_main
from mcexp.runner import trials

def short_of_time(experiment, *, done, on_batch, run_trials=trials.run_trials, **options):
    def finished(batch):
        on_batch(batch)
        if "SLURM_RESTART_COUNT" not in os.environ:
            signal.raise_signal(signal.SIGUSR2)  # Slurm's warning

    with open("resumed_from", "a") as log:
        print(sum(len(batch["trial"]) for batch in done), file=log)
    return run_trials(experiment, done=done, on_batch=finished, **options)

trials.run_trials = short_of_time
trials.plan_batches = lambda _, missing: [range(trial, trial + 1) for trial in missing]
submitit_main()
"""


def check(line):
    with composing():
        (study,) = requests_of(line.split(), Composer(user_folders(None), line.split(), multirun=True))
    with as_on_the_nodes(study.jobs, study.config) as jobs:
        return [build(job.settings) for job in jobs]


@pytest.mark.parametrize("launcher", ["slurm", "submitit_slurm"])
@pytest.mark.parametrize("store", ["", "tracking.uri=sqlite:///other.db", "tracking=none,mlflow"])
def test_a_sqlite_store_is_refused(launcher, store):
    with pytest.raises(McexpError, match="cannot safely share a SQLite store"):
        check(f"hydra/launcher={launcher} {store}")


def test_the_command_refuses_before_it_makes_anything(command):
    assert "cannot safely share" in command("-m", "hydra/launcher=slurm", "seed=0,1").err
    assert not list(Path().iterdir())


def test_jobs_are_checked_against_what_they_ask_for_not_the_machine_that_submits(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "10")
    large = "env=taxi trials=20000 tracking=none"  # about 2.5 GB
    for line in (
        "hydra/launcher=slurm",
        "hydra/launcher=submitit_slurm hydra.launcher.mem_per_cpu=1G hydra.launcher.cpus_per_task=2",
        "hydra/launcher=submitit_slurm +hydra.launcher.additional_parameters.mem=2048",
    ):
        with pytest.raises(McexpError, match=r"2\.0 GB that it may use"):
            check(f"{line} {large}")
    assert check(f"hydra/launcher=slurm hydra.launcher.mem_gb=8 {large}")[0].workers == 2
    assert check(f"hydra/launcher=submitit_slurm {large}")[0].workers == 1


@pytest.mark.parametrize(
    ("words", "requeues"),
    [
        (["hydra/launcher=slurm"], 10),
        (["hydra/launcher=submitit_slurm"], 10),
        (["hydra/launcher=slurm", "hydra.launcher.max_num_timeout=0"], 0),
        (["hydra/launcher=slurm", "experiment=once"], 0),
    ],
)
def test_jobs_are_requeued_unless_the_user_says_otherwise(command, words, requeues):
    write("conf/experiment/once.yaml", "# @package _global_\nhydra: {launcher: {max_num_timeout: 0}}")
    hydra = yaml.safe_load(command("-m", *words, "--cfg", "hydra").out)["hydra"]
    assert hydra["launcher"]["max_num_timeout"] == requeues


def test_a_job_that_runs_out_of_time_is_requeued_and_resumes(tmp_path):
    write("node.py", NODE)
    for name, script in SLURM.items():
        write(f"bin/{name}", f"#!/bin/bash\n{script}\n")
        Path("bin", name).chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "XDG_STATE_HOME": str(tmp_path / "state")}
    small = ["trials=3", "episodes=300"]
    with postgres(tmp_path) as uri:
        env["MLFLOW_TRACKING_URI"] = uri.replace("@", ":hunter2@")
        ran = process("-m", "hydra/launcher=slurm", "hydra.launcher.timeout_min=5", *small, env=env)
        assert (ran.status, ran.err) == (0, ""), Path("slurm.log").read_text()
        killed, finished = open_store(uri).runs()
        assert (killed.status, finished.status) == ("KILLED", "FINISHED")
        assert finished.load().q.tobytes() == mcexp.run(*small, "tracking=none").q.tobytes()
    assert Path("requeued").read_text() == "requeue 7\n"
    assert Path("resumed_from").read_text().split() == ["0", "1"]
    assert not files_holding("hunter2")
