"""At the ends of its range, one method is another. With the same seed they must learn the same table."""

from functools import cache

import numpy as np
import pytest

from tests.support import run

SMALL = "trials=1 episodes=40 checkpoints=1 workers=1 debug=true"
LAKE = "env=frozen_lake env.max_steps=8 env.gamma=0.9 algorithm.initial_value=0.5"  # some episodes are capped
WALK = "env=random_walk env.max_steps=8 env.gamma=0.9 env.left_reward=-1"
TRACES = ["accumulating", "replacing", "dutch"]
both_truncations = pytest.mark.parametrize("truncation", ["cut", "bootstrap"])
step_sizes = pytest.mark.parametrize("step_size", ["constant", "polynomial"])


@cache
def table(line):
    result = run(f"{line} {SMALL}")
    return result.v if result.q is None else result.q


def assert_alike(setting, first, second):
    one, other = (table(f"algorithm={algorithm} {setting}") for algorithm in (first, second))
    assert len(np.unique(other)) > 4
    np.testing.assert_allclose(one, other, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "setting", ["algorithm.truncation=cut step_size=constant", "algorithm.truncation=bootstrap step_size=polynomial"]
)
@pytest.mark.parametrize(
    ("general", "special"),
    [
        ("n_step_td algorithm.n=1", "td0"),
        ("n_step_td algorithm.n=1 algorithm.learn=q", "td0 algorithm.learn=q"),
        ("n_step_sarsa algorithm.n=1", "sarsa"),
        *((f"td_lambda algorithm.lam=0 algorithm.trace={trace}", "td0") for trace in TRACES),
        *((f"sarsa_lambda algorithm.lam=0 algorithm.trace={trace}", "sarsa") for trace in TRACES),
        ("retrace algorithm.lam=0", "q_learning"),
        ("dyna_q algorithm.planning_steps=0", "q_learning"),
    ],
)
def test_one_step(general, special, setting):
    assert_alike(f"{LAKE} {setting}", general, special)


def test_retrace_on_policy_is_td_lambda():
    general = "retrace algorithm.goal=prediction behaviour=uniform"
    assert_alike(f"{LAKE} step_size=constant", general, "td_lambda algorithm.trace=accumulating algorithm.learn=q")


@step_sizes
@both_truncations
def test_one_hot_linear_td_is_td0(truncation, step_size):
    assert_alike(f"{WALK} algorithm.truncation={truncation} step_size={step_size}", "linear_td features=one_hot", "td0")


@step_sizes
@both_truncations
def test_one_hot_gradient_mc_is_first_visit_monte_carlo(truncation, step_size):
    setting = f"{WALK} algorithm.truncation={truncation} step_size={step_size} algorithm.visit=first"
    assert_alike(setting, "gradient_mc features=one_hot", "mc_prediction")


@pytest.mark.parametrize(
    "general",
    ["n_step_td algorithm.n=8", "n_step_td algorithm.n=500", "td_lambda algorithm.lam=1 algorithm.trace=dutch"],
)
def test_the_whole_return_is_constant_alpha_monte_carlo_from_first_step_to_last(general):
    assert_alike(f"{WALK} algorithm.truncation=cut step_size=constant", general, "gradient_mc features=one_hot")


@pytest.mark.parametrize("general", ["n_step_td algorithm.n=500", "gradient_mc features=one_hot"])
@pytest.mark.parametrize(
    "setting",
    [f"{WALK} step_size=sample_average", "env=random_walk env.max_steps=8 env.left_reward=-1 step_size=constant"],
    ids=["a plain mean", "all returns of an episode are equal"],
)
def test_the_whole_return_is_every_visit_monte_carlo_where_the_order_cannot_matter(setting, general):
    assert_alike(f"{setting} algorithm.truncation=cut", general, "mc_prediction algorithm.visit=every")
