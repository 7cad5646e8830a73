import numpy as np
import pytest

import mcexp
from mcexp.config.build import build
from mcexp.config.composing import composing
from mcexp.config.composition import composer_for
from mcexp.config.jobs import jobs_of, settings_from
from mcexp.config.validate import validated
from mcexp.files.places import BUILT_IN
from mcexp.mdp.lengths import exact_lengths
from mcexp.runner.trials import run_trials
from tests.cli.commands import write
from tests.support import assert_mean, final, run

PREDICT, CONTROL = "algorithm=mc_prediction", "algorithm=off_policy_control"
STEPPED = "env=gymnasium env.table=ignore env.id="
SMALL = "workers=1 checkpoints=1"


def stored(line):
    return build(settings_from(line.split())).config


@pytest.mark.parametrize(("cap", "expected"), [(14, 14), (13, 24)])
def test_a_cap_suffices_once_one_episode_in_10000_outlasts_it(cap, expected):
    """Episodes outlast n steps with the chance 2^-n, and their mean length is 2."""
    coin = [("s", "toss", 0.5, "s", -1.0), ("s", "toss", 0.5, None, -1.0)]
    assert exact_lengths(mcexp.finite_task(coin, max_steps=cap), np.ones((1, 1))) == pytest.approx((2, expected))


@pytest.mark.parametrize(
    ("line", "cap"),
    [
        (f"env=cliff {PREDICT}", 102_400),
        ("env=cliff algorithm=td0", 102_400),
        ("env=cliff algorithm=off_policy_prediction policy=optimal", 102_400),  # the behaviour's episodes
        (f"env=cliff {PREDICT} policy=optimal", 200),
        (f"env=taxi {PREDICT}", 1600),  # 0.99^1375 = 1e-6
        (f"env=gymnasium env.id=Taxi-v4 {PREDICT}", 1600),
        (f"{STEPPED}Taxi-v4 {PREDICT}", 1600),
        (f"env=random_walk env.size=199 {PREDICT}", 160_000),  # 12 x 100^2 steps
        (f"policy=optimal {PREDICT}", 1600),
        (f"policy=always policy.action=up env.gamma=1 {PREDICT}", 100),  # endless, but no reward is to come
    ],
)
def test_predictions_cap_is_doubled_until_it_cannot_matter(line, cap):
    assert stored(line)["env"]["max_steps"] == cap


@pytest.mark.parametrize(
    ("line", "truth"),
    [
        ("env=cliff episodes=40", -65_375),
        ("env=cliff episodes=40 algorithm.truncation=cut", -65_375),
        ("env=windy episodes=40", None),
        ("env=racetrack episodes=40", None),
        ("env=random_walk env.size=199 episodes=40", 0.5),
        ("env=frozen_lake policy=optimal env.gamma=1 episodes=100", 14 / 17),
    ],
)
def test_prediction_is_unbiased_at_its_defaults(line, truth):
    result = run(f"{line} {PREDICT} trials=30 {SMALL}")
    assert result.reference.start_value == pytest.approx(truth or result.reference.start_value, rel=1e-4)
    assert_mean(final(result, "start_value"), result.reference.start_value)
    assert not result.notes


@pytest.mark.parametrize(("env", "horizon"), [("gridworld", 22), ("taxi", 100), ("random_walk env.size=19", 100)])
def test_td_forgets_its_initial_values_however_long_the_horizon(env, horizon):
    result = run(f"env={env} algorithm=td0 trials=4 episodes=10000 {SMALL}")
    assert result.config["step_size"] == settings_from(["step_size=harmonic"]).config["step_size"] | {"c": 2 * horizon}
    assert final(result, "start_value").mean() == pytest.approx(result.reference.start_value, rel=0.03)


def test_exploring_starts_count_the_states_that_the_task_never_reaches():
    write("slow.csv", "state,action,probability,next_state,reward\na,go,1,,1\nb,go,0.9999,b,0\nb,go,0.0001,,1\n")
    line = f"env=file env.path=slow.csv env.start=a {PREDICT}"
    assert stored(line)["env"]["max_steps"] == 10_000
    assert stored(f"{line} algorithm.starts=exploring")["env"]["max_steps"] == 160_000


def test_without_a_model_a_few_episodes_show_how_long_they_last():
    line = f"{STEPPED}Taxi-v4 env.gamma=1 {PREDICT}"
    assert stored(line)["env"]["max_steps"] >= 12_800  # the mean is about 2,400
    assert stored(f"{line} seed=5 trials=1 steps=10")["env"] == stored(line)["env"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"env=random_walk env.size=3000 {PREDICT}", "a cap would bias the values.*env.max_steps"),
        (f"env=cliff env.gamma=0.99 {CONTROL} algorithm.initial_value=-200", "below -100.*use -86.6"),
    ],
)
def test_what_no_default_can_cure_is_refused(line, message):
    with pytest.raises(mcexp.McexpError, match=message):
        stored(line)


