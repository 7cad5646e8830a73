import numpy as np
import pytest

from mcexp.config.build import build
from mcexp.errors import McexpError
from tests.tracking.helpers import job, settings


def policy_of(run_id, *overrides):
    return build(
        settings("algorithm=mc_prediction", "policy=run", f"policy.run_id='{run_id}'", *overrides)
    ).program.method.policy


def test_a_control_run_gives_one_trials_greedy_policy(store):
    learned = job()
    policy = policy_of(learned.run_id[:8], "policy.trial=2")
    for state in np.flatnonzero(~learned.terminal):
        best = learned.q[2, state] == learned.q[2, state].max()
        assert policy[state].tolist() == (best / best.sum()).tolist()
    assert not policy[learned.terminal].any()


def test_a_prediction_run_gives_the_policy_it_evaluated(store):
    evaluated = ("env=blackjack", "algorithm=mc_prediction", "policy=stick_20")
    policy = policy_of(job(*evaluated).run_id, "env=blackjack")
    np.testing.assert_array_equal(policy, build(settings(*evaluated)).program.method.policy)


def test_a_policy_that_does_not_fit_is_refused(store):
    run_id = job().run_id
    for overrides, complaint in [
        (["env=taxi"], "same environment"),
        (["policy.trial=4"], "no trial 4"),
        (["env.map=[SFFF,FFFH,FFFH,HFFG]"], "no legal choice in state"),
    ]:
        with pytest.raises(McexpError, match=complaint):
            policy_of(run_id, *overrides)
