"""On random small models with loops, every prediction estimator finds the values that linear algebra gives."""

import numpy as np
import pytest

from tests.support import assert_mean, run

STATES, ACTIONS, GAMMA = 4, 2, 0.8
OFF = "off_policy_prediction algorithm.sampling="
ESTIMATORS = [
    "mc_prediction step_size=harmonic",
    "mc_prediction step_size=harmonic algorithm.visit=every algorithm.learn=q",
    "td0",
    f"{OFF}ordinary",
    f"{OFF}weighted",
    f"{OFF}weighted algorithm.visit=every algorithm.learn=q",
    f"{OFF}per_decision algorithm.visit=every algorithm.learn=q",
    f"{OFF}discounting_aware",
]


def write_problem(seed):
    random = np.random.default_rng(seed)
    moves = np.zeros((ACTIONS, STATES + 1, STATES + 1))
    moves[:, :STATES] = 0.7 * random.dirichlet(np.ones(STATES + 1), (ACTIONS, STATES))
    moves[:, :, STATES] += 1 - moves.sum(axis=2)
    rewards = np.vstack([random.normal(size=(STATES, ACTIONS)), np.zeros(ACTIONS)])
    policy = 0.25 + 0.5 * random.dirichlet(np.ones(ACTIONS), STATES + 1)
    live = np.arange(STATES + 1) < STATES
    np.savez("model.npz", P=moves, R=rewards, terminal=~live, start=live / STATES)
    np.save("policy.npy", policy)
    chain = np.einsum("sa,ast->st", policy, moves)[:STATES, :STATES]
    v = np.linalg.solve(np.eye(STATES) - GAMMA * chain, (policy * rewards).sum(axis=1)[:STATES])
    return v, rewards[:STATES] + GAMMA * (moves[:, :STATES, :STATES] @ v).T


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_converges_to_the_exact_values(estimator):
    for seed in range(4):
        v, q = write_problem(seed)
        for cap in (2, 1000):
            result = run(
                f"env=file env.path=model.npz env.gamma={GAMMA} env.max_steps={cap} policy=file policy.path=policy.npy "
                f"algorithm={estimator} episodes=50000 trials=16 checkpoints=1"
            )
            learned, exact = (result.v, v) if result.q is None else (result.q, q)
            assert_mean(learned[:, :STATES], exact, errors=5, slack=0.001)
            errors = np.sqrt(((learned[:, :STATES] - exact) ** 2).reshape(16, -1).mean(axis=1))
            assert errors.max() < 0.08
            np.testing.assert_allclose(result.curves.value_rmse, errors, atol=1e-12)
