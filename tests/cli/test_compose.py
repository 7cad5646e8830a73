import itertools
import logging
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import hydra
import pytest
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from mcexp import McexpError
from mcexp.config.composing import composing
from mcexp.config.composition import composer_for
from mcexp.config.jobs import settings_from
from mcexp.files.places import BUILT_IN
from tests.cli.commands import write

LAKE = (BUILT_IN / "env/frozen_lake.yaml").read_text()


def config(*words, **options):
    return settings_from(words, **options).config


def test_the_quick_composition_equals_hydras_own():
    rng = random.Random(0)
    groups = ["env", "algorithm", "schedule", "exploration", "step_size", "policy", "behaviour", "tracking"]
    options = {group: sorted(path.stem for path in (BUILT_IN / group).glob("*.yaml")) for group in groups}
    for algorithm in options["algorithm"]:
        chosen = {group: rng.choice(options[group]) for group in rng.sample(groups, 4)}
        chosen |= {"algorithm": algorithm, "env.gamma": 0.5, "trials": 7}
        with hydra.initialize_config_dir(str(BUILT_IN), version_base="1.3"):
            expected = hydra.compose("config", [f"{key}={value}" for key, value in chosen.items()])
        with composing():
            assert composer_for(None).compose(chosen, 0, {}).raw == OmegaConf.to_container(expected, resolve=True)


def test_the_command_line_beats_a_presets_step_size_in_any_order():
    assert config()["step_size"]["name"] == "harmonic"
    for words in itertools.permutations(["step_size.value=0.25", "algorithm=mc_recency", "step_size=constant"]):
        assert config(*words)["step_size"]["value"] == 0.25


@pytest.mark.parametrize(
    ("words", "key", "expected"),
    [
        (["episodes=1e3"], "episodes", 1000),
        (["trials=2", "trials=4"], "trials", 4),
        (["+trials=2"], "trials", 2),
        (["+env=taxi"], "env.name", "taxi"),
        (["env={gamma:0.5}"], "env.gamma", 0.5),
        (["env.map=[SF,FG]"], "env.map", ["SF", "FG"]),
        (["env=gymnasium", "env.id=FrozenLake-v1", "env.kwargs.map_name=8x8"], "env.kwargs.map_name", "8x8"),
        (["env=gymnasium", "env.id=FrozenLake-v1", "+env.kwargs.map_name=8x8"], "env.kwargs.map_name", "8x8"),
        (["env.map=[SF,FG]", "env.map.1=HG"], "env.map", ["SF", "HG"]),
        (["trials=6", "seed=${trials}"], "seed", 6),
        (["steps=null", "behaviour=null", "experiment=null"], "episodes", 100_000),
    ],
)
def test_overrides_as_people_type_them(words, key, expected):
    assert OmegaConf.select(OmegaConf.create(config(*words)), key) == expected


@pytest.mark.parametrize("name", ["007", "1e5", "données (1)", "a/b"])
def test_a_name_stays_the_text_that_was_typed(name):
    assert settings_from([f"tracking.experiment={name}"]).tracking.experiment == name


def test_an_address_needs_no_quotes():
    uri = "postgresql://me:p,a(s)s=@127.0.0.1/runs?sslmode=require&x=1"
    assert settings_from([f"tracking.uri={uri}"]).tracking.uri == uri


def test_hydras_resolvers_work_without_a_running_app(monkeypatch):
    monkeypatch.setenv("HOW_MANY", "9")
    words = ["env=taxi", "tracking.experiment=${hydra:runtime.choices.env}-${now:%Y}-${oc.env:HOW_MANY}"]
    name, year, count = settings_from(words).tracking.experiment.split("-")
    assert (name, len(year), count) == ("taxi", 4, "9")


def test_a_users_file_replaces_the_built_in_of_its_name_and_edits_are_seen():
    assert config()["env"]["gamma"] == 0.99
    for gamma in (0.5, 0.75):
        write("conf/env/frozen_lake.yaml", LAKE.replace("0.99", str(gamma)))
        assert config()["env"]["gamma"] == gamma
    write("other/env/frozen_lake.yaml", LAKE.replace("0.99", "0.25"))
    assert config(config_dir="other")["env"]["gamma"] == 0.25


def test_parts_are_looked_for_here_and_around_each_config_folder(tmp_path):
    for folder in ("conf", "lab/settings"):
        Path(folder).mkdir(parents=True)
    folders = settings_from([], "lab/settings").folders
    assert set(folders) == {tmp_path / name for name in ("", "conf", "lab", "lab/settings")}


def test_a_users_config_file_sets_the_projects_defaults():
    write("conf/config.yaml", "defaults: [{env: taxi}, _self_]\ntrials: 7\nenv: {gamma: 0.5}")
    write("conf/experiment/few.yaml", "trials: 2")
    mine = config()
    assert (mine["env"]["name"], mine["env"]["gamma"], mine["trials"]) == ("taxi", 0.5, 7)
    assert config("experiment=few")["trials"] == 2
    assert config("env=cliff")["env"]["name"] == "cliff"


