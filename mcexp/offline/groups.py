"""Errors by groups of episodes, for estimates that every episode has a part in. A group is then the unit."""

from collections.abc import Callable
from dataclasses import replace
from itertools import repeat, takewhile
from typing import TYPE_CHECKING

import numpy as np

from mcexp.arrays import Floats, Indices, sums_by
from mcexp.offline.episodes import Entries, Episodes, Errors, Estimator

if TYPE_CHECKING:
    from scipy import sparse

FEWEST, MOST = 20, 256  # groups: fewer for a large log
CELLS = 50_000_000  # of work, over all the groups
FACTORISE_UP_TO = 1000  # states; beyond this a factorisation may fill in, so iteration is tried first


def dealt(n_episodes: int, work: float) -> tuple[Indices, int]:
    """Each episode's group, and the number of groups. A small log has a group for each episode."""
    count = min(n_episodes, int(np.clip(CELLS // max(work, 1), FEWEST, MOST)))
    return np.random.default_rng(0).permutation(n_episodes) % count, count


def by_group(errors: Errors, group: Indices, shape: tuple[int, int]) -> Floats:
    """[entry, group]."""
    cell = errors.entry * np.int64(shape[1]) + np.repeat(group, np.diff(errors.offsets))
    return sums_by(cell, errors.error, shape[0] * shape[1]).reshape(shape)


def of_groups(errors: Floats) -> Errors:
    """From [entry, group], as if each group were an episode that visits every entry."""
    n, groups = errors.shape
    entry = np.tile(np.arange(n, dtype=np.int32), groups)
    return Errors(np.arange(groups + 1) * n, entry, np.full(errors.size, 1 / groups), errors.T.ravel())


def jackknife(estimator: Callable[[Episodes], Estimator], log: Episodes, entries: Entries) -> Errors:
    """How far each estimate moves without each group. It works for any estimator, at `FEWEST` times the cost."""
    group, count = dealt(len(log), np.inf)
    values = np.full((entries.count, count), np.nan)
    for left_out in range(count if count > 1 else 0):
        kept = group != left_out
        same = replace(entries, of_step=entries.of_step[np.repeat(kept, log.lengths)])
        values[:, left_out] = estimator(log.only(kept))(same).value
    return of_groups((values.mean(axis=1, keepdims=True) - values) * (1 - 1 / count))


def solver(system: "sparse.csc_array") -> Callable[..., Floats]:
    """Solves for each column of its argument; NaN if the system is singular."""
    from scipy.sparse import linalg

    def iterated(side: Floats, tolerance: float) -> Floats:
        size = abs(side).max() or 1.0
        solution, failed = linalg.lgmres(system, side / size, rtol=tolerance, maxiter=20)
        return np.full(len(side), np.nan) if failed else solution * size

    def solve(sides: Floats, tolerance: float = 1e-10) -> Floats:
        if system.shape[0] > FACTORISE_UP_TO:
            solved = list(takewhile(lambda column: not np.isnan(column[0]), map(iterated, sides.T, repeat(tolerance))))
            if len(solved) == sides.shape[1]:
                return np.column_stack(solved)
        try:
            return linalg.splu(system).solve(sides)
        except RuntimeError:
            return np.full(sides.shape, np.nan)

    return solve
