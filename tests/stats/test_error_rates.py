"""Quick versions of the simulations of scripts/interval_coverage.py, with two standard errors to spare."""

import numpy as np
import pytest

from mcexp.stats.intervals import curve_interval, mean_interval
from scripts import interval_coverage as coverage

every_law = pytest.mark.parametrize("law", coverage.LAWS.values(), ids=coverage.LAWS)


def at_most_one_in_twenty(repeats):
    return 0.05 + 2 * np.sqrt(0.05 * 0.95 / repeats)


@every_law
def test_intervals_cover(law):
    assert coverage.law_coverage(law, trials=50, repeats=20_000)[0] >= 0.92


@every_law
def test_tests_seldom_find_what_is_not_there(law):
    for test in (coverage.paired_difference, coverage.unpaired_difference):
        assert coverage.false_findings(law, law, 300, test) <= at_most_one_in_twenty(300)
    assert coverage.any_false_finding(law, 100) <= at_most_one_in_twenty(100)


def test_tests_find_what_is_there():
    normal = coverage.LAWS["normal"]
    assert coverage.false_findings(lambda rng, size: normal(rng, size) + 1, normal, 100) > 0.9


def test_late_learners_are_allowed_for_where_the_sample_ends_with_none():
    rng, x = np.random.default_rng(0), np.arange(1.0, 51)
    learned_at = rng.exponential(50 / np.log(100), size=(5000, 1))  # one trial in 100 has not by the end
    curves = (x > learned_at) + rng.normal(0, 0.001, (5000, 50))
    ours, _, students = coverage.pool_coverage(curves, x, repeats=300)
    assert students < 0.6
    assert ours >= 0.92


def test_curves_without_strays_are_not_widened():
    curves = np.random.default_rng(1).uniform(size=(50, 20)) + np.arange(20)
    assert np.array_equal(curve_interval(curves, np.arange(1.0, 21)), mean_interval(curves))


def test_a_band_depends_only_on_the_past_and_stays_within_what_was_seen():
    curves = 1 - np.random.default_rng(2).pareto(1.5, size=(50, 20)) / 100
    x = np.arange(1.0, 21)
    whole = np.array(curve_interval(curves, x))
    assert np.allclose(whole[:, :8], curve_interval(curves[:, :8], x[:8]))
    assert curves.min() <= whole.min() <= whole.max() <= curves.max()