@pytest.mark.parametrize(
    "line",
    [
        *(f"env={env} {PREDICT}" for env in ("blackjack", "frozen_lake", "bandit", "pi", "gridworld", "two_goals")),
        *(f"env={env} {CONTROL}" for env in ("blackjack", "frozen_lake", "gambler", "taxi", "pi")),
        *(f"env={env} algorithm=td0" for env in ("blackjack", "frozen_lake", "random_walk", "bandit", "pi")),
        "env=cliff algorithm=td0 policy=optimal",
        "env=gridworld algorithm=td0 step_size.w=0.75",
        f"{STEPPED}FrozenLake-v1 {PREDICT}",
        f"{STEPPED}Blackjack-v1 {CONTROL}",
        f"env=cliff {PREDICT} env.max_steps=200",
        f"env=cliff {CONTROL} algorithm.initial_value=0",
        f"env=cliff {CONTROL} algorithm.initial_value=-200 algorithm.truncation=cut",
    ],
)
def test_what_was_fine_or_was_chosen_keeps_its_config(line):
    assert stored(line) == settings_from(line.split()).config


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("conf/config.yaml", "env: {max_steps: 200}", ""),
        ("conf/experiment/x.yaml", "env: {max_steps: 200}", "experiment=x"),
        ("conf/experiment/x.yaml", "cases: [{env.max_steps: 200}]", "experiment=x"),
        ("conf/env/cliff.yaml", (BUILT_IN / "env/cliff.yaml").read_text(), ""),
    ],
)
def test_a_cap_in_any_file_of_the_users_is_their_choice(name, text, words):
    write(name, text)
    assert "env.max_steps" not in settings_from(f"env=cliff {PREDICT} {words}".split()).open_keys


def test_a_users_file_that_leaves_the_cap_alone_leaves_it_open():
    write("conf/env/icy.yaml", "defaults: [cliff, _self_]\nslippery: true")
    assert "env.max_steps" in settings_from(["env=icy", PREDICT]).open_keys


@pytest.mark.parametrize("cap", ["", "env.max_steps=30"])
def test_with_no_finite_values_prediction_aims_at_the_return_within_the_cap(cap):
    assert stored(f"env=river_swim {PREDICT} {cap}")["algorithm"]["truncation"] == "cut"
    assert stored(f"env=river_swim {PREDICT} {cap} env.gamma=0.9")["algorithm"]["truncation"] == "bootstrap"


def test_a_schedule_that_the_user_chose_is_kept():
    write("conf/experiment/x.yaml", "defaults: [{override /schedule: power}]")
    for choice in ("schedule=power", "schedule.c=1000", "experiment=x"):
        assert stored(f"env=cliff {CONTROL} {choice}")["schedule"]["name"] == "power"


def test_other_control_has_nothing_to_fit():
    assert not settings_from(["env=cliff"]).open_keys


def test_a_default_and_the_same_value_chosen_are_two_jobs():
    write("conf/experiment/x.yaml", "cases: [{seed: 0}, {env.max_steps: 200}]")
    with composing():
        assert len(jobs_of(["experiment=x", "env=cliff", PREDICT], composer_for(None))) == 2


@pytest.mark.parametrize("line", [f"env=cliff {PREDICT}", f"env=cliff {CONTROL}", "env=cliff algorithm=td0"])
def test_the_stored_config_says_what_ran(line):
    result = run(f"{line} trials=2 episodes=30 {SMALL}")
    again = validated(result.config)
    assert (again.config, again.open_keys) == (result.config, frozenset())
    assert (run_trials(build(again)).fingerprints == result.fingerprints).all()


def test_the_fitted_settings_can_be_typed():
    typed = "algorithm.initial_value=-200 algorithm.truncation=bootstrap schedule=visits"
    assert stored(f"env=cliff {CONTROL}") == settings_from(f"env=cliff {CONTROL} {typed}".split()).config


@pytest.mark.parametrize(
    ("line", "floor"),
    [
        ("env=cliff", -25),
        ("env=cliff algorithm.initial_value=-100", -25),
        ("env=cliff env.gamma=0.99", -25),
        ("env=racetrack env.max_steps=200 episodes=1e5", -25),
        ("env=windy", -25),
        ("env=windy env.gamma=0.99 algorithm.initial_value=-200", -25),
        ("env=gridworld", -2.5),
        ("env=taxi episodes=1e5", 0),
        (f"{STEPPED}CliffWalking-v1 episodes=2000", -25),
    ],
)
def test_off_policy_control_learns_where_steps_cost(line, floor):
    result = run(f"episodes=5000 {line} {CONTROL} trials=3 {SMALL}")
    assert np.median(final(result, result.headline)) > floor
    assert not any("cap" in note for note in result.notes if "never terminate" not in note)


@pytest.mark.parametrize("algorithm", ["gradient_mc", "linear_td"])
def test_large_features_get_steps_that_do_not_overshoot(algorithm):
    np.save("x.npy", [[1, 30 * state] for state in range(5)])
    line = f"env=random_walk algorithm={algorithm} features=file features.path=x.npy"
    errors = run(f"{line} trials=2 episodes=200 debug=true").curves.value_rmse
    assert errors.max() < 0.56  # that of weights of 0
    assert stored(f"env=boyan algorithm={algorithm}")["step_size"]["name"] == "polynomial"
