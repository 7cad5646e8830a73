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
