import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import yaml

import mcexp
from mcexp.cli import COMMANDS
from tests.cli.commands import SMALL, listing, process, write


def test_a_job_prints_its_summary_and_run_and_equals_the_one_from_python(command):
    ran = command(*SMALL)
    assert (ran.status, ran.err) == (0, "")
    assert "0.5223" in ran.out  # the lake's optimum
    assert "mcexp ui" in ran.out
    run_id = re.search(r"Run (\w{32})", ran.out)[1]
    np.testing.assert_array_equal(mcexp.load(run_id).q, mcexp.run(*SMALL, "tracking=none").q)
    assert listing() == ["mlflow.db", "mlruns"]
    assert f"Run {run_id} had already finished" in command(*SMALL).out
    assert run_id not in command(*SMALL, "force=true").out


def test_an_untracked_job_writes_nothing(command):
    assert command(*SMALL, "tracking=none").status == 0
    assert not listing()


def test_solve_gives_the_exact_optimum():
    assert mcexp.solve("env=cliff", "env.gamma=1").optimal_return == pytest.approx(-13)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["trails=3"], "did you mean trials"),
        (["+trails=3"], "did you mean trials"),
        (["++env.gama=1"], "did you mean env.gamma"),
        (["env=taxy"], "did you mean taxi"),
        (["env=Taxi"], "did you mean taxi"),
        (["env=7"], "use one of"),
        (["env=[taxi,cliff]"], "takes one option"),
        (["env=taxi,cliff"], "add -m"),
        (["env=null"], "env"),
        (["experiment=nothing_like_it"], "there is no experiment=nothing_like_it"),
        (["experiment.name=x"], "experiment=NAME"),
        (["trials=0"], "trials"),
        (["trials=[1"], "trials"),
        (["trials="], "trials"),
        (["trials.x=1"], "trials"),
        (["trials=${nowhere}"], "nowhere"),
        (["~trials"], "give it a value"),
        (["=3"], "expected key=value"),
        (["env=taxi", "cliff"], "expected key=value"),
        (["schedule=constant", "schedule.value=1.5"], "schedule.value"),
        (["schedule.value=0.1"], "does not apply to schedule=power; remove it, or choose schedule=constant"),
        (["algorithm=mc_prediction", "schedule=glie"], "schedule does not apply"),
        (["policy=optimal"], "policy does not apply"),
        (["steps=100", "episodes=10"], "give one of the two"),
        (["algorithm=mc_prediction", "policy=stick_20"], "stick_20"),
        (["-m", "seed=range(0,1e9)"], "100,000 jobs"),
        (["-m", "seed=range(0,1000)", "trials=range(1,1000)"], "100,000 jobs"),
        (["-m", "seed=range(0,0)"], "names no value"),
        (["-m", "schedule.c=interval(1,2)"], "hydra/sweeper=search"),
        (["-m", "hydra/sweeper=search"], "nothing to search"),
        (["-m", "hydra/launcher=joblb"], "did you mean joblib"),
        (["-m", "hydra/launcher=joblib", "hydra.launcher.njobs=2"], "hydra.launcher.njobs"),
        (["-m", "tracking=none,mlflow", "tracking.uri=sqlite:///a.db"], "one tracking address"),
        (["hydra/launcher=joblib"], "add -m"),
        (["tracking=none", "report.out=paper"], "stored runs"),
        (["report=paper"], "report.out=DIR"),
        (["report.out=paper", "report.titel=x"], "titel"),
        (["tracking=http://me:secret@127.0.0.1"], "belongs in tracking.uri"),
        (["--trials=3"], "settings are key=value"),
        (["--config-dir", "nowhere"], "nowhere does not exist"),
        (["--cfg", "jb"], "--cfg"),
        (["reprot"], "did you mean report"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_anything_is_written(command, words, message):
    ran = command(*words)
    assert ran.status == 1
    assert message in ran.err
    assert len(ran.err.splitlines()) == 1
    assert not re.search(r"\+\w", ran.err)
    assert not listing()


def test_help_lists_commands_groups_and_keys(command):
    write("conf/schedule/mine.yaml", "name: mine")
    page = command("--help", "env=gambler").out
    for word in [*COMMANDS, "frozen_lake_8x8", "mine", "p_heads=0.4", "trials=50", "--multirun"]:
        assert word in page
    assert "submitit_slurm" in command("--hydra-help").out


def test_info_says_where_each_file_came_from():
    assert re.search(r"step_size/harmonic +\| step_size", process("--info", "defaults").out)


def test_version():
    assert process("--version").out == f"mcexp {mcexp.__version__}\n"


def test_cfg_prints_each_job_without_the_password(command):
    ran = command("-m", "--cfg", "all", "seed=4,5", "tracking.uri=http://me:hunter2@127.0.0.1:1")
    assert [job["seed"] for job in yaml.safe_load_all(ran.out)] == [4, 5]
    assert "hunter2" not in ran.out
    assert command("env=taxi", "--cfg", "job", "-p", "env.name").out == "taxi\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("mcexp rep", ["report", "report.", "reproduce"]),
        ("mcexp env=fro", ["env=frozen_lake", "env=frozen_lake_8x8"]),
        ("mcexp -m env=taxi,cl", ["env=taxi,cliff"]),
        ("mcexp env=gambler env.p", ["env.p_heads="]),
        ("mcexp solve env=ta", ["env=taxi"]),
        ("mcexp tri", ["trials="]),
        ("mcexp env=file env.path=mo", ["env.path=model.csv"]),
        ("mcexp env=nonsense sch", ["schedule="]),
        ("mcexp report --out ", []),
    ],
)
def test_tab_completion(command, monkeypatch, line, expected):
    write("model.csv", "")
    monkeypatch.setenv("COMP_LINE", line)
    assert command("-sc", "query=bash").out.split() == expected


def test_completion_works_in_bash():
    script = """
        eval "$(mcexp -sc install=bash)"
        COMP_LINE="mcexp env=black" COMP_CWORD=1 hydra_bash_completion
        echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(["bash", "-c", script], env={**os.environ, "PATH": path}, text=True)
    assert printed == "env=blackjack\n"


@pytest.mark.parametrize("word", ["--help", "trials=0"])
def test_help_and_errors_wait_for_no_heavy_library(word):
    imported = process(word, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert re.search(r"\| +hydra$", imported, re.MULTILINE)
    assert not re.search(r"\| +(numba|mlflow|pandas|scipy|matplotlib|gymnasium)$", imported, re.MULTILINE)


def test_hydras_own_output_folder_can_be_turned_on_and_holds_no_address(command):
    asked = ["hydra.run.dir=out/${env.name}", "hydra.output_subdir=.hydra", "hydra.job.chdir=true"]
    assert command(*SMALL, *asked, "tracking.uri=sqlite:///private.db").status == 0
    saved = {path.name: path.read_text() for path in Path("out/frozen_lake/.hydra").iterdir()}
    assert yaml.safe_load(saved["config.yaml"])["trials"] == 3
    assert not any("private" in text for text in saved.values())
    assert Path("private.db").exists()


def test_a_terminal_gets_a_progress_bar_with_the_score():
    reader, terminal = pty.openpty()
    argv = [sys.executable, "-m", "mcexp", *SMALL, "tracking=none"]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=terminal, env={**os.environ, "TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # the terminal's end of file
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert b"100%" in shown
    assert re.search(rb"greedy_return 0\.\d+", shown)
