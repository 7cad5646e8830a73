"""What Hydra's own manual teaches works here too."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

import mcexp
from mcexp.config.jobs import settings_from
from mcexp.tracking.reading import select
from tests.cli.commands import SMALL, process, write
from tests.tracking.helpers import artifacts
from tests.tracking.studies import write_world

pytestmark = pytest.mark.usefixtures("store")
TAXI = "defaults: [{env: taxi}, _self_]\ntrials: 7\n"


@pytest.fixture
def configs(command):
    def printed(*words):
        ran = command("--cfg", "job", *words)
        assert (ran.status, ran.err) == (0, "")
        return list(yaml.safe_load_all(ran.out))

    return printed


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"conf/paper.yaml": TAXI, "conf/config.yaml": "seed: 9"}, "--config-name paper"),
        ({"conf/paper.yaml": TAXI}, "-cn paper.yaml"),
        ({"lab/config.yaml": TAXI, "conf/config.yaml": "seed: 9"}, "--config-path lab"),
        ({"lab/paper.yaml": TAXI}, "--config-path=lab --config-name=paper"),
        ({"lab/paper.yaml": TAXI}, "--config-dir lab --config-name paper"),
        ({"conf/paper.yaml": "defaults: [config, {override env: taxi}, _self_]\ntrials: 7"}, "-cn paper"),
        ({"conf/paper.yaml": "defaults: [config, _self_]\nseed: 0", "conf/config.yaml": TAXI + "seed: 9"}, "-cn paper"),
        ({"conf/config.yaml": "defaults: [base]", "conf/base.yaml": TAXI}, ""),
        ({"conf/experiment/x.yaml": "defaults: [{override /env: taxi}]\ntrials: 7"}, "-cn experiment/x"),
        (
            {"lab/experiment/x.yaml": "defaults: [{/env: taxi}]\ntrials: 7"},
            "hydra.searchpath=[file://lab] experiment=x",
        ),
        ({"lab/c/experiment/x.yaml": TAXI}, "hydra.searchpath=[pkg://lab.c] experiment=x"),
        ({"lab/base.yaml": TAXI, "conf/config.yaml": "defaults: [base]\nhydra: {searchpath: [lab]}"}, ""),
        ({"conf/size/big.yaml": "n: 7", "conf/config.yaml": "trials: ${size.n}"}, "+size=big env=taxi"),
        (
            {
                "conf/size/a.yaml": "n: 1",
                "conf/size/b.yaml": "n: 7",
                "conf/config.yaml": "defaults: [{size: a}]\ntrials: ${size.n}",
            },
            "size=b env=taxi",
        ),
    ],
)
def test_every_way_to_name_a_main_file_or_a_folder(files, words, configs):
    for name, text in files.items():
        write(name, text)
    (config,) = configs(*words.split())
    assert (config["env"]["name"], config["trials"], config["seed"]) == ("taxi", 7, 0)
    assert configs(*words.split(), "env=cliff")[0]["env"]["name"] == "cliff"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trials: ???", "trials has no value"),
        ("trials: 2\nenv.gamma: 0.5", "indent each part"),
        ("env: {name: taxi, _target_: mcexp.envs.cliff.cliff}", "by the name of env=taxi"),
    ],
)
def test_a_main_file_that_would_not_do_what_it_says(text, message, command):
    write("conf/config.yaml", text)
    assert message in command("--cfg", "job").err


def test_the_budget_that_is_given_last_holds():
    write("conf/config.yaml", "steps: 300")
    write("conf/experiment/x.yaml", "episodes: 50")
    budgets = [
        settings_from(words).config for words in ([], ["experiment=x"], ["episodes=7"], ["experiment=x", "steps=9"])
    ]
    assert [(one.get("episodes"), one.get("steps")) for one in budgets] == [
        (None, 300),
        (50, None),
        (7, None),
        (None, 9),
    ]


def test_a_main_file_can_extend_a_runs_config_and_choose_anew(configs):
    write("conf/run.yaml", yaml.safe_dump(settings_from(["env=cliff", "algorithm=sarsa"]).config))
    write("conf/paper.yaml", "defaults: [run, {override env: taxi}, _self_]")
    (config,) = configs("-cn", "paper")
    assert (config["env"], config["algorithm"]["name"]) == (configs("env=taxi")[0]["env"], "sarsa")


def test_an_environment_gets_its_settings_as_annotated():
    signature = "side: Side = Side.left, cell: tuple[int, int] = (0, 0), pay: np.ndarray = np.ones(2)"
    reward = "(side is Side.right) + 10 * (cell == (1, 2)) + 100 * sum(pay)"
    write_world(reward, "import enum\nSide = enum.Enum('Side', {'left': 'l', 'right': 'r'})", signature)
    assert mcexp.solve("env=mine").optimal_return == 200
    assert mcexp.solve("env=mine", "env.side=r", "env.cell=[1,2]").optimal_return == 211


def test_the_search_path_reaches_parts_and_python_too():
    write("lab/conf/schedule/half.yaml", "_target_: halves.half")
    write("lab/halves.py", "def half():\n    return 0.5")
    result = mcexp.run("hydra.searchpath=[file://lab/conf]", "schedule=half", "debug=true", "tracking=none", *SMALL)
    assert set(result.curves["epsilon"]) == {0.5}


@pytest.mark.parametrize(
    ("words", "seed"),
    [
        (["+base=5", "seed=${base}"], 5),
        (["base=5", "seed=${base}"], 5),
        (["+mine.base=5", "seed=${mine.base}"], 5),
        (["+env.base=5", "seed=${env.base}"], 5),
        (["+base=5", "seed=${.base}"], 5),
        (["+base=0.99", "env.gamma=${..base}"], 0),
        (["+env.g=0.99", "env.gamma=${.g}"], 0),
        (["+base=5", "seed=${oc.select:base,1}"], 5),
        (["seed=${oc.env:SEED}"], 12),
        (["seed=${oc.decode:${oc.env:SEED}}"], 12),
        (["seed=${oc.env:UNSET_SEED,3}"], 3),
        (["seed=${hydra:job.num}"], 0),
    ],
)
def test_interpolations_give_the_same_job_as_the_plain_value(words, seed, monkeypatch):
    monkeypatch.setenv("SEED", "12")
    assert settings_from(words).config == settings_from([f"seed={seed}"]).config


def test_a_helper_key_in_a_file_can_be_swept_and_reaches_hydras_folders(command):
    write("conf/config.yaml", "base: 1\nseed: ${base}\nhydra: {sweep: {dir: out, subdir: 'b${base}'}}")
    assert command("-m", "base=3,4", *SMALL).status == 0
    assert [run.params["seed"] for run in select(["mcexp"])] == ["3", "4"]
    assert sorted(path.name for path in Path("out").iterdir()) == ["b3", "b4"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["+bsae=5"], "bsae is not a setting"),
        (["+num=5", "seed=${hydra:job.num}"], "num is not a setting"),
        (["+base=5", "seed=${bsae}"], "bsae"),
        (["+trails=5", "+base=1", "seed=${base}"], "did you mean trials"),
        (["algorithm=off_policy_prediction", "sampling=ordinary"], "sampling is not a setting"),
        (["-cn", "paper", "elsewhere=5", "seed=1"], "no file of this job uses it"),
        (["+p.lr=1", "p.Lr=2", "seed=${p.lr}"], "p.Lr is not a setting"),
        (["+policy@behaviour=optimal"], "defaults"),
        (["elsewhere=5"], "no file of this job uses it"),
        (["seed=${oc.env:WORD}"], "seed must be a whole number"),
        (["seed=true"], "seed must be a whole number"),
        (["force=1"], "force must be true or false"),
        (["--config-name", "papr"], "did you mean paper"),
        (["--config-path", "nowhere"], "nowhere does not exist"),
        (["hydra.searchpath=lab"], "must be a list"),
    ],
)
def test_typos_are_still_refused_in_one_line(words, message, command, monkeypatch):
    monkeypatch.setenv("WORD", "twelve")
    write("conf/paper.yaml", "seed: ${elsewhere}")
    ran = command(*words)
    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert message in ran.err


def test_a_helper_key_does_not_give_away_the_stores_password(command, monkeypatch):
    monkeypatch.setenv("WORD", "c0rrect-h0rse")
    write(
        "conf/config.yaml",
        "login: {word: '${oc.env:WORD}'}\ntracking: {uri: 'postgresql://me:${login.word}@127.0.0.1/x'}",
    )
    assert "h0rse" in settings_from([]).tracking.uri
    ran = command("--cfg", "all")
    assert ran.status == 0
    assert "h0rse" not in ran.out


def test_a_job_keeps_its_number_and_folder_when_a_sweep_is_resumed(command):
    words = ["-m", "seed=${hydra:job.num}", "hydra.sweep.dir=out", "hydra.sweep.subdir=${hydra.job.num}", *SMALL]
    assert command(*words, "env=cliff").status == 0
    assert "1 done, 1 to run" in command(*words, "env=cliff,taxi").out
    assert [(run.params["env.name"], run.params["seed"]) for run in select(["mcexp"])] == [
        ("cliff", "0"),
        ("taxi", "1"),
    ]
    assert sorted(path.name for path in Path("out").iterdir()) == ["0", "1"]


def test_override_dirname_leaves_out_the_excluded_keys(command):
    style = "hydra.job.config.override_dirname"
    words = [f"{style}.exclude_keys=[seed,trials,episodes,checkpoints]", f"{style}.kv_sep=-", "hydra.sweep.dir=out"]
    words += ["hydra.sweep.subdir=${hydra.job.override_dirname}/${seed}", "tracking.experiment=${hydra:job.name}"]
    assert command("-m", "env=cliff", "seed=0,1", *words, *SMALL).status == 0
    (folder,) = Path("out").iterdir()
    assert folder.name == "env-cliff,tracking.experiment-mcexp"
    assert sorted(path.name for path in folder.iterdir()) == ["0", "1"]


def test_a_setting_can_name_the_jobs_own_folder(configs):
    (config,) = configs("hydra.run.dir=out/${seed}", "seed=4", "report.out=${hydra:runtime.output_dir}/report")
    assert Path(config["report"]["out"]) == Path.cwd() / "out/4/report"


@pytest.mark.parametrize(
    "job",
    [
        "env=blackjack algorithm=sarsa exploration=softmax schedule=constant schedule.value=2",
        "env=cliff algorithm=off_policy_control",
        "env=blackjack algorithm=off_policy_prediction algorithm.sampling=ordinary policy=stick_20 steps=300",
        "env=gridworld algorithm=td0",
        "env=gymnasium env.id=FrozenLake-v1 env.kwargs.is_slippery=false algorithm=q_learning",
    ],
)
@pytest.mark.parametrize(
    ("place", "words"),
    [("conf/config.yaml", ""), ("run/config.yaml", "-cp run"), ("conf/experiment/again.yaml", "experiment=again")],
)
def test_a_runs_config_runs_as_it_stands(job, place, words, command):
    small = [word for word in SMALL if not ("steps=" in job and word.startswith("episodes"))]
    first = mcexp.run(*job.split(), *small)
    Path(place).parent.mkdir(parents=True)
    shutil.copy(artifacts(first.run_id) / "config.yaml", place)
    assert f"Run {first.run_id} had already finished" in command(*words.split()).out


def test_a_runs_folder_supplies_its_own_input_file_and_part(command):
    write("model.csv", "state,action,next_state,reward\ns,a,end,3\n")
    write("halves.py", "def half():\n    return 0.5")
    write("conf/schedule/half.yaml", "_target_: halves.half")
    first = mcexp.run("env=file", "env.path=model.csv", "schedule=half", "debug=true", *SMALL)
    for name in ("model.csv", "halves.py", "conf/schedule/half.yaml"):
        Path(name).unlink()
    assert f"Run {first.run_id} had already finished" in command("-cp", str(artifacts(first.run_id))).out


def test_a_runs_config_gives_way_to_the_command_line_and_never_mislabels(command, configs):
    first = mcexp.run("env=blackjack", "algorithm=off_policy_prediction", *SMALL)
    there = ["--config-path", str(artifacts(first.run_id))]
    assert configs(*there, "env=cliff")[0]["env"] == configs("env=cliff")[0]["env"]
    assert configs(*there, "env.gamma=0.5")[0]["env"] == first.config["env"] | {"gamma": 0.5}
    assert "names its estimator" in command(*there, "algorithm.sampling=ordinary").err


@pytest.mark.parametrize("entry", ["override /exploration", "/exploration", "override exploration"])
def test_an_algorithms_file_chooses_its_exploration_without_a_header(entry):
    rule = "_target_: mcexp.learning.monte_carlo.monte_carlo\ngoal: control\n"
    write("conf/algorithm/mine.yaml", f"defaults:\n  - {entry}: ucb\n  - _self_\n{rule}")
    assert settings_from(["algorithm=mine"]).config["exploration"]["name"] == "ucb"
    assert settings_from(["algorithm=mine", "exploration=softmax"]).config["exploration"]["name"] == "softmax"


def test_callbacks_see_which_jobs_failed(command, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write(
        "watching.py",
        "from hydra.experimental.callback import Callback\nseen = []\n"
        "class Watch(Callback):\n"
        "    def on_job_end(self, config, job_return, **_):\n"
        "        seen.append((config.schedule.at, job_return.status.name))\n",
    )
    write("failing.py", "def failing(episode, at):\n    assert episode != at\n    return 0.1")
    write("conf/schedule/failing.yaml", "_target_: failing.failing\nat: 5")
    words = ["schedule=failing", "schedule.at=5,-1", "+hydra.callbacks.watch._target_=watching.Watch", "debug=true"]
    ran = command("-m", *words, "tracking=none", *SMALL)
    assert ran.status == 1
    assert sys.modules.pop("watching").seen == [(5, "FAILED"), (-1, "COMPLETED")]


SWEEPER = """
import json

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper

