import numpy as np
import pytest
from scipy import stats

from mcexp.logs.moments import interval_from_moments


def interval(values):
    moments = len(values), values.mean(), values.var(), values.min(), values.max()
    return np.ravel(interval_from_moments(*np.array(moments)[:, None]))[1:]


def test_two_values_get_the_exact_binomial_interval():
    assert interval(1.0 * (np.arange(50) < 7)) == pytest.approx(stats.binomtest(7, 50).proportion_ci())


def test_the_ends_are_near_the_quantiles_of_the_dirichlet_weighted_mean():
    rng = np.random.default_rng(0)
    values, weights = rng.exponential(size=50), rng.dirichlet(np.ones(51), 40_000)
    ends = [
        np.quantile(weights @ [*values, values.min()], 0.025),
        np.quantile(weights @ [*values, values.max()], 0.975),
    ]
    assert interval(values) == pytest.approx(ends, abs=np.ptp(ends) / 10)