@pytest.mark.parametrize("name", ["conf/experiment/x.yaml", "conf/config.yaml"])
def test_a_files_tracking_settings_do_not_turn_tracking_back_on(name):
    write("conf/experiment/x.yaml", "trials: 2")
    write(name, "tracking: {experiment: mine}")
    assert settings_from(["experiment=x"]).tracking.experiment == "mine"
    assert settings_from(["experiment=x", "tracking=none", "tracking.experiment=other"]).tracking is None


def test_a_copy_of_the_built_in_config_file_changes_nothing():
    expected = config()
    write("conf/config.yaml", (BUILT_IN / "config.yaml").read_text())
    assert config() == expected


def test_another_programs_config_file_is_passed_over_aloud():
    write("conf/config.yaml", "database: mysql\nscheduler: cosine\nhydra: {job: {name: theirs}}")
    with pytest.warns(UserWarning, match="config.yaml is not used: it sets database"):
        assert config()["trials"] == 50


def test_a_setting_that_only_the_function_declares_can_be_given():
    write("conf/schedule/mine.yaml", "name: mine\n_target_: mcexp.learning.schedules.constant")
    assert config("schedule=mine", "schedule.value=0.3")["schedule"]["value"] == 0.3


@pytest.mark.parametrize(
    ("name", "text", "words", "message"),
    [
        ("conf/env/taxi.yml", "gamma: 1", ["env=taxi"], "only .yaml files; rename"),
        ("conf/env/taxi.yaml", "defaults: [taxi]", ["env=taxi"], "give your file a new name"),
        ("conf/env/x.yaml", "a: 1\n b: [", ["env=x"], r"x.yaml, line 2, is not valid YAML"),
        ("conf/env/x.yaml", "- 1", ["env=x"], "is a list"),
        ("conf/config.yaml", "trails: 3", [], "did you mean trials"),
        ("conf/config.yaml", "trials: 3\nepisodes: 10\nauthor: me", [], "config.yaml sets author, which is not a"),
        ("conf/config.yaml", "defaults: [{env: taxi}]\nauthor: me", [], "config.yaml sets author, which is not a"),
        ("conf/config.yaml", "defaults: [{database: mysql}]\ntrials: 3", [], "there is no database=mysql"),
        ("conf/config.yml", "trials: 3", [], "only .yaml files; rename"),
        ("conf/experiment/x.yaml", "env: taxi", ["experiment=x"], "override /env: taxi"),
        ("conf/experiment/x.yaml", "defaults: [{override /env: taxy}]", ["experiment=x"], "did you mean taxi"),
        ("conf/experiment/x.yaml", "schedule: {valeu: 1}", ["experiment=x", "env=taxi"], "schedule.value"),
        ("conf/experiment/x.yaml", "schedule: {value: 1}", ["experiment=x"], "not apply to schedule=power"),
        ("conf/experiment/x.yaml", "cases: {env: taxi}", ["experiment=x"], "list of mappings"),
        ("conf/experiment/x.yaml", "cases: [{seed: 1}, {seed: 2}]", ["experiment=x"], "2 jobs"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(name, text, words, message):
    write(name, text)
    with pytest.raises(McexpError, match=message) as refusal:
        config(*words)
    assert "\n" not in str(refusal.value)


def test_threads_do_not_see_each_others_settings():
    with ThreadPoolExecutor(8) as pool:
        envs = ["taxi", "cliff"] * 20
        seen = pool.map(lambda seed: config(f"seed={seed}", f"env={envs[seed]}"), range(40))
        assert [(job["seed"], job["env"]["name"]) for job in seen] == list(enumerate(envs))


def test_nothing_is_left_behind():
    def state():
        handlers, base = logging.root.handlers[:], hydra.version.getbase()
        return GlobalHydra.instance().is_initialized(), HydraConfig.initialized(), base, handlers, sys.path[:]

    before = state()
    config("env=taxi")
    assert state() == before
    assert not list(Path().iterdir())


def test_inside_a_users_hydra_app_neither_side_disturbs_the_other(tmp_path, monkeypatch, recwarn):
    @dataclass
    class Theirs:
        trials: int = 0

    monkeypatch.setattr(ConfigStore.instance(), "repo", dict(ConfigStore.instance().repo))
    ConfigStore.instance().store("config", Theirs)
    write("conf/config.yaml", "trials: 7")
    write("conf/theirs.yaml", "colour: red")
    with hydra.initialize_config_dir(str(tmp_path / "conf"), version_base="1.2"):
        assert config("env=taxi")["trials"] == 50
        assert hydra.compose("theirs").colour == "red"
        assert str(hydra.version.getbase()) == "1.2"
    assert not recwarn.list


def test_an_app_that_runs_from_another_folder_leaves_the_projects_config_in_force(tmp_path):
    write("conf/config.yaml", "trials: 7")
    write("theirs/config.yaml", "colour: red")
    with hydra.initialize_config_dir(str(tmp_path / "theirs"), version_base="1.3"):
        assert config()["trials"] == 7
