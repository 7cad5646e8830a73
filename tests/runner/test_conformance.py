"""Every algorithm on every environment: it runs and keeps the promises, or it is refused with the reason."""

import numpy as np
import pytest

from mcexp import McexpError
from mcexp.files.places import BUILT_IN
from tests.support import final, run

ALGORITHMS, ENVIRONMENTS = (sorted(f.stem for f in (BUILT_IN / group).glob("*.yaml")) for group in ("algorithm", "env"))
EXTRA = {"file": "env.path=model.npz env.gamma=0.9", "gymnasium": "env.id=Blackjack-v1 env.rollouts=3"}
NO_MODEL = ("pi", "gymnasium")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_on_every_environment(algorithm, subtests):
    np.savez("model.npz", P=[[[0.3, 0.7], [1, 0]], [[0, 1], [0.123, 0.877]]], R=[[0, 1], [2, -1]])
    for env in ENVIRONMENTS:
        with subtests.test(env=env):
            line = f"algorithm={algorithm} env={env} {EXTRA.get(env, '')} env.max_steps=50 steps=600"
            if algorithm == "mc_es" and env in NO_MODEL:
                with pytest.raises(McexpError, match="exploring starts must begin anywhere"):
                    run(line)
            else:
                keeps_the_promises(line, has_model=env not in NO_MODEL)


def keeps_the_promises(line, has_model):
    result = run(f"{line} trials=3 checkpoints=7 workers=2")
    control = result.config["algorithm"]["goal"] == "control"
    table = result.q if control else result.v
    assert (result.v if control else result.q) is None
    assert table.shape == result.visits.shape == (3, len(result.states), len(result.actions))[: table.ndim]
    assert result.visits.any()
    assert np.isfinite(table[result.visits > 0]).all()
    assert not table[:, result.terminal].any()
    assert (final(result, "steps") == 600).all()
    assert ("value_rmse" in result.metrics) == has_model == ("rollout_return" not in result.metrics)
    assert ("regret" in result.metrics) == (has_model and control)
    if has_model and control:
        assert (np.isnan(table) == np.isnan(result.reference.q)).all()
        assert (result.curves.greedy_return <= result.reference.optimal_return + 1e-9).all()

    # Alone, unscored on the way and in plain Python, the first trial has the same bits.
    alone = run(f"{line} trials=1 checkpoints=1 workers=1 debug=true")
    assert (alone.q if control else alone.v)[0].tobytes() == table[0].tobytes()
    assert final(alone, result.headline)[0] == final(result, result.headline)[0]
