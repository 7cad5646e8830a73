import pytest

import mcexp
from mcexp.config.jobs import settings_from
from mcexp.config.validate import validated


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("+algorithm.vist=every", "did you mean algorithm.visit"),
        ("+trails=3", "did you mean trials"),
        ("algorithm.visit=last", "one of first, every"),
        ("schedule=constant schedule.value=1.5", r"schedule.value=1.5.*at most 1"),
        ("schedule=linear schedule.end=2", "at most 1"),
        ("schedule=constant schedule.value=nan", "must be a number"),
        ("step_size=constant step_size.value=0", "above 0"),
        ("trials=0", "at least 1"),
        ("trials=true", "whole number"),
        ("episodes=2.5", "whole number"),
        ("episodes=null", "no budget"),
        ("seed=-1", "at least 0"),
        ("env.gamma=1.1", "at most 1"),
        ("algorithm.initial_value=inf", "must be a number"),
        ("trials=1e7 checkpoints=1e5", "GB of memory.*lower trials or checkpoints"),
        ("algorithm=mc_prediction policy=stick_20", "blackjack"),
        ("algorithm=off_policy_prediction step_size=constant", "use step_size=sample_average"),
        ("algorithm=off_policy_prediction algorithm.sampling=wieghted", "one of weighted"),
        ("algorithm=off_policy_control algorithm.sampling=ordinary", "weighted control alone"),
        ("algorithm=td0 +algorithm.off_policy=true behaviour=uniform", "on-policy rule"),
        ("algorithm=off_policy_prediction algorithm.off_policy=false", "off-policy rule"),
        ("algorithm=q_learning algorithm.goal=prediction behaviour=uniform", "on-policy rule"),
        ("schedule._target_=__main__.curve", "needs a file"),
        ("algorithm=off_policy_control exploration=ucb", "needs the probability"),
        ("algorithm=off_policy_prediction behaviour=optimal", "does not cover the target"),
        ("algorithm=off_policy_control behaviour=optimal", "does not cover the target"),
        ("env=cliff algorithm=mc_prediction policy=always policy.action=0", "no finite value"),
        ("env=file env.path=missing.npz", "is not a file"),
        ("algorithm=mc_prediction schedule=glie", "does not apply"),
    ],
)
def test_bad_settings_are_refused_in_one_line_before_anything_is_recorded(line, message, tmp_path):
    with pytest.raises(mcexp.McexpError, match=message) as refusal:
        mcexp.run(*line.split())
    assert "\n" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_a_temperature_may_be_above_one():
    config = settings_from(["exploration=softmax", "schedule=constant", "schedule.value=5"]).config
    assert config["schedule"]["value"] == 5


def test_numbers_take_their_declared_type():
    config = settings_from(["episodes=5e5", "env.gamma=1"]).config
    assert (repr(config["episodes"]), repr(config["env"]["gamma"])) == ("500000", "1.0")


@pytest.mark.parametrize(
    ("line", "groups"),
    [
        ("algorithm=mc_control", {"schedule", "exploration"}),
        ("algorithm=td0", {"policy"}),
        ("algorithm=off_policy_prediction", {"policy", "behaviour"}),
        ("algorithm=off_policy_control", {"schedule", "exploration"}),
        ("algorithm=q_learning behaviour=uniform", {"behaviour"}),
    ],
)
def test_the_config_keeps_only_what_applies_and_validates_to_itself(line, groups):
    config = settings_from(line.split()).config
    assert {key for key, value in config.items() if isinstance(value, dict)} == {
        "env",
        "algorithm",
        "step_size",
        *groups,
    }
    assert validated(config).config == config


def test_the_command_line_beats_a_presets_step_size():
    assert settings_from([]).config["step_size"]["name"] == "harmonic"
    assert settings_from(["step_size=constant"]).config["step_size"]["name"] == "constant"
