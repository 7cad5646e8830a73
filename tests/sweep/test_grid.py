"""Which jobs a command stands for."""

import itertools
import random

import pytest

from mcexp import McexpError
from mcexp.config.composing import composing
from mcexp.config.composition import Composer
from mcexp.config.folders import user_folders
from mcexp.config.overrides import words_of
from mcexp.files.places import BUILT_IN
from mcexp.sweep.request import requests_of
from tests.cli.commands import write

GRID = """
hydra:
  sweeper:
    params:
      schedule: constant,glie
      schedule.value: 0.05,0.1
"""
CASES = """
trials: 4
hydra:
  sweeper:
    params:
      seed: 0,1
      algorithm.initial_value: 1
cases:
  - {env: cliff, algorithm.initial_value: -100}
  - {env: taxi, algorithm: {initial_value: 5}}
  - {env: "frozen_lake,windy"}
"""


def jobs(*words):
    with composing():
        return [
            job
            for study in requests_of(words, Composer(user_folders(None), words, multirun=True))
            for job in study.jobs
        ]


def shown(*words):
    return [" ".join(words_of(job.overrides)) for job in jobs(*words)]


def tasks(*words):
    configs = [job.settings.config for job in jobs("experiment=x", *words)]
    return [(c["env"]["name"], c["algorithm"]["initial_value"], c["seed"]) for c in configs]


def test_a_key_is_dropped_from_the_jobs_it_does_not_apply_to():
    expected = ["schedule=constant schedule.value=0.05", "schedule=constant schedule.value=0.1", "schedule=glie"]
    assert shown("schedule=constant,glie", "schedule.value=0.05,0.1") == expected
    write("conf/experiment/x.yaml", GRID)
    assert shown("experiment=x") == [f"{job} experiment=x" for job in expected]


def test_a_whole_group_is_dropped_where_it_does_not_apply():
    assert len(jobs("algorithm=mc_control,mc_prediction", "schedule=glie,power", "policy=uniform,optimal")) == 4


def test_equal_values_make_one_job():
    assert len(jobs("episodes=1e3,1000", "env.gamma=1,1.0")) == 1


def test_a_random_grid_has_one_job_for_each_combination_that_differs():
    rng = random.Random(1)
    settings = {"constant": ["value"], "glie": ["c"], "power": ["c", "p"], "greedy": []}
    for _ in range(10):
        names = rng.sample(sorted(settings), 3)
        keys = {key: rng.sample([0.2, 0.4, 0.8], rng.randint(1, 3)) for name in names for key in settings[name]}
        words = [f"schedule.{key}={','.join(map(str, values))}" for key, values in keys.items()]
        expected = [(n, *values) for n in names for values in itertools.product(*map(keys.get, settings[n]))]
        made = [job.settings.config["schedule"] for job in jobs(f"schedule={','.join(names)}", *words)]
        assert sorted((s["name"], *map(s.get, settings[s["name"]])) for s in made) == sorted(expected)


def test_a_key_that_applies_to_no_job_is_refused():
    with pytest.raises(McexpError, match=r"schedule\.value does not apply"):
        jobs("schedule=power,glie", "schedule.value=0.1")
    write("conf/experiment/x.yaml", GRID.replace("constant", "power"))
    with pytest.raises(McexpError, match=r"schedule\.value does not apply"):
        jobs("experiment=x")


def test_narrowing_a_study_lets_its_settings_lapse_but_not_its_typos():
    write("conf/experiment/x.yaml", GRID)
    assert len(jobs("experiment=x", "schedule=glie")) == 1
    write("conf/experiment/x.yaml", GRID.replace(".value", ".valeu"))
    with pytest.raises(McexpError, match=r"did you mean schedule\.value"):
        jobs("experiment=x", "schedule=glie")


def test_a_setting_in_the_files_body_reaches_only_the_jobs_that_have_it():
    write("conf/experiment/x.yaml", "env: {slippery: false}")
    lake, walk = jobs("experiment=x", "env=frozen_lake,random_walk")
    assert lake.settings.config["env"]["slippery"] is False
    assert "slippery" not in walk.settings.config["env"]


def test_cases_are_crossed_with_the_grid_and_beat_it():
    write("conf/experiment/x.yaml", CASES)
    values = [("cliff", -100), ("taxi", 5), ("frozen_lake", 1), ("windy", 1)]
    assert tasks() == [(*case, seed) for case in values for seed in (0, 1)]


def test_the_command_line_beats_cases_and_picks_among_them():
    write("conf/experiment/x.yaml", CASES)
    assert tasks("env=taxi,cliff", "seed=3") == [("taxi", 5, 3), ("cliff", -100, 3)]
    assert tasks("env=cliff", "algorithm.initial_value=2", "seed=3") == [("cliff", 2, 3)]
    assert tasks("env=gambler", "seed=3") == [("gambler", value, 3) for value in (-100, 5, 1)]


def test_each_experiment_of_a_sweep_brings_its_own_grid():
    write("conf/experiment/x.yaml", CASES)
    write("conf/experiment/y.yaml", GRID)
    assert len(jobs("experiment=x,y")) == 8 + 3


def test_hydras_sweep_grammar():
    assert shown("env=glob(frozen*)") == ["env=frozen_lake", "env=frozen_lake_8x8"]
    assert shown("seed=range(1,6,2)") == ["seed=1", "seed=3", "seed=5"]


def test_an_error_names_its_job():
    with pytest.raises(McexpError, match=r"in the job env\.gamma=2: "):
        jobs("env.gamma=0.5,2", "trials=3")


@pytest.mark.parametrize("name", sorted(path.stem for path in BUILT_IN.glob("experiment/*.yaml")))
def test_every_ready_study_composes(name):
    assert jobs(f"experiment={name}")
