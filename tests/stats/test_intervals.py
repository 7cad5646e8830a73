import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mcexp.stats.intervals import interval_from_moments, mean_interval, tolerance_interval


@pytest.mark.parametrize(("n", "successes"), [(3, 1), (10, 5), (50, 1), (50, 49), (10_000, 3)])
def test_two_valued_results_get_the_exact_binomial_interval(n, successes):
    exact = stats.binomtest(successes, n).proportion_ci(method="exact")
    _, low, high = mean_interval([-13] * successes + [-200] * (n - successes))
    assert [low, high] == pytest.approx([-200 + 187 * exact.low, -200 + 187 * exact.high])


def test_a_few_trials_get_at_least_students_interval():
    for values in ([0.3, 0.5], [1, 2, 4, 5, 9]):
        student = stats.ttest_1samp(values, 0).confidence_interval()
        _, low, high = mean_interval(values)
        assert low <= student.low + 1e-9
        assert high >= student.high - 1e-9


def test_the_ends_are_near_the_quantiles_of_the_dirichlet_weighted_mean():
    rng = np.random.default_rng(0)
    values = rng.exponential(size=50)
    weights = rng.dirichlet(np.ones(51), 40_000)
    _, low, high = mean_interval(values)
    tenth = (high - low) / 10
    assert low == pytest.approx(np.quantile(weights @ [*values, values.min()], 0.025), abs=tenth)
    assert high == pytest.approx(np.quantile(weights @ [*values, values.max()], 0.975), abs=tenth)


def test_many_trials_give_the_normal_interval():
    values = np.random.default_rng(1).normal(size=10_000)
    _, low, high = mean_interval(values)
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.03)


@pytest.mark.parametrize("values", [[0.1], [0.1] * 50, [0.1, np.nan], [0.1 + 0.2, 0.3]])
def test_no_spread_gives_no_width(values):
    mean, low, high = mean_interval(values)
    assert low == mean == high == pytest.approx(values[0])


def test_each_column_leaves_out_its_own_missing_values():
    table = np.array([[1, np.nan, np.nan], [2, 5, np.nan], [4, 7, np.nan], [8, 8, np.nan]])
    found = np.array(mean_interval(table))
    assert found[:, 0] == pytest.approx(mean_interval([1, 2, 4, 8]))
    assert found[:, 1] == pytest.approx(mean_interval([5, 7, 8]))
    assert np.isnan(found[:, 2]).all()


def test_an_infinite_trial_is_not_dropped():
    assert mean_interval([1, 2, np.inf]).mean == np.inf


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.floats(-1e200, 1e200), min_size=1, max_size=60))
def test_the_interval_is_finite_and_holds_the_mean(values):
    mean, low, high = mean_interval(values)
    assert np.isfinite([low, high]).all()
    assert low <= mean <= high
    assert min(values) <= mean <= max(values)


def test_the_interval_moves_with_the_units():
    values = np.random.default_rng(2).lognormal(size=50)
    _, low, high = mean_interval(values)
    assert mean_interval(1000 - 3 * values)[1:] == pytest.approx((1000 - 3 * high, 1000 - 3 * low))


def test_moments_give_the_same_interval():
    values = np.random.default_rng(3).exponential(size=(30, 4))
    moments = values.mean(axis=0), values.var(axis=0), values.min(axis=0), values.max(axis=0)
    assert np.allclose(interval_from_moments(np.full(4, 30), *moments), mean_interval(values))


def test_a_tolerance_interval_needs_46_trials():
    assert np.isnan(tolerance_interval(np.arange(45))).all()
    assert tolerance_interval(np.arange(46)) == (0, 45)


@pytest.mark.parametrize("n", [50, 500])
def test_a_tolerance_interval_holds_nine_tenths_of_the_trials(n):
    samples = np.random.default_rng(4).random((1000, n))  # uniform, so a range's length is its share
    shares = np.array([high - low for low, high in map(tolerance_interval, samples)])
    assert (shares >= 0.9).mean() > 0.95 - 2 * np.sqrt(0.05 * 0.95 / 1000)
    assert np.median(shares) < 0.97
