import threading
import time

import gymnasium
import numpy as np
import pytest

import mcexp
from mcexp.config.build import build
from mcexp.config.jobs import settings_from
from mcexp.runner.experiment import checkpoint_positions
from mcexp.runner.trials import plan_batches, run_trials
from tests.support import assert_mean, final, run


def experiment(line):
    return build(settings_from(line.split()))


@pytest.mark.parametrize(
    "line",
    [
        "episodes=3000",
        "env=blackjack algorithm=mc_es episodes=3000",
        "algorithm=sarsa schedule=linear steps=20001",
        "algorithm=expected_sarsa schedule=visits exploration=softmax episodes=1000",
        "exploration=ucb schedule=exponential steps=20001",
    ],
)
def test_tables_do_not_depend_on_workers_trials_or_checkpoints(line):
    one = run(f"{line} trials=3 workers=1 checkpoints=1")
    other = run(f"{line} trials=8 workers=3 checkpoints=37 spacing=log")
    assert one.q.tobytes() == other.q[:3].tobytes()
    assert (one.visits == other.visits[:3]).all()
    assert (final(one, "greedy_return") == final(other, "greedy_return")[:3]).all()
    assert len({table.tobytes() for table in [*other.q, *run(f"{line} trials=3 seed=1").q]}) == 11


def test_a_checkpoint_scores_the_tables_as_they_stand():
    long, short = run("steps=9000 checkpoints=9 trials=4"), run("steps=4000 checkpoints=1 trials=4")
    assert (long.fingerprints[:, 3] == short.fingerprints[:, 0]).all()
    assert (long.by_trial("value_rmse")[:, 3] == final(short, "value_rmse")).all()
    assert len(set(long.fingerprints[:, -1])) == 4


def test_an_unfinished_episode_teaches_monte_carlo_nothing():
    result = run("env=cliff algorithm=mc_prediction policy=optimal steps=30 checkpoints=6 trials=1")  # 13 steps each
    assert result.curves.steps.tolist() == [5, 10, 15, 20, 25, 30]
    assert result.curves.episode.tolist() == [0, 0, 1, 1, 1, 2]
    np.testing.assert_array_equal(result.curves.train_return, [np.nan, np.nan, -13, np.nan, np.nan, -13])
    assert result.visits.sum() == 26
    assert result.curves.coverage.tolist() == [0, 0, 1, 1, 1, 1]
    assert final(result, "value_rmse") == 0


@pytest.mark.parametrize("ties", ["random", "first"])
def test_greedy_return_is_what_rollouts_in_gymnasium_average_to(ties):
    result = run(f"episodes=400 trials=1 seed=3 env.max_steps=30 algorithm.ties={ties} env.map=[SFF,FHF,FFG]")
    env, random = (gymnasium.make("FrozenLake-v1", desc=["SFF", "FHF", "FFG"]).unwrapped, np.random.default_rng(0))
    best = [np.flatnonzero(row == row.max())[: 1 if ties == "first" else None] for row in result.q[0]]
    env.reset(seed=0)

    def rollout():
        state, _ = env.reset()
        for t in range(30):
            state, reward, over, _, _ = env.step(best[state][random.integers(len(best[state]))])
            if over:
                return reward * 0.99**t
        return 0

    assert_mean([rollout() for _ in range(3000)], final(result, "greedy_return")[0])


def test_untrained_ties_are_scored_as_the_algorithm_breaks_them():
    line, exact = "env=cliff steps=1 trials=1", mcexp.solve("env=cliff")
    assert final(run(line), "greedy_return")[0] == pytest.approx(exact.random_return)
    always_up = run(f"{line} algorithm.ties=first")
    assert final(always_up, "greedy_return")[0] == pytest.approx(-200)
    assert final(always_up, "regret")[0] == pytest.approx(187)
    assert any("never terminate" in note for note in always_up.notes)


def test_control_metrics_are_their_definitions():
    result, exact = run("episodes=5000 trials=3 checkpoints=5"), mcexp.solve()
    live = ~result.terminal
    assert live.sum() == 11
    np.testing.assert_allclose(
        final(result, "value_rmse"), np.sqrt(((result.q - exact.q)[:, live] ** 2).mean(axis=(1, 2)))
    )
    np.testing.assert_allclose(final(result, "start_value"), result.q[:, 0].max(axis=1))
    np.testing.assert_allclose(
        final(result, "start_squared_error"), (result.q[:, 0].max(axis=1) - 0.5420259) ** 2, rtol=1e-5
    )
    np.testing.assert_allclose(final(result, "coverage"), (result.visits[:, live] > 0).mean(axis=(1, 2)))
    np.testing.assert_allclose(final(result, "epsilon"), (1000 / (1000 + 4999)) ** 0.5)
    np.testing.assert_allclose(result.by_trial("episode_length").sum(axis=1) * 1000, final(result, "steps"))


