import numpy as np
import pytest
from scipy import stats

from mcexp.stats.comparison import holm, interquartile_mean, paired_difference, probability_above, unpaired_difference


@pytest.mark.parametrize(
    ("compare", "test"),
    [(paired_difference, stats.ttest_rel), (unpaired_difference, lambda a, b: stats.ttest_ind(a, b, equal_var=False))],
)
def test_p_is_never_below_the_t_tests_and_agrees_with_the_interval(compare, test):
    rng = np.random.default_rng(0)
    findings = []
    for shift in np.linspace(0, 1.2, 40):
        first, second = rng.lognormal(size=50) + shift, rng.lognormal(size=50)
        found = compare(first, second)
        assert found.mean == pytest.approx(first.mean() - second.mean())
        assert found.p >= test(first, second).pvalue - 1e-12
        if found.p < 0.05:
            assert not found.low <= 0 <= found.high
        findings.append(found.p < 0.05)
    assert 5 < sum(findings) < 35


def test_with_many_normal_trials_p_is_the_t_tests():
    first, second = np.random.default_rng(1).normal(size=(2, 20_000))
    expected = stats.ttest_rel(first + 0.02, second).pvalue
    assert paired_difference(first + 0.02, second).p == pytest.approx(expected, rel=0.15)


def test_a_constant_difference_counts_as_so_many_coin_tosses():
    assert paired_difference(np.full(5, -13.0), np.full(5, -17.0)).p == 2 / 2**5
    assert unpaired_difference(np.full(3, -13.0), np.full(3, -17.0)).p == 2 / 20


def test_two_lucky_pairs_do_not_put_the_interval_above_zero():
    found = paired_difference(np.array([2.0] * 2 + [0] * 48), np.zeros(50))
    assert found.low < 0 < found.high


def test_rounding_is_no_difference():
    assert paired_difference(np.full(50, 0.1 + 0.2), np.full(50, 0.3)).p == 1
    assert unpaired_difference(np.full(50, 0.1 + 0.2), np.full(50, 0.3)).p == 1


def test_one_trial_has_no_test():
    assert np.isnan(paired_difference(np.ones(1), np.zeros(1)).p)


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
