"""Prediction: figures of Sutton and Barto, Singh and Sutton's (1996) one-state chain, and Boyan's chain.

The set-ups come from the book and the papers. The values come from independent simulations and exact calculations.
"""

import numpy as np
import pytest

from tests.learning.published import assert_agrees, write
from tests.support import assert_mean, final, run

LONG_WALK = "env=random_walk env.size=1000 env.jump=100 env.left_reward=-1 env.max_steps=1500 features=aggregate"
BAIRD = (
    "env=baird policy=weighted policy.weights=[0,1] behaviour=weighted behaviour.weights=[6,1] "
    "algorithm.initial_weights=[1,1,1,1,1,1,10,1]"
)
LAMBDAS = [0, 0.4, 0.8, 0.9, 0.99, 1]
BEST_SCORES = {  # for each of LAMBDAS: (score, alpha)
    "frozen": [(0.3669, 0.8), (0.2929, 0.75), (0.2646, 0.4), (0.2856, 0.25), (0.4175, 0.06), (0.4894, 0.02)],
    "live": [(0.3456, 0.8), (0.2738, 0.75), (0.2600, 0.4), (0.2844, 0.25), (0.4235, 0.05), (0.4894, 0.02)],
    "accumulating": [(0.3456, 0.8), (0.2740, 0.7), (0.2638, 0.3), (0.2913, 0.19), (0.4334, 0.04), (0.4991, 0.015)],
    "replacing": [(0.3456, 0.8), (0.2738, 0.75), (0.2502, 0.5), (0.2587, 0.4), (0.3283, 0.3), (0.3712, 0.25)],
    "dutch": [(0.3456, 0.8), (0.2742, 0.75), (0.2561, 0.4), (0.2781, 0.25), (0.4164, 0.06), (0.4894, 0.02)],
}
OFF_LINE = {
    "conf/algorithm/off_line.yaml": "_target_: off_line.rule\ngoal: prediction\nlearn: v\nlam: 0.9\nlive: false\n",
    "off_line.py": """
        from mcexp.parts import Probability, learn, state_value

        def rule(agent, episode, lam: Probability, live: bool):
            length = len(episode.rewards)
            for first in range(length):
                if live or first == 0:
                    g = ahead = state_value(agent, episode.last_state)
                    for t in range(length - 1, first - 1, -1):
                        g = episode.returns[t] = episode.rewards[t] + agent.gamma * ((1 - lam) * ahead + lam * g)
                        ahead = state_value(agent, episode.states[t])
                learn(agent, episode.states[first], 0, episode.returns[first])
        """,
}


def constant(alpha):
    return f"step_size=constant step_size.value={alpha} workers=1"


def walk_score(line, alpha):
    """The RMS error on the 19-state walk, averaged over the first ten episodes."""
    walk = "env=random_walk env.size=19 env.left_reward=-1 env.max_steps=2000 trials=1000 episodes=10 checkpoints=10"
    return run(f"{walk} {line} {constant(alpha)}").by_trial("value_rmse").mean()


def test_figure_7_2_n_step_td():
    cases = zip([1, 2, 4, 8, 32, 128, 512], [0.8, 0.6, 0.4, 0.25, 0.08, 0.03, 0.02], strict=True)
    scores = [walk_score(f"algorithm=n_step_td algorithm.n={n}", alpha) for n, alpha in cases]
    assert scores == pytest.approx([0.3456, 0.2779, 0.2654, 0.2781, 0.3622, 0.4603, 0.4891], abs=0.008)


@pytest.mark.parametrize("kind", BEST_SCORES)
def test_figures_12_3_12_6_and_12_8_lambda_returns_and_traces(kind):
    write(OFF_LINE)
    line = (
        f"off_line algorithm.live={kind == 'live'}"
        if kind in ("frozen", "live")
        else f"td_lambda algorithm.trace={kind}"
    )
    expected, alphas = zip(*BEST_SCORES[kind], strict=True)
    scores = [walk_score(f"algorithm={line} algorithm.lam={lam}", a) for lam, a in zip(LAMBDAS, alphas, strict=True)]
    assert scores == pytest.approx(expected, abs=0.008)


def test_figure_9_1_gradient_monte_carlo():
    line = f"{LONG_WALK} algorithm=gradient_mc {constant(2e-5)} metrics=[weighted_rmse]"
    result = run(f"{line} trials=3 episodes=100000 checkpoints=1")
    weights = [-0.824, -0.651, -0.466, -0.280, -0.087, 0.093, 0.279, 0.467, 0.653, 0.824]
    assert_agrees(result.tables["weights"], weights, [0.004, *[0.016] * 8, 0.004], 30)
    assert_agrees(final(result, "weighted_rmse"), 0.0560, 0.0014, 30)


