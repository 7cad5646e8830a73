import numpy as np
import pytest
from scipy import stats

from mcexp import finite_task
from mcexp.engine import rng
from mcexp.engine.compile.compiler import compiled
from mcexp.engine.draws import draw
from mcexp.envs.lake import frozen_lake
from mcexp.mdp.sampling import alias_tables, even_slots


def fill(stream, words, normals):
    for i in range(len(words)):
        words[i] = rng.bits(stream)
    for i in range(len(normals)):
        normals[i] = rng.normal(stream)


def drawn(stream, n_words, n_normals):
    arguments = stream.copy(), np.empty(n_words, np.uint64), np.empty(n_normals)
    compiled(fill, {}, arguments)(*arguments)
    return arguments[1:]


def test_the_generator_is_numpys_sfc64():
    stream = rng.streams(7, range(1))[0]
    theirs = np.random.SFC64()
    theirs.state = {**theirs.state, "state": {"state": stream}}
    assert drawn(stream, 1000, 0)[0].tolist() == theirs.random_raw(1000).tolist()


def test_normal_numbers_are_normal_out_to_the_tails():
    normals = drawn(rng.streams(0, range(1))[0], 0, 4_000_000)[1]
    edges = np.array([-np.inf, -4.2, -3.9, *np.linspace(-3.65, 3.65, 60), 3.9, 4.2, np.inf])
    expected = np.diff(stats.norm.cdf(edges)) * len(normals)
    assert stats.chisquare(np.histogram(normals, edges)[0], expected).pvalue > 1e-3


def fill_shaped(stream, shapes, gammas, betas, shares):
    for i in range(len(gammas)):
        gammas[i] = rng.gamma(stream, shapes[0])
        betas[i] = rng.beta(stream, shapes[0], shapes[1])
        rng.dirichlet(stream, shapes, shares[i])


def shaped(*shapes, n=100_000):
    """Draws from Gamma(first shape), Beta(first, second) and Dirichlet(all)."""
    arguments = rng.streams(0, range(1))[0], np.array(shapes, float), *np.empty((2, n)), np.empty((n, len(shapes)))
    compiled(fill_shaped, {}, arguments)(*arguments)
    return arguments[2:]


def assert_follows(samples, distribution):
    tail = np.array([1e-4, 1e-3, 1e-2])
    chances = np.array([0, *tail, *np.linspace(0.05, 0.95, 19), *(1 - tail[::-1]), 1])
    counts = np.histogram(distribution.cdf(samples), chances)[0]
    assert stats.chisquare(counts, np.diff(chances) * len(samples)).pvalue > 1e-4


@pytest.mark.parametrize("shape", [0.02, 1 / 6, 0.999, 1, 2.5, 40, 1e6])
def test_gamma_numbers(shape):
    assert_follows(shaped(shape, 1)[0], stats.gamma(shape))


@pytest.mark.parametrize(("a", "b"), [(0.05, 0.4), (0.5, 0.5), (1, 1), (0.2, 300), (5, 2), (1e5, 3e5)])
def test_beta_numbers(a, b):
    assert_follows(shaped(a, b)[1], stats.beta(a, b))


@pytest.mark.parametrize("shapes", [[1 / 6] * 6, [0.05, 1, 2, 7], [1e4, 0.2, 3e4, 500]])
def test_dirichlet_shares_have_beta_margins_and_independent_splits(shapes):
    shares = shaped(*shapes)[2]
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=0, atol=1e-15)
    for share, shape in zip(shares.T, shapes, strict=True):
        assert_follows(share, stats.beta(shape, sum(shapes) - shape))
    split = shares[:, 1] / shares[:, 1:].sum(axis=1)
    assert_follows(split, stats.beta(shapes[1], sum(shapes[2:])))
    assert stats.spearmanr(shares[:, 0], split).pvalue > 1e-4


def test_shapes_so_small_that_gamma_numbers_underflow_still_share_fairly():
    _, betas, shares = shaped(1e-4, 3e-4, 0, 4e-4, n=20_000)
    assert stats.binomtest((betas > 0.5).sum(), len(betas), 1 / 4).pvalue > 1e-4
    assert (shares[:, 2] == 0).all()
    assert stats.chisquare(np.bincount(shares.argmax(axis=1))[[0, 1, 3]], [2500, 7500, 10_000]).pvalue > 1e-4


def test_a_stream_depends_on_seed_trial_and_position_alone():
    assert (rng.streams(3, range(10))[4:7] == rng.streams(3, range(4, 7))).all()
    words = [rng.streams(seed, range(50), position) for seed in (0, 1, 2**64 - 1) for position in (0, 1, 10**15)]
    assert len(np.unique(words)) == np.size(words)


@pytest.mark.parametrize("seed", range(20))
def test_alias_tables_hold_exactly_the_probabilities(seed):
    random = np.random.default_rng(seed)
    rows = [random.dirichlet(np.full(size, 0.3)) + 1e-13 for size in random.integers(1, 40, 6)]
    offsets, probability = np.cumsum([0, *map(len, rows)]), np.concatenate([row / row.sum() for row in rows])
    aliases, entries = alias_tables(offsets, probability)
    kept, width = aliases.cutoffs / 2.0**64, np.repeat(np.diff(offsets), np.diff(offsets))
    implied = np.bincount(entries, np.stack([kept / width, (1 - kept) / width], axis=1).ravel())
    np.testing.assert_allclose(implied, probability, rtol=0, atol=1e-15)


def test_draws_follow_the_alias_tables():
    aliases, entries = alias_tables(np.array([0, 1, 4]), np.array([1.0, 0.07, 0.6, 0.33]))
    stream = rng.streams(0, range(1))[0]
    with np.errstate(over="ignore"):
        counts = np.bincount([entries[draw(aliases, 1, rng.bits(stream))] for _ in range(10_000)])
    assert counts[0] == 0
    assert stats.chisquare(counts[1:], [700, 6000, 3300]).pvalue > 1e-3


def test_even_slots_are_used_only_where_they_are_exact():
    def coin(p):
        return finite_task([("s", "a", p, None, 1), ("s", "a", 1 - p, None, 0)]).model

    assert even_slots(frozen_lake().model).shape == (16, 3, 4)
    assert sorted(coin(0.4).reward[even_slots(coin(0.4))].ravel()) == [0, 0, 0, 1, 1]
    assert even_slots(coin(0.4 + 1e-12)) is None
    assert even_slots(coin(1e-17)) is None
