import math
from dataclasses import replace

import numpy as np
import pytest

import mcexp
from mcexp.config.build import build
from mcexp.config.composing import composing
from mcexp.config.composition import composer_for
from mcexp.config.jobs import settings_from
from mcexp.files.places import BUILT_IN
from mcexp.job import run_job
from mcexp.stats.labels import as_typed, matches
from mcexp.sweep.request import requests_of

STUDIES = sorted(file.stem for file in BUILT_IN.glob("experiment/*.yaml"))
RENAMING = [name for name in STUDIES if "rename:" in (BUILT_IN / f"experiment/{name}.yaml").read_text(encoding="utf-8")]


def study(name, *words):
    with composing():
        (found,) = requests_of([f"experiment={name}", *words], composer_for(None))
    return found


def results(name, *words):
    return [run_job(job.settings) for job in study(name, "tracking=none", *words).jobs]


def assert_mean_is(values, exact):
    """Within four standard errors."""
    assert abs(values.mean() - exact) < 4 * values.std(ddof=1) / math.sqrt(len(values))


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_builds_and_ends_with_a_report_of_its_own(name):
    found = study(name)
    for job in found.jobs:
        build(job.settings)
        assert job.settings.tracking.experiment == name
    assert found.report["out"] == f"reports/{name}"


@pytest.mark.parametrize("name", [name for name in STUDIES if name not in RENAMING])
def test_each_label_fits_a_job_and_no_job_has_two(name):
    found = study(name)
    jobs = [as_typed(job.settings.config) for job in found.jobs]
    fits = np.array([[matches(job, selector) for job in jobs] for selector in found.report["labels"]])
    assert fits.any(axis=1).all()
    assert (fits.sum(axis=0) == 1).all()


@pytest.mark.parametrize("name", RENAMING)
def test_a_glimpse_of_the_study_gives_its_figure(name):
    found = study(name, "tracking=none")
    budget = {"steps": 20} if "steps" in found.jobs[0].settings.config else {"episodes": 2}
    small = [
        replace(job.settings, config=job.settings.config | budget | {"trials": 2}, debug=True) for job in found.jobs
    ]
    small = small[:: 1 + 2 * (name == "figure_7_2")]
    small = [job for job in small if name != "deep_sea" or job.config["env"]["size"] < 5]
    options = {key: value for key, value in found.report.items() if key not in ("out", "confirm")}
    assert mcexp.plot([*map(run_job, small)], **options).axes[0].lines


def test_the_default_of_the_defaults_study_has_no_setting_but_its_environment():
    configs = [job.settings.config for job in study("defaults").jobs]
    environments = {config["env"]["name"] for config in configs}
    assert environments == {"frozen_lake", "frozen_lake_8x8", "cliff", "taxi", "blackjack"}
    for name in environments:
        assert settings_from([f"env={name}"]).config in configs


def test_a_constant_step_size_stops_at_the_error_that_theory_gives():
    # From the middle state the return is a fair coin, of variance 1/4.
    words = "trials=2000", "episodes=1000", "checkpoints=1", "step_size.value=0.1,0.01"
    average, *constants = results("constant_alpha", *words)
    assert_mean_is(average.by_trial("start_squared_error"), 0.25 / 1000)
    for result, alpha in zip(constants, (0.1, 0.01), strict=True):
        assert_mean_is(result.by_trial("start_squared_error"), 0.25 * alpha / (2 - alpha))


def test_greedy_keeps_the_near_goal_and_glie_finds_the_far_one():
    greedy, glie = results("greedy_stuck", "schedule=greedy,glie", "checkpoints=1")
    near, far = 1 * 0.9, 5 * 0.9**5
    assert np.median(greedy.by_trial("greedy_return")) == pytest.approx(near)
    assert glie.by_trial("greedy_return") == pytest.approx(far)


def test_darts_estimate_pi_with_the_variance_of_their_hits():
    (darts,) = results("pi", "trials=1000", "episodes=1000", "checkpoints=1")
    assert_mean_is(darts.by_trial("start_value"), math.pi)
    assert_mean_is(darts.by_trial("start_squared_error"), math.pi * (4 - math.pi) / 1000)
