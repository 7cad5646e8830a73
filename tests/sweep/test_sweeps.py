"""Sweeps on the basic launcher: resuming, failing and stopping."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
import yaml

from mcexp.sweep import worker
from mcexp.tracking.reading import select
from mcexp.tracking.store import open_store
from tests.cli.commands import SMALL, listing, start, write

CALLBACK = """
from pathlib import Path
from hydra.experimental.callback import Callback

class Diary(Callback):
    def on_job_end(self, config, job_return, **_):
        with Path("diary").open("a") as diary:
            print(config.hydra.job.num, config.seed, float(job_return.return_value), file=diary)
"""


def sweep_id(ran):
    return re.match(r"Sweep (\S+):", ran.out)[1]


def test_a_wider_sweep_runs_only_what_is_new_and_selects_it_all(command):
    first = command("-m", "seed=0,1", *SMALL)
    assert (first.status, first.err) == (0, "")
    assert "0 done, 2 to run" in first.out
    wider = command("-m", "seed=0,1,2", *SMALL)
    assert "2 done, 1 to run" in wider.out
    runs = select([sweep_id(wider)])
    assert (len(select([sweep_id(first)])), len(runs), len(select(["mcexp"]))) == (2, 3, 3)
    for run in runs:
        mean = run.load().by_trial("greedy_return")[:, -1].mean()
        printed = re.search(rf"{run.run_id[:8]} +greedy_return (0\.(\d+)) \[", wider.out)
        assert float(printed[1]) == round(mean, len(printed[2]))
    again = command("-m", "seed=2,1,0", *SMALL, "workers=1")
    assert "3 done, 0 to run" in again.out
    assert sweep_id(again) == sweep_id(wider)
    assert "0 done, 1 to run" in command("-m", *SMALL, "force=true").out
    assert listing() == ["mlflow.db", "mlruns"]


@pytest.mark.parametrize(
    "words", [["env.gamma=0.9,1.5"], ["env=blackjack,taxi", "algorithm=mc_prediction", "policy=stick_20"]]
)
def test_a_bad_last_job_stops_the_sweep_before_the_first(command, words):
    ran = command("-m", *words, *SMALL)
    assert (ran.status, ran.out) == (1, "")
    assert ran.err.startswith("mcexp: in the job ")
    assert not listing()


def test_a_failing_job_stops_no_other_and_is_the_only_one_repeated(command, monkeypatch):
    def fails_on_seed_1(settings, run_job=worker.run_job, **options):
        if settings.config["seed"] == 1:
            raise OSError("the [bold]disk[/bold] fell off")
        return run_job(settings, **options)

    with monkeypatch.context() as patched:
        patched.setattr(worker, "run_job", fails_on_seed_1)
        ran = command("-m", "seed=0,1,2", *SMALL, "report.out=paper")
    assert ran.status == 1
    assert re.search(r"seed=1 .* failed +- +OSError: the \[bold\]disk\[/bold\] fell off", ran.out)
    assert not Path("paper").exists()
    assert "2 done, 1 to run" in command("-m", "seed=0,1,2", *SMALL).out


def test_an_experiment_file_is_a_whole_study_with_its_report(command):
    write("conf/experiment/mine.yaml", "cases: [{schedule.c: 10}, {schedule.c: 100}]\nreport: {out: paper}")
    ran = command("experiment=mine", *SMALL)
    assert ran.status == 0
    assert sweep_id(ran).startswith("mine-")
    assert list(Path("paper").rglob("*.pdf"))


def test_hydras_callbacks_see_each_job_and_its_scalar(command, monkeypatch):
    write("diary_callback.py", CALLBACK)
    monkeypatch.syspath_prepend(Path.cwd())
    assert command("-m", "seed=5,6", *SMALL, "+hydra.callbacks.diary._target_=diary_callback.Diary").status == 0
    runs = sorted((run.load() for run in select(["mcexp"])), key=lambda result: result.config["seed"])
    means = [result.by_trial("greedy_return")[:, -1].mean() for result in runs]
    noted = [float(word) for word in Path("diary").read_text().split()]
    assert noted == pytest.approx([0, 5, means[0], 1, 6, means[1]])


@pytest.mark.parametrize(
    ("words", "pick"),
    [
        (["schedule.c=interval(1,1000)"], max),
        (["schedule.c=interval(1,1000)", "hydra.sweeper.direction=minimize"], min),
        (["algorithm=mc_prediction", "step_size=constant", "step_size.value=interval(0,1)"], min),
    ],
)
def test_a_search_follows_the_metrics_direction_and_resumes(command, words, pick):
    words = ["-m", "hydra/sweeper=search", "hydra.sweeper.n_trials=3", *words, *SMALL]
    ran = command(*words)
    assert (ran.status, ran.err) == (0, "")
    runs = select([sweep_id(ran)])
    assert len({run.headline.mean for run in runs}) == 3
    best = pick(runs, key=lambda run: run.headline.mean)
    found = yaml.safe_load(Path("multirun", sweep_id(ran), "optimization_results.yaml").read_text())
    assert found["best_value"] == pytest.approx(best.headline.mean)
    assert f"Best: {best.name}" in ran.out
    assert command(*words).out.count("skipped") == 3


def test_a_search_gives_each_method_the_same_budget_and_optimises_the_reports_summary(command):
    space = ["algorithm=mc_control,mc_recency", "step_size=constant", "step_size.value=interval(0.01,1)"]
    judged = ["report.metric=regret", "report.summary=mean"]
    ran = command("-m", "hydra/sweeper=search", "hydra.sweeper.n_trials=3", *space, *judged, *SMALL)
    assert (ran.status, ran.err) == (0, "")
    runs = select([sweep_id(ran)])
    for algorithm in ("mc_control", "mc_recency"):
        own = [run for run in runs if run.params["algorithm.name"] == algorithm]
        assert len(own) == 3
        best = min(own, key=lambda run: run.load().by_trial("regret").mean())
        assert re.search(f"Best.*: {re.escape(best.name)}", ran.out)


@pytest.mark.parametrize("launcher", ["basic", "parallel", "submitit_local"])
def test_ctrl_c_ends_the_sweep_and_leaves_no_run_running(command, launcher):
    def statuses():
        return sorted(run.status for run in open_store().runs("mcexp"))

    assert command(*SMALL).status == 0  # makes the store, and compiles
    sweep = start("-m", f"hydra/launcher={launcher}", "episodes=1e10,2e10,3e10", "trials=2")
    try:
        deadline = time.monotonic() + 300
        while "RUNNING" not in statuses():
            assert sweep.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.2)
        os.killpg(sweep.pid, signal.SIGINT)
        _, err = sweep.communicate(timeout=60)
    finally:
        if sweep.poll() is None:
            os.killpg(sweep.pid, signal.SIGKILL)
    assert sweep.returncode == 130
    assert "the same command runs the rest" in err
    assert "Traceback" not in err or launcher == "submitit_local"  # whose own controller prints one
    assert set(statuses()) == {"FINISHED", "KILLED"}


def test_a_sweep_fits_defaults_shows_notes_and_skips_without_building(command, monkeypatch):
    words = ["-m", "env=cliff", "algorithm=mc_prediction", "trials=2", "steps=5", "checkpoints=1", "seed=0,1"]
    assert command(*words).out.count("Note: In 2 of 2 trials no episode finished") == 2
    assert [run.params["env.max_steps"] for run in select(["mcexp"])] == ["102400"] * 2
    assert "1 done, 0 to run" in command(*words[:-1], "env.max_steps=102400").out
    monkeypatch.setattr("mcexp.config.assembly.assemble", None)
    again = command(*words).out
    assert "2 done, 0 to run" in again
    assert again.count("Note: In 2 of 2 trials no episode finished") == 2
