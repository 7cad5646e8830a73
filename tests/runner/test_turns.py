"""However trials are paused, shelved and resumed, they end in the same bits."""

import contextlib

import numpy as np
import pytest

from mcexp.config.build import build
from mcexp.config.jobs import settings_from
from mcexp.record.unfinished import PausedTrials
from mcexp.runner import pace, trials, turns
from mcexp.runner.trials import run_trials
from mcexp.tracking.series import points
from tests.record.test_every_kind_of_learner import contents

LINES = [
    "env=frozen_lake episodes=12",
    "env=frozen_lake episodes=12 checkpoints=1 debug=true",
    "env=cliff algorithm=off_policy_control steps=90 snapshots=true debug=true",
    "env=gridworld algorithm=n_step_sarsa schedule=visits steps=70 metrics=[optimal_action_share] debug=true",
    "env=random_walk algorithm=td_lambda algorithm.learn=q episodes=8 spacing=log debug=true",
    "env=restless env.period=7 episodes=28 metrics=[optimal_action_share] debug=true",
    "env=blocking_maze env.change_at=25 algorithm=dyna_q_plus steps=60 debug=true",
    "env=river_swim env.max_steps=5 algorithm=psrl episodes=8 snapshots=true debug=true",
    "env=short_corridor algorithm=reinforce episodes=6 debug=true",
    "env=blackjack algorithm=mc_es episodes=30 debug=true",
    "env=pi algorithm=mc_prediction episodes=20 debug=true",
]


def experiment(line):
    usual = ["trials=3", "checkpoints=4", "tracking=none"]
    return build(settings_from([*(word for word in usual if word.split("=")[0] + "=" not in line), *line.split()]))


@pytest.fixture
def restless(monkeypatch):
    """Two batches, whose turns last a step each."""
    for module, name in ((pace, "SLICE_SECONDS"), (turns, "ROUND_SECONDS"), (turns, "SHORTEST_TURN")):
        monkeypatch.setattr(module, name, 0)
    monkeypatch.setattr(turns, "PAUSING_SHARE", np.inf)
    monkeypatch.setattr(trials, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(trials, "plan_batches", lambda _, missing: [range(2), range(2, 3)] * bool(missing))


@pytest.mark.parametrize("line", LINES)
def test_pausing_at_every_step_changes_no_bit_and_curves_are_final_when_first_seen(line, tmp_path, request):
    planned = experiment(line)
    whole, seen, known = run_trials(planned), [], [0]
    request.getfixturevalue("restless")

    def follow(progress):
        if fresh := progress.curves.since(known[0]):
            seen.extend(points(fresh))
            known[0] += fresh.fingerprints.shape[1]

    shelf = PausedTrials(tmp_path / "shelf")
    assert contents(run_trials(planned, shelf=shelf, on_progress=follow)) == contents(whole)
    assert shelf.paused() == [range(2), range(2, 3)]
    assert sorted(point[:3] for point in seen) == sorted(point[:3] for point in points(whole))


@pytest.mark.parametrize("line", LINES[1:3])
def test_a_run_that_is_stopped_again_and_again_goes_on_from_where_it_was(line, tmp_path, request):
    planned = experiment(line)
    whole, shares, rng = run_trials(planned), [], np.random.default_rng(0)
    request.getfixturevalue("restless")

    def stop_soon(progress):
        shares.append(progress.share)
        if rng.random() < 0.1 and progress.share < 0.9:
            raise KeyboardInterrupt

    for stops in range(1000):  # noqa: B007
        with contextlib.suppress(KeyboardInterrupt):
            result = run_trials(planned, shelf=PausedTrials(tmp_path / "shelf"), on_progress=stop_soon)
            break
    assert 5 < stops < 999
    assert contents(result) == contents(whole)


def test_a_damaged_or_refusing_shelf_costs_only_time(tmp_path, restless):
    planned, folder = experiment(LINES[1]), tmp_path / "shelf"
    whole = run_trials(planned, shelf=PausedTrials(folder, may_keep=lambda: False))
    assert not folder.exists()
    run_trials(planned, shelf=PausedTrials(folder))
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes()[:-200])
    assert contents(run_trials(planned, shelf=PausedTrials(folder))) == contents(whole)
