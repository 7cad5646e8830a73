"""Every algorithm on every environment: it runs and keeps the promises, or it is refused with the reason."""

import numpy as np
import pytest

import mcexp
from mcexp.files.places import BUILT_IN
from tests.support import final, learned, run

ALGORITHMS, ENVIRONMENTS = (sorted(f.stem for f in (BUILT_IN / group).glob("*.yaml")) for group in ("algorithm", "env"))
EXTRA = {
    "file": "env.path=model.npz env.gamma=0.9",
    "gymnasium": "env.id=FrozenLake-v1 env.table=ignore env.rollouts=3",
    "blocking_maze": "env.change_at=7",
    "restless": "env.period=3",
    "mcts": "algorithm.simulations=2 algorithm.depth=5",
    **dict.fromkeys(("n_step_td", "td_lambda", "linear_td", "tdc"), "step_size=polynomial"),  # td0 has its own fitted
}
NO_MODEL = ("pi", "gymnasium")
REFUSED = {
    ("mc_es", "pi"): "exploring starts must begin anywhere",
    ("mc_es", "gymnasium"): "exploring starts must begin anywhere",
    ("mcts", "gymnasium"): "simulates from any state",
}
PLANNERS = ("psrl", "ucbvi")  # each episode costs them a pass over all pairs of states, for every step of the cap
# A task with no model needs kernels of its own. One learner of each kind compiles them; the rest run in plain Python.
COMPILED_THERE_TOO = ("mc_recency", "mc_prediction", "reinforce")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_on_every_environment(algorithm, subtests):
    np.savez("model.npz", P=[[[0.3, 0.7], [1, 0]], [[0, 1], [0.123, 0.877]]], R=[[0, 1], [2, -1]])
    budget = "env.max_steps=5 steps=10" if algorithm in PLANNERS else "env.max_steps=40 steps=200"
    for env in ENVIRONMENTS:
        with subtests.test(env=env):
            line = f"algorithm={algorithm} env={env} {EXTRA.get(env, '')} {EXTRA.get(algorithm, '')} {budget}"
            if reason := REFUSED.get((algorithm, env)):
                with pytest.raises(mcexp.McexpError, match=reason):
                    run(line)
                continue
            debug = env in NO_MODEL and algorithm not in COMPILED_THERE_TOO
            result = run(f"{line} trials=2 checkpoints=7 workers=2 debug={debug}")
            keeps_the_promises(result, has_model=env not in NO_MODEL)

            # Alone, unscored on the way and in plain Python, the first trial has the same bits.
            debug = algorithm not in PLANNERS or len(result.states) < 50
            alone = run(f"{line} trials=1 checkpoints=1 workers=1 debug={debug}")
            assert [table[0].tobytes() for table in learned(alone)] == [table[0].tobytes() for table in learned(result)]
            assert final(alone, result.headline)[0] == final(result, result.headline)[0]


def keeps_the_promises(result, has_model):
    control, n_states, n_actions = (
        result.config["algorithm"]["goal"] == "control",
        *map(len, (result.states, result.actions)),
    )
    assert (final(result, "steps") == result.config["steps"]).all()
    assert result.visits.any()
    assert (result.v is None) == control == ((result.q is None) != (result.policy is None))
    if (table := result.q if control else result.v) is not None:
        assert table.shape == result.visits.shape == (2, n_states, n_actions)[: table.ndim]
        assert np.isfinite(table[result.visits > 0]).all()
        assert not table[:, result.terminal].any()
    else:
        assert result.policy.shape[-2:] == (n_states, n_actions)
        assert result.policy.sum(axis=-1)[..., ~result.terminal] == pytest.approx(1)

    exact = result.reference_of(0)
    assert ("rollout_return" in result.metrics) != has_model
    assert ("value_rmse" in result.metrics) == (table is not None and exact.v is not None)
    assert (exact.v is not None) == (has_model and result.config["env"]["name"] != "river_swim")
    assert ("regret" in result.metrics) == (has_model and control)
    if has_model and control:
        assert result.headline == ("policy_return" if table is None else "greedy_return")
        optimum = result.curves.optimal_return if result.varies else exact.optimal_return
        assert (result.curves[result.headline] + result.curves.regret).tolist() == pytest.approx(
            optimum + 0 * result.curves.regret
        )
        if table is not None and exact.q is not None:
            assert (np.isnan(table) == np.isnan(exact.q)).all()
