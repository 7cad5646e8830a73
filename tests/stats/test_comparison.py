import numpy as np
import pytest
from scipy import stats

from mcexp.stats.comparison import difference, holm, interquartile_mean, probability_above


def test_the_paired_test_by_hand():
    # The differences 1, 2 and 6 have the mean 3 and the variance 7. With 2 degrees of freedom, t has a closed form.
    found, t = difference(np.array([2.0, 4, 9]), np.array([1.0, 2, 3]), paired=True), 3 / np.sqrt(7 / 3)
    half = 4.302653 * np.sqrt(7 / 3)
    assert found == pytest.approx((3, 3 - half, 3 + half, 1 - t / np.sqrt(2 + t**2), True))


def test_against_a_constant_welchs_test_is_the_one_sample_test():
    first = np.random.default_rng(0).lognormal(size=20)
    assert difference(first, np.ones(7), paired=False).p == pytest.approx(stats.ttest_1samp(first, 1).pvalue)


def test_a_constant_difference_counts_as_so_many_coin_tosses():
    assert difference(np.full(5, -13.0), np.full(5, -17.0), paired=True).p == 2 / 2**5
    assert difference(np.full(3, -13.0), np.full(3, -17.0), paired=False).p == 2 / 20
    assert difference(np.full(5000, -13.0), np.full(5000, -17.0), paired=True).p == 0


@pytest.mark.parametrize("paired", [True, False])
def test_rounding_is_no_difference_and_one_trial_has_no_test(paired):
    assert difference(np.full(50, 0.1 + 0.2), np.full(50, 0.3), paired).p == 1
    assert np.isnan(difference(np.ones(1), np.zeros(1), paired).p)


def test_holm_by_hand():
    # In order: 0.005 * 4, 0.01 * 3, 0.03 * 2, and 0.04 * 1 raised to the one before it.
    corrected = holm([0.01, 0.04, np.nan, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)


def test_probability_above_is_mann_and_whitneys_statistic():
    rng = np.random.default_rng(2)
    first, second = rng.integers(0, 6, 30).astype(float), rng.integers(0, 4, 45).astype(float)
    assert probability_above(first, second) == pytest.approx(stats.mannwhitneyu(first, second).statistic / (30 * 45))


def test_the_interquartile_mean_trims_a_quarter_from_each_end():
    scores = np.random.default_rng(3).exponential(size=(4, 25))
    mean, low, high = interquartile_mean(list(scores))
    assert mean == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))
    assert low < mean < high


def test_environments_weigh_the_same_whatever_their_trials_and_are_not_resampled():
    assert interquartile_mean([np.zeros(1000), np.ones(10)]) == pytest.approx((0.5, 0.5, 0.5))
