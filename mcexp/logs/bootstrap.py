"""Complete cut episodes with the value of the state they stopped in, at the fixed point.

Every estimator is affine in the tails' values: V = b + M V. Replaying the log with no rewards and tails of 1
reveals M, so the fixed point is one linear solve, however slowly repeated passes would approach it.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from mcexp.arrays import Floats, Indices
from mcexp.errors import McexpError
from mcexp.files.labels import label_text
from mcexp.files.messages import quoted
from mcexp.logs.log import UNKNOWN, Log
from mcexp.logs.replay import Averages, replay
from mcexp.offline import groups
from mcexp.offline.episodes import Entries, Errors

LONGEST_CHAIN = 1e10  # of cut episodes, on average; past it rounding decides the values


class FixedPoint:
    def __init__(self, log: Log, states: Entries, without_tails: Averages) -> None:
        self._log, self._options = log, without_tails.options
        self._stops = np.unique(log.last[log.last != UNKNOWN])
        reliance, grounded = self._reliance(states)
        self._refuse_circles(reliance[self._stops], grounded[self._stops])
        self._solve = groups.solver((sparse.eye_array(len(self._stops)) - reliance[self._stops]).tocsc())
        chain = self._solve(np.ones((len(self._stops), 1)))
        if not ((chain > 0) & (chain < LONGEST_CHAIN)).all():
            raise McexpError(
                f"{log.name}: bootstrapping the cut episodes does not converge, since their tails outweigh "
                "the values they complete; use a lower gamma, weighted sampling, --cut drop or --cut finished"
            )
        self.tails = np.zeros(states.count)
        self.tails[self._stops] = self._solve(without_tails.value[self._stops, None])[:, 0]

    def errors(self, entries: Entries, averages: Averages, of_states: Averages) -> tuple[Indices, Errors]:
        """The entries that rest on a tail, and their errors, with those of the tails."""
        reliance, _ = self._reliance(entries)
        relying = np.flatnonzero(np.diff(reliance.indptr))
        group, n_groups = groups.dealt(self._log.n_episodes, reliance.nnz)

        def own(of: Averages, rows: Indices) -> Floats:
            cells = of.visits.entry, group[of.episode]
            return sparse.csr_array((of.errors().error, cells), (len(of.value), n_groups))[rows].toarray()

        carried = reliance[relying] @ self._solve(own(of_states, self._stops), 1e-4)
        return relying, groups.of_groups(own(averages, relying) + carried)

    def _reliance(self, entries: Entries) -> tuple[sparse.csr_array, np.ndarray]:
        """M, how each entry's value moves with each stop's; and the entries that a finished episode has."""
        log = self._log
        silent = replace(log, reward=np.zeros(len(log.reward)))
        unit = replay(silent, entries, self._options, np.ones(len(log.states)))
        last, entry, slope = log.last[unit.episode], unit.visits.entry, unit.share * unit.visits.target
        used = slope > 0
        place = np.zeros(len(log.states), np.int32)
        place[self._stops] = np.arange(len(self._stops))
        matrix = sparse.csr_array((slope[used], (entry[used], place[last[used]])), (entries.count, len(self._stops)))
        return matrix, np.bincount(entry, unit.share * (last == UNKNOWN), entries.count) > 0

    def _refuse_circles(self, reliance: sparse.csr_array, grounded: np.ndarray) -> None:
        """Undiscounted, values that rest only on one another could be anything."""
        if self._options.gamma < 1:
            return
        sources = np.flatnonzero(grounded | (np.diff(reliance.indptr) == 0))
        adrift = np.ones(len(grounded), bool)
        if len(sources):
            adrift = np.isinf(csgraph.dijkstra(reliance.T, indices=sources, unweighted=True, min_only=True))
        if adrift.any():
            state = quoted(label_text(self._log.states[self._stops[adrift.argmax()]]))
            raise McexpError(
                f"{self._log.name}: no chain of episodes from state {state} ever finishes, so at gamma 1 "
                "bootstrapping has no fixed point; use a gamma below 1, --cut drop or --cut finished"
            )
