import pytest

from mcexp import McexpError
from mcexp.config.composing import composing
from mcexp.config.composition import composer_for
from mcexp.config.jobs import jobs_of, settings_from
from mcexp.config.validate import validated
from tests.cli.commands import write

HELPERS = """
import numba
from mcexp.parts import learn

def nudge(agent):
    learn(agent, 0, 0, 1.0)

def counted(played):
    return len(played.visits)

jitted = numba.njit(nudge)
"""
WRITES = "set_value(agent, 0, 0, 1.0 * agent.visits[0, 0])"


def write_rule(body, arguments="agent, episode"):
    write("conf/algorithm/mine.yaml", "_target_: mine.rule\ngoal: control\n")
    write("helpers.py", HELPERS)
    head = "import helpers\nimport mcexp.parts\nfrom mcexp.parts import *\nfrom mcexp.parts import learn as move\n"
    write("mine.py", f"{head}\ndef rule({arguments}):\n    {body}\n")


def configs(line):
    with composing():
        return [job.settings.config for job in jobs_of(line.split(), composer_for(None))]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("step_size=constant step_size.value=0.1,0.2", "step_size does not apply to algorithm=rule, which never"),
        ("step_size=sample_average,harmonic", "never asks for a step size"),
        ("algorithm.visit=first,every", "never reads `episode.visits`"),
        ("algorithm.truncation=cut", "never looks past"),
        ("algorithm.lam=0.1,0.2", "never uses its argument `lam`"),
    ],
)
def test_a_key_that_the_rule_cannot_read_is_refused(words, message):
    write_rule(WRITES, "agent, episode, lam=0.5")
    with pytest.raises(McexpError, match=message):
        configs(f"algorithm=mine {words}")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("move(agent, 0, 0, 1.0)", "step_size=constant,harmonic"),
        ("mcexp.parts.learn(agent, 0, 0, 1.0)", "step_size=constant,harmonic"),
        ("helpers.nudge(agent)", "step_size=constant,harmonic"),
        ("helpers.jitted(agent)", "step_size=constant,harmonic"),
        ("(lambda: learn_from_returns(agent, episode))()", "step_size=constant,harmonic"),
        ("agent.step_size(agent.step_size_settings, agent.own, 1)", "step_size=constant,harmonic"),
        ("helpers.counted(episode)", "algorithm.visit=first,every"),
        ("discounted_returns(agent, episode)", "algorithm.truncation=cut,bootstrap"),
        ("(lambda: lam)()", "algorithm.lam=0.1,0.2"),
    ],
)
def test_a_key_that_it_reads_by_any_road_applies(body, words):
    write_rule(body, "agent, episode, lam=0.5")
    assert len(configs(f"algorithm=mine {words}")) == 2


@pytest.mark.parametrize("idle", ["mine", "off_policy_control"])
def test_a_mixed_sweep_drops_the_step_size_from_the_jobs_that_have_no_use_for_it(idle):
    write_rule(WRITES)
    found = configs(f"algorithm={idle},sarsa step_size=constant step_size.value=0.25,0.5")
    assert [config["step_size"].get("value") for config in found] == [None, 0.25, 0.5]
    assert found[0] == settings_from([f"algorithm={idle}"]).config


def test_a_stored_config_that_holds_idle_keys_is_still_valid():
    write_rule(WRITES)
    settings = settings_from(["algorithm=mine"])
    old = settings.config | {"step_size": settings_from(["step_size=constant"]).config["step_size"]}
    assert validated(old, settings.folders).config == old


def test_a_weighted_estimator_may_be_told_to_average_but_not_swept():
    assert configs("algorithm=off_policy_control step_size=sample_average") == configs("algorithm=off_policy_control")
    with pytest.raises(McexpError, match="itself an average"):
        configs("algorithm=off_policy_control step_size=sample_average,constant")


def test_an_exploration_rule_decides_too():
    write_rule(WRITES)
    write("conf/exploration/odd.yaml", "_target_: odd.odd")
    write("odd.py", "from helpers import nudge\n\ndef odd(agent, parameter):\n    nudge(agent)\n    return 0\n")
    assert len(configs("algorithm=mine exploration=odd step_size=constant,harmonic")) == 2
    with pytest.raises(McexpError, match="never uses `parameter`"):
        configs("exploration=odd schedule.c=1,2")


@pytest.mark.parametrize(
    "line", ["env=bandit env.means=[1,2] env.arms=2,3", "env=racetrack env.path=x.txt env.track=chicane"]
)
def test_a_setting_that_another_stands_in_for_is_refused(line):
    with pytest.raises(McexpError, match="give one of the two"):
        configs(line)
