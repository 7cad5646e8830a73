"""Whatever a learner keeps is stored, resumed, shown, drawn, followed, exported and reproduced."""

from pathlib import Path

import numpy as np
import pytest

import mcexp
from mcexp.config.build import build
from mcexp.config.jobs import settings_from
from mcexp.record.unfinished import Unfinished
from mcexp.runner.trials import run_trials
from tests.cli.commands import command  # noqa: F401
from tests.runner.test_own_learners import ACTOR_CRITIC
from tests.support import final, learned, own

SMALL = "trials=3 episodes=12 checkpoints=3 debug=true".split()  # noqa: SIM905
KINDS = [
    "algorithm=reinforce env=short_corridor snapshots=true",
    "algorithm=ucbvi env=river_swim metrics=[acting_return]",
    "algorithm=linear_td env=boyan metrics=[weighted_rmse]",
    "algorithm=double_q env=garnet env.states=4",
    "algorithm=dyna_q env=blocking_maze env.change_at=5 env.max_steps=20",
]
pytestmark = pytest.mark.usefixtures("store")


def contents(result):
    arrays = [*learned(result), *result.snapshots.values(), *result.instances.values(), result.fingerprints]
    return [(array.shape, array.tobytes()) for array in arrays], result.curves.to_csv()


@pytest.mark.parametrize("line", KINDS)
def test_from_training_to_reproducing(line, command):  # noqa: F811
    result = mcexp.run(*line.split(), *SMALL)
    assert contents(mcexp.load(result.run_id)) == contents(result)
    assert result.headline in command("show", result.run_id).out
    assert command("report", "mcexp", "--out", "report").status == 0
    assert list(Path("report").rglob(f"curves_{result.headline}*"))
    assert command("export", "mcexp", "--out", "supplement").status == 0
    assert "3/3" in command("reproduce", "supplement").out


@pytest.mark.parametrize("line", KINDS)
def test_saved_trials_resume(line):
    planned, unfinished = build(settings_from([*line.split(), *SMALL, "workers=3"])), Unfinished(Path(), "work")
    whole = run_trials(planned, on_batch=lambda batch: batch["trial"][0] == 1 and unfinished.keep(batch))
    assert len(saved := unfinished.saved_trials()) == 1
    assert contents(run_trials(planned, done=saved)) == contents(whole)


def test_a_learners_own_policy_can_be_followed():
    own("algorithm", "rule", ACTOR_CRITIC, goal="control")
    result = mcexp.run("algorithm=rule", "env=two_goals", *SMALL)
    followed = mcexp.solve("env=two_goals", "policy=run", f"policy.run_id={result.run_id!r}", "policy.trial=2")
    assert followed.policy_return == pytest.approx(final(result, "policy_return")[2])


def test_one_step_of_a_timed_policy_can_be_followed():
    result = mcexp.run("algorithm=psrl", "env=river_swim", *SMALL)
    words = "env=river_swim", "policy=run", f"policy.run_id={result.run_id!r}"
    np.testing.assert_allclose(mcexp.solve(*words, "policy.t=19").policy, result.policy[0, 19])
    with pytest.raises(mcexp.McexpError, match="no step 20"):
        mcexp.solve(*words, "policy.t=20")


@pytest.mark.parametrize(
    ("group", "source", "choice"),
    [
        ("metric", "def part(q): return q.sum() + 1", "metrics=[part]"),
        ("env", "def part(rng): return mcexp.finite_task([('s', 0, 1, None, rng.random() + 1)])", "env=part"),
        ("algorithm", "def part(z: Annotated[Table, Shape(2, initial= + 1)]): pass", "algorithm=part"),
        ("algorithm", "def part(z: Table): pass\ndef part_end(z): z[0, 0] = + 1", "algorithm=part"),
        ("features", "def part(task): return np.eye(16) + 1", "features=part algorithm=linear_td"),
    ],
)
def test_an_edit_is_a_new_run_and_a_comment_is_not(group, source, choice):
    def run_id(text):
        own(group, "part", text, **({"goal": "control"} if group == "algorithm" else {}))
        return mcexp.run(*choice.split(), *SMALL).run_id

    assert run_id(source) == run_id(f"# a comment\n{source}") != run_id(source.replace("+ 1", "+ 2"))


def test_a_family_is_one_task_and_a_policy_is_ranked_with_a_table():
    for algorithm in "q_learning", "reinforce":
        for seed in 0, 1:
            mcexp.run("env=testbed", f"algorithm={algorithm}", f"seed={seed}", *SMALL)
    table = mcexp.compare("mcexp")
    assert (len(table), set(table.metric), set(table.n)) == (2, {"policy_return"}, {6})