def test_linear_runs_over_the_budgets_own_unit():
    result = run("algorithm=sarsa schedule=linear steps=1000 checkpoints=4 trials=1")
    assert result.curves.epsilon.tolist() == pytest.approx([0.751, 0.501, 0.251, 0.001])


def test_effective_sample_size_counts_the_episodes_that_follow_the_target():
    result = run("env=bandit env.arms=4 algorithm=off_policy_prediction policy=optimal episodes=1000 trials=3")
    np.testing.assert_allclose(final(result, "effective_sample_size"), result.visits[:, 0])
    assert abs(result.visits - 250).max() < 4 * np.sqrt(1000 * 0.25 * 0.75)


def test_an_episode_completed_from_a_state_that_is_never_updated_is_flagged():
    result = run("env=random_walk env.max_steps=1 algorithm=mc_prediction episodes=50 trials=2")
    assert any("never updated" in note for note in result.notes)
    assert not run("env=random_walk algorithm=mc_prediction episodes=50 trials=2").notes


def test_a_live_environment_learns_and_is_scored_by_rollouts():
    result = run(
        "env=gymnasium env.id=Blackjack-v1 algorithm=mc_prediction episodes=1 trials=12 checkpoints=1 env.rollouts=300"
    )
    env = gymnasium.make("Blackjack-v1")
    env.reset(seed=0)
    env.action_space.seed(0)

    def hand():
        env.reset()
        while not (outcome := env.step(env.action_space.sample()))[2]:
            pass
        return outcome[1]

    assert_mean(final(result, "rollout_return"), np.mean([hand() for _ in range(8000)]), slack=0.03)


@pytest.mark.parametrize("spacing", ["even", "log"])
def test_checkpoints_are_distinct_and_end_at_the_budget(spacing):
    for budget in (1, 2, 7, 99, 100, 101, 12_345, 10**15):
        for count in (1, 2, 10, 100):
            positions = checkpoint_positions(budget, count, spacing)
            assert (len(positions), positions[-1]) == (min(budget, count), budget)
            assert (np.diff(positions, prepend=0) > 0).all()


def test_batches_cover_just_the_missing_trials():
    for missing in ([], [4], [0, 1, 5, 6, 7, 30], list(range(50))):
        batches = plan_batches(experiment("workers=3"), missing)
        assert [trial for batch in batches for trial in batch] == missing


def test_resuming_from_finished_batches_gives_the_same_result():
    planned, batches = experiment("episodes=2000 trials=9 workers=3"), []
    whole = run_trials(planned, on_batch=batches.append)
    again = []
    resumed = run_trials(planned, done=batches[:2], on_batch=again.append)
    assert sorted(trial for batch in again for trial in batch["trial"]) == batches[2]["trial"].tolist()
    assert resumed.q.tobytes() == whole.q.tobytes()
    assert resumed.curves.equals(whole.curves)


def test_an_interruption_stops_the_threads():
    def interrupt(progress):
        if progress.share > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_trials(experiment("episodes=1e11 checkpoints=1e5 trials=2 workers=2"), on_progress=interrupt)
    deadline = time.monotonic() + 30
    while playing := [thread for thread in threading.enumerate() if thread.name.endswith("(work)")]:
        assert time.monotonic() < deadline, playing
        time.sleep(0.01)


def test_q_prediction_is_scored_on_the_pairs_that_the_target_takes():
    result = run("env=cliff algorithm=mc_prediction algorithm.learn=q policy=optimal episodes=1 trials=1 debug=true")
    assert (final(result, "value_rmse"), final(result, "coverage")) == (0, 1)


@pytest.mark.parametrize("algorithm", ["sarsa", "expected_sarsa"])
def test_the_sarsa_rules_also_predict(algorithm):
    line = "env=cliff algorithm.goal=prediction policy=optimal step_size.value=1 episodes=13 trials=1 debug=true"
    assert final(run(f"algorithm={algorithm} {line}"), "start_value") == -13
