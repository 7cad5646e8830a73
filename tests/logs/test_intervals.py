import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mcexp
from mcexp.stats.intervals import mean_interval


def interval(estimate, text, **options):
    return estimate(text, **options).loc["A", ["ci_low", "ci_high"]].tolist()


@pytest.mark.parametrize("text", ["A+1 -> A+2 -> A+4 -> end", "A+0.1 -> A+0.2 -> end\nA+0.1 -> A+0.2 -> end"])
def test_one_episode_or_equal_episodes_claim_no_certainty(estimate, text):
    assert np.isnan(interval(estimate, text, visit="every")).all()


def test_returns_that_differ_only_by_rounding_are_equal(estimate):
    assert np.isnan(interval(estimate, "A+0.3 -> end\nA+0.1 -> B+0.2 -> end")).all()


@pytest.mark.parametrize("wins", [1, 20, 49])
def test_two_valued_returns_get_the_exact_interval(estimate, wins):
    exact = stats.binomtest(wins, 50).proportion_ci()
    text = "A+1 -> end\n" * wins + "A-1 -> end\n" * (50 - wins)
    assert interval(estimate, text) == pytest.approx([2 * exact.low - 1, 2 * exact.high - 1])


@pytest.mark.parametrize("name", ["abc", "student", "percentile", "bca", "gaffke"])
def test_first_visits_get_the_interval_of_their_returns(estimate, name):
    returns = np.random.default_rng(0).exponential(size=30).round(3)
    bounds = (0, 10) if name == "gaffke" else None
    found = interval(estimate, "".join(f"A+{g} -> end\n" for g in returns), interval=name, bounds=bounds)
    assert found == pytest.approx(mean_interval(returns, name, (0, 10))[1:], rel=1e-3)
    if name == "student":
        assert found == pytest.approx(stats.ttest_1samp(returns, 0).confidence_interval())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give --bounds"),
        ({"bounds": (0, 1)}, "outside the bounds"),
        ({"bounds": (0, 9), "visit": "every"}, "plain"),
    ],
)
def test_gaffkes_interval_is_given_only_where_it_holds(estimate, options, message):
    with pytest.raises(mcexp.McexpError, match=message):
        estimate("A+1 -> end\nA+2 -> end", interval="gaffke", **options)


def test_repeated_visits_add_no_certainty(estimate):
    once, often = ("".join(f"{'A+0 -> ' * n}A+{g} -> end\n" for g in range(20)) for n in (0, 9))
    assert interval(estimate, often, visit="every") == pytest.approx(interval(estimate, once))


@pytest.mark.parametrize("visit", ["first", "every"])
def test_coverage_counts_the_error_of_bootstrapped_tails(visit):
    """150 copies of a state that pays N(1, 1) and ends with chance 0.25, so is worth 4. The cap is 2."""
    rng, rows = np.random.default_rng(0), []
    for episode in range(150 * 60):
        for _ in range(2):
            rows.append((episode, episode % 150, rng.normal(1), episode % 150, rng.random() < 0.25))
            if rows[-1][-1]:
                break
    frame = mcexp.estimate(pd.DataFrame(rows, columns=["episode", "state", "reward", "next_state", "done"]), visit)
    covered = (frame["ci_low"] < 4) & (frame["ci_high"] > 4)
    assert covered.mean() > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 150)  # three standard errors
    assert (frame["ci_high"] - frame["ci_low"]).mean() < 1.5 * 2 * 1.96 * frame["value"].std()
