"""Quick versions of the simulations of scripts/interval_coverage.py."""

import numpy as np
import pytest
from scipy import stats

from scripts import interval_coverage as measured

NORMAL, RARE = measured.LAWS["normal"], measured.LAWS["2% fail"]


def allowed(repeats):
    return 3 * np.sqrt(0.05 * 0.95 / repeats)


@pytest.mark.parametrize("method", ["abc", "student"])
def test_normal_results_are_covered_as_promised(method):
    assert measured.coverage(NORMAL, 50, 10_000, method) == pytest.approx(0.95, abs=allowed(10_000))


def test_a_sample_with_no_spread_counts_as_a_miss():
    k = np.arange(1, 11)
    holds = [(ends := stats.binomtest(failures, 50).proportion_ci()).low <= 0.02 <= ends.high for failures in k]
    assert measured.coverage(RARE, 50, 10_000) == pytest.approx(stats.binom.pmf(k, 50, 0.02) @ holds, abs=0.02)


def test_gaffkes_interval_covers_even_those():
    assert measured.coverage(RARE, 10, 1000, "gaffke") >= 0.95


@pytest.mark.parametrize("law", ["normal", "log-normal", "10% fail"])
def test_the_test_seldom_finds_what_is_not_there(law):
    for paired in True, False:
        assert measured.false_findings(measured.LAWS[law], 50, 300, paired) <= 0.05 + allowed(300)
    assert measured.any_false_finding(measured.LAWS[law], 50, 100) <= 0.05 + allowed(100)


def test_the_test_finds_what_is_there():
    assert measured.false_findings(NORMAL, 50, 100, other=measured.Law(lambda rng, n: rng.normal(1, size=n), 1)) > 0.9