ConfigStore.instance().store("listed", {"_target_": "hydra_plugins.listed.Listed", **SETTINGS}, "hydra/sweeper")


class Listed(Sweeper):
    def __init__(self, **settings):
        self.settings = settings

    def setup(self, *, hydra_context, task_function, config):
        self.hydra_context, self.config, self.task = hydra_context, config, task_function

    def sweep(self, arguments):
        key, _, values = arguments[0].partition("=")
        batch = [[f"{key}={value}"] for value in values.split(",")]
        self.validate_batch_is_legal(batch)
        launcher = Plugins.instance().instantiate_launcher(self.hydra_context, self.task, self.config)
        scores = [returned.return_value for returned in launcher.launch(batch, initial_job_idx=0)]
        with open("told.json", "w") as file:
            json.dump([scores, self.settings.get("maximize")], file)
"""


@pytest.mark.parametrize(("settings", "sign", "maximize"), [({}, -1, None), ({"maximize": False}, 1, True)])
def test_a_sweeper_that_nobody_foresaw_seeks_the_highest_return(settings, sign, maximize):
    write("plugins/hydra_plugins/listed.py", SWEEPER.replace("SETTINGS", repr(settings)))
    path = {"PYTHONPATH": ":".join([str(Path("plugins").absolute()), *sys.path])}
    ran = process("-m", "hydra/sweeper=listed", "env=bandit", "seed=0,1", *SMALL, env=path)
    assert (ran.status, ran.err) == (0, "")
    returns = [run.headline.mean for run in select(["mcexp"])]
    assert json.loads(Path("told.json").read_text()) == [[sign * value for value in returns], maximize]


def test_a_typo_under_a_group_that_is_not_in_use(command):
    write("conf/config.yaml", "trials: 3\nbehaviour:\n  path: mine.csv\n")
    assert command("--cfg", "job").status == 0
    write("conf/config.yaml", "trials: 3\nbehaviour:\n  pth: mine.csv\n")
    assert "did you mean behaviour.path?" in command("--cfg", "job").err