@pytest.mark.parametrize(
    ("algorithm", "alpha", "limit", "error"),
    [
        (
            "gradient_mc", 2e-4,
            [-0.8301, -0.6516, -0.4661, -0.2791, -0.0867, 0.0928, 0.2791, 0.4661, 0.6516, 0.8301], 0.054377,
        ),
        (
            "linear_td", 2e-3,
            [-0.6932, -0.4805, -0.3033, -0.1458, -0.0009, 0.1224, 0.2497, 0.3881, 0.5437, 0.7305], 0.116735,
        ),
    ],
)  # fmt: skip
def test_the_limits_on_the_1000_state_walk(algorithm, alpha, limit, error):
    line = f"{LONG_WALK} algorithm={algorithm} {constant(alpha)} snapshots=true trials=12 episodes=20000 checkpoints=20"
    settled = run(line).snapshots["weights"][:, 14:].mean(axis=1)
    assert_mean(settled, limit)
    at_limit = f"algorithm.initial_weights={str(limit).replace(' ', '')} {constant(1e-12)} metrics=[weighted_rmse]"
    result = run(f"{LONG_WALK} algorithm={algorithm} {at_limit} trials=1 episodes=1 checkpoints=1")
    assert final(result, "weighted_rmse") == pytest.approx(error, abs=5e-5)  # the rounding of the weights


def bairds(upper, seventh, eighth):
    return np.array([*[upper] * 6, seventh, eighth])


def test_figure_11_2_off_policy_td_diverges_on_bairds_counterexample():
    result = run(f"{BAIRD} algorithm=linear_td {constant(0.01)} trials=1000 episodes=1 checkpoints=1")
    assert_agrees(result.tables["weights"], bairds(113.5, 6.8, 332), bairds(28, 1.2, 70), 4000)


def test_many_small_steps_of_td_follow_its_expected_update():
    """A thousand whole sweeps grow 0.3% less than the smooth path that small steps take."""
    result = run(f"{BAIRD} algorithm=linear_td {constant(1e-4)} trials=40 episodes=100 checkpoints=1")
    expected = bairds(114.4337, 6.8500, 335.0012)
    assert_mean(result.tables["weights"], expected, slack=0.003 * expected)


def test_figure_11_5_tdc_follows_its_expected_update():
    result = run(f"{BAIRD} algorithm=tdc {constant(0.005)} trials=16 episodes=1 checkpoints=1 debug=true")
    assert_mean(result.tables["weights"], bairds(2.1353, 6.6281, -2.3380))
    assert_mean(final(result, "value_rmse"), 1.935465)
    assert final(result, "value_rmse").max() < 2.1


def test_the_weights_on_boyans_chain_become_exact():
    line = f"env=boyan algorithm=linear_td behaviour=uniform {constant(0.001)}"  # a behaviour, to reuse Baird's loop
    result = run(f"{line} trials=20 episodes=60000 checkpoints=1")
    assert_mean(result.tables["weights"], [-24, -16, -8, 0])
    assert final(result, "value_rmse").max() < 0.2


@pytest.mark.parametrize(
    ("task", "value", "first_variance", "every_bias", "every_variance"),
    [
        ("", 5, 20, [-2, -1.33333, -0.66667, -0.36364, -0.07843], [5, 5.01054, 3.76074, 2.50702, 0.66445]),
        (
            f"env.stay=0.6 env.last_reward=2 env.noise={0.5**0.5} env.last_noise=0.5", 3.5, 4.75,
            [-0.75, -0.5, -0.25, -0.13636, -0.02941], [1.40507, 1.27193, 0.87722, 0.56066, 0.14214],
        ),
    ],
)  # fmt: skip
@pytest.mark.parametrize("visit", ["first", "every"])
def test_the_bias_and_variance_of_first_and_every_visit(visit, task, value, first_variance, every_bias, every_variance):
    n = np.array([1, 2, 5, 10, 50])
    line = (
        f"env=one_state {task} algorithm=mc_prediction algorithm.visit={visit} trials=20000 episodes=50 checkpoints=50"
    )
    errors = run(f"{line} workers=1").by_trial("start_value")[:, n - 1] - value
    bias, variance = (0, first_variance / n) if visit == "first" else (every_bias, every_variance)
    assert_mean(errors, bias)
    assert_mean((errors - bias) ** 2, variance)
