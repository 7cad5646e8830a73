import pytest

from mcexp.checking import findings
from mcexp.files.places import BUILT_IN
from tests.cli.commands import write

GROUPS = ("algorithm", "exploration", "schedule", "step_size")
BUILT_INS = [f"{group}={file.stem}" for group in GROUPS for file in sorted((BUILT_IN / group).glob("*.yaml"))]
RULE = """
from mcexp.parts import *

def rule(agent, state, action, reward, next_state):
    ahead = state_value(agent, next_state)
    {}
"""


def first_failure(*overrides):
    return next((finding.text for finding in findings(overrides) if not finding.passed), None)


@pytest.mark.parametrize("choice", BUILT_INS)
def test_every_built_in_passes(choice):
    assert first_failure(choice) is None


@pytest.mark.parametrize(
    ("goal", "body"),
    [
        ("control", "learn(agent, state, action, -reward + agent.gamma * ahead)"),
        ("control", "learn(agent, state, action, reward - agent.gamma * ahead)"),
        ("control", "learn(agent, state, action, reward + ahead)"),
        ("control", "learn(agent, state, action, reward)"),
        ("control", "learn(agent, state, legal_actions(agent, state)[0], reward + agent.gamma * ahead)"),
        ("control", "pass"),
        ("prediction", "learn(agent, state, action, reward + ahead)"),
    ],
)
def test_a_broken_rule_fails(goal, body):
    write("conf/algorithm/mine.yaml", f"_target_: mine.rule\ngoal: {goal}\n")
    write("mine.py", RULE.format(body))
    assert "is needed" in first_failure("algorithm=mine")


def test_a_rule_that_cannot_run_is_a_finding():
    write("conf/algorithm/mine.yaml", "_target_: mine.rule\ngoal: control\n")
    write("mine.py", RULE.format("learn(agent, state, 7, reward)"))
    assert first_failure("algorithm=mine").startswith("blackjack: a compiled part failed")
