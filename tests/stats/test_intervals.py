import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mcexp.stats.intervals import described, mean_interval, tolerance_interval


@pytest.mark.parametrize(("n", "successes"), [(3, 1), (10, 5), (50, 1), (50, 49), (10_000, 3)])
def test_two_valued_results_get_the_exact_binomial_interval(n, successes):
    exact = stats.binomtest(successes, n).proportion_ci(method="exact")
    _, low, high = mean_interval([-13] * successes + [-200] * (n - successes))
    assert [low, high] == pytest.approx([-200 + 187 * exact.low, -200 + 187 * exact.high])


SKEWED = np.random.default_rng(0).exponential(size=50)
METHODS = ["abc", "student", "percentile", "bca", "gaffke"]


def test_abc_is_diciccio_and_efrons_recipe_with_students_quantile():
    """By numerical derivatives of the weighted mean, as for any statistic."""
    n, step = len(SKEWED), 1e-4
    even, directions = np.full(n, 1 / n), np.eye(n) - 1 / n
    slopes = ((even + step * directions) @ SKEWED - (even - step * directions) @ SKEWED) / (2 * step)
    sigma, a = np.sqrt(slopes @ slopes) / n, (slopes**3).sum() / (6 * (slopes @ slopes) ** 1.5)
    w = stats.norm.ppf(2 * stats.norm.cdf(a) * stats.norm.cdf(0)) + stats.t.ppf([0.025, 0.975], n - 1)
    lengths = w / (1 - a * w) ** 2 * np.sqrt(n / (n - 1))
    assert mean_interval(SKEWED)[1:] == pytest.approx([(even + k * slopes / (n**2 * sigma)) @ SKEWED for k in lengths])


def test_symmetric_results_get_students_interval():
    for values in ([0.3, 0.5], [1, 2, 4, 6, 7]):
        expected = pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
        assert mean_interval(values)[1:] == expected == mean_interval(values, "student")[1:]


@pytest.mark.parametrize(("method", "kind"), [("percentile", "percentile"), ("bca", "BCa"), ("abc", "BCa")])
def test_the_bootstraps_agree_with_a_long_one(method, kind):
    long = stats.bootstrap([SKEWED], np.mean, n_resamples=100_000, method=kind, random_state=1).confidence_interval
    assert mean_interval(SKEWED, method)[1:] == pytest.approx(long, abs=0.04 * (long.high - long.low))


@pytest.mark.parametrize("successes", [0, 3, 20])
def test_gaffkes_interval_is_the_binomial_one_for_results_at_the_bounds(successes):
    exact = stats.binomtest(successes, 20).proportion_ci()
    assert mean_interval(np.arange(20) < successes, "gaffke", (0, 1))[1:] == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_an_interval_depends_on_its_own_values_alone_and_keeps_within_its_bounds(method):
    values = np.array([-10_000, -9_990, -9_000, *[-10_000] * 6, -15.0])
    among_others = np.column_stack([np.arange(10) * -900.0, values[::-1], np.full(10, np.nan)])
    alone = mean_interval(values, method, (-10_000, -1))
    assert np.array(mean_interval(among_others, method, (-10_000, -1)))[:, 1] == pytest.approx(alone, rel=1e-12)
    assert -10_000 <= alone.low < alone.mean < alone.high <= -1


def test_a_sample_says_when_it_is_too_small_or_too_skewed():
    lone_failure = np.append(np.linspace(0.9, 1, 49), 0)
    assert [described(x).doubt for x in (SKEWED[:10], lone_failure, np.linspace(0, 1, 50))] == [
        "too few",
        "too skewed",
        "",
    ]
    assert described(lone_failure > 0) == (True, True, "")
    assert not described([2, 2, np.nan]).has_spread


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


def test_a_tolerance_interval_needs_46_trials():
    assert np.isnan(tolerance_interval(np.arange(45))).all()
    assert tolerance_interval(np.arange(46)) == (0, 45)


@pytest.mark.parametrize("n", [50, 500])
def test_a_tolerance_interval_holds_nine_tenths_of_the_trials(n):
    samples = np.random.default_rng(4).random((1000, n))  # uniform, so a range's length is its share
    shares = np.array([high - low for low, high in map(tolerance_interval, samples)])
    assert (shares >= 0.9).mean() > 0.95 - 2 * np.sqrt(0.05 * 0.95 / 1000)
    assert np.median(shares) < 0.97
