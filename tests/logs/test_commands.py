import csv
import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcexp
from mcexp.cli import main
from mcexp.files.labels import label_text

POST = "A+3 → A+2 → B−4 → A+4 → B−3 → terminate\nB-2 ->A+3 ->B-3 ->terminate\n"
ODD_NAMES = 'episode,state,action,reward\n1,007,[b]up,1\n2,=1+1,go,2\n3,"a,b",go,3\n4,\x1b[2J,go,4\n'


@pytest.fixture
def command(capsys):
    def run(*words, log=None, status=0):
        if log:
            Path(words[1]).write_text(log, encoding="utf-8")
        assert main(words) == status
        return capsys.readouterr()

    return run


def test_the_working_shows_each_return(command):
    out = command("estimate", "log.txt", "--no-track", "--explain", log=POST).out
    assert "episode 1, t=0: 3 + 2 - 4 + 4 - 3 = 2\n  episode 2, t=1: 3 - 3 = 0\n  V(A) = (2 + 0) / 2 = 1\n" in out
    assert "V(B) = (-3 - 2) / 2 = -2.5" in out
    assert not Path("mlflow.db").exists()


def test_the_working_shows_discounts_tails_and_weights(estimate):
    text = "episode,state,reward,next_state,done,b,pi\n1,A,1,B,0,0.5,1\n2,B,-4,,1,0.25,1"
    working = estimate(text, gamma=0.5, explain=True).attrs["explanation"]
    assert "episode 1, t=0: 1 + 0.5*V(B) = -1, weight 2\n  V(A) = (2*(-1)) / (2) = -1" in working


def test_json_is_valid_and_alone_on_stdout(command):
    out, err = command("estimate", "log.csv", "--no-track", "--explain", "--format", "json", log=ODD_NAMES)
    rows = {row["state"]: row for row in json.loads(out, parse_constant=pytest.fail)}
    assert rows["007"] == {
        **{"state": "007", "value": 1, "count": 1, "ci_low": None, "ci_high": None},
        **{"greedy_action": "[b]up", "q_[b]up": 1, "q_go": None},
    }
    assert "V(007)" in err


def test_names_stay_text_in_a_spreadsheet_and_on_a_terminal(command):
    out = command("estimate", "log.csv", "--no-track", "--format", "csv", log=ODD_NAMES).out
    assert {row["state"] for row in csv.DictReader(io.StringIO(out))} == {"007", "'=1+1", "a,b", "\x1b[2J"}
    out = command("estimate", "log.csv", "--no-track", "--explain").out
    assert "[b]up" in out
    assert "\x1b" not in out


def test_an_estimate_is_recorded_with_the_digest_of_its_file(command):
    import mlflow

    assert "Recorded as run" in command("estimate", "log.txt", "--gamma", "0.9", log=POST).out
    client = mlflow.MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    (run,) = client.search_runs([client.get_experiment_by_name("mcexp").experiment_id])
    assert run.data.params["log.sha256"] == hashlib.sha256(Path("log.txt").read_bytes()).hexdigest()
    assert (run.data.params["gamma"], run.info.status) == ("0.9", "FINISHED")
    assert run.data.metrics["value/B"] == pytest.approx(-2.28)
    assert "values.csv" in [artifact.path for artifact in client.list_artifacts(run.info.run_id)]


def test_python_records_nothing_unless_asked(values):
    values(POST)
    assert [path.name for path in Path().iterdir()] == ["log.txt"]


CASES = [
    ("csv", ["env=blackjack", "policy=stick_20"], "mc_prediction", None),
    ("parquet", ["env=random_walk", "env.gamma=0.9"], "mc_prediction", None),
    ("jsonl", ["env=gridworld"], "mc_prediction", None),
    *(
        ("tsv", ["env=blackjack", "env.gamma=0.9", "policy=stick_20", "behaviour=uniform"], "off_policy_prediction", s)
        for s in ("weighted", "ordinary", "per_decision", "discounting_aware")
    ),
]


@pytest.mark.parametrize(("form", "task", "algorithm", "sampling"), CASES)
@pytest.mark.parametrize(("seed", "visit", "learn"), [(1, "first", "v"), (2, "every", "q")])
def test_write_then_read_gives_the_values_of_direct_prediction(
    command, form, task, algorithm, sampling, seed, visit, learn
):
    shared = [*task, f"seed={seed}", "episodes=60", "debug=true"]
    command("episodes", *shared, "--out", f"log.{form}")
    choices = [f"algorithm.visit={visit}", f"algorithm.learn={learn}"] + [f"algorithm.sampling={sampling}"] * bool(
        sampling
    )
    direct = mcexp.run(*shared, f"algorithm={algorithm}", *choices, "trials=1", "checkpoints=1", "tracking=none")
    frame = mcexp.estimate(f"log.{form}", visit, direct.config["env"]["gamma"], sampling=sampling, learn=learn)

    table, labels = (direct.q[0], ["state", "action"]) if learn == "q" else (direct.v[0], ["state"])
    names = [list(map(label_text, direct.states)), list(map(label_text, direct.actions))]
    expected = {
        tuple(names[axis][i] for axis, i in enumerate(entry)): table[tuple(entry)]
        for entry in np.argwhere(direct.visits[0])
    }
    frame = frame[frame["value"].notna() & ~frame["state"].astype(str).str.startswith("hidden")]
    assert dict(zip(map(tuple, frame[labels].astype(str).to_numpy()), frame["value"], strict=True)) == pytest.approx(
        expected
    )


def test_capped_episodes_are_marked_and_read_back_to_the_true_values(command):
    out = command("episodes", "env=gridworld", "env.max_steps=10", "episodes=3e4", "-o", "new/log.parquet").out
    assert "cut short" in out
    assert pd.read_parquet("new/log.parquet")["episode"].nunique() == 30_000
    frame = mcexp.estimate("new/log.parquet")
    truth = [-14, -20, -22, -14, -18, -20, -20, -20, -20, -18, -14, -22, -20, -14]
    standard_error = (frame["ci_high"] - frame["ci_low"]) / (2 * 1.96)
    assert (abs(frame["value"] - truth) < 4 * standard_error).all()
    assert standard_error.max() < 0.3


def test_episodes_of_a_stored_run(command):
    lake = ["env.slippery=false", "env.gamma=0.5", "env.map=[SF,HG]", "debug=true"]
    run = mcexp.run(*lake, "trials=2", "episodes=200", "checkpoints=1")
    out = command("episodes", "--run", run.run_id[:10], "--trial", "1", "episodes=3", "debug=true").out
    assert pd.read_csv(io.StringIO(out))["action"].tolist() == ["right", "down"] * 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["episodes", "--out", "log.txt"], "end its name in .csv"),
        (["episodes", "--out", "kept.csv"], "exists already"),
        (["episodes", "trials=3"], "trials has no part in writing episodes"),
        (["episodes", "episodes=1e9"], "exceed the limit"),
        (["estimate", "kept.csv", "--column", "state"], "--column state=x,y"),
    ],
)
def test_refusals_are_one_line_and_lose_nothing(command, words, message):
    Path("kept.csv").write_text("precious")
    out, err = command(*words, status=1)
    assert (out, err.count("\n"), Path("kept.csv").read_text()) == ("", 1, "precious")
    assert message in err
