import pytest

from tests.support import run

PREDICT = "algorithm=mc_prediction episodes=200"


def notes(line):
    return " ".join(run(f"trials=2 workers=1 checkpoints=1 {line}").notes)


@pytest.mark.parametrize(
    ("line", "words", "cure"),
    [
        ("algorithm.ties=first schedule=greedy episodes=2000", "explore more", "schedule=power"),
        ("env=frozen_lake_8x8 algorithm=mc_prediction episodes=5", "raise the budget", "episodes=20000"),
        ("env=cliff algorithm=mc_prediction steps=5", "no episode finished", "steps=200000"),
        (f"env=gridworld env.max_steps=10 {PREDICT}", "slow to forget", "env.max_steps=1000"),
        (f"env=gridworld env.max_steps=10 {PREDICT}", "slow to forget", "step_size=harmonic"),
        (f"env=random_walk env.max_steps=1 {PREDICT}", "never updated", "env.max_steps=100"),
        (f"env=random_walk env.max_steps=1 {PREDICT}", "never updated", "algorithm.starts=exploring"),
        (
            "env=gridworld env.gamma=0.9 algorithm=off_policy_prediction policy=optimal episodes=20",
            "effective sample size",
            "policy=uniform",
        ),
    ],
)
def test_each_notes_cure_removes_it(line, words, cure):
    assert words in notes(line)
    assert words not in notes(f"{line} {cure}")


@pytest.mark.parametrize(
    "line",
    [
        f"env=taxi {PREDICT}",  # half of its episodes are capped, where the discount has left nothing
        "env=random_walk algorithm=off_policy_prediction episodes=8",  # few episodes, all of full weight
    ],
)
def test_a_harmless_default_draws_no_note(line):
    assert not notes(line)
