"""Keeps each checkpoint's raw numbers, and turns them into curves when asked."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.program import Trials
from mcexp.result import Batch, prefixed, under
from mcexp.runner.experiment import Experiment
from mcexp.runner.learned import TAKEN, Learned
from mcexp.runner.measuring import COUNTS
from mcexp.runner.scoring import Scores
from mcexp.runner.table_scores import add_fingerprints, compare_tables
from mcexp.runner.truth import Truth


class Recorder:
    """Arrays are [checkpoint, trial]."""

    def __init__(self, experiment: Experiment, running: Trials, learned: Learned, truths: Sequence[Truth]) -> None:
        self._experiment, self._running, self._learned = experiment, running, learned
        n = len(running.clocks)
        shape = (len(experiment.checkpoints), n)
        self._clocks = np.zeros(shape, running.clocks.dtype)
        self._scores: Scores = defaultdict(lambda: np.zeros(shape))
        self._errors, self._coverage, self._optimum, self._true_start, self._earlier_optima = np.zeros((5, *shape))
        self.fingerprints = np.zeros(shape, np.uint64)
        self.snapshots: dict[str, NDArray[Any]] = {}  # these are [trial, checkpoint, ...]
        self._words = [table.reshape(n, -1).view(np.uint64) for table in (running.memory.q, *learned.tables.values())]
        self._counted = self._asked = np.zeros(1, np.int64)  # the actions taken, as of two moments
        self._optimal = np.zeros(n, np.int64)  # since the second
        self._face(0, truths)

    def saved(self) -> Batch:
        counts = {"counted": self._counted, "asked": self._asked, "optimal": self._optimal}
        return self._by_checkpoint() | counts | prefixed("score.", self._scores) | prefixed("snapshot.", self.snapshots)

    def restore(self, saved: Batch, truths: Sequence[Truth]) -> None:
        """`truths` are those of the moment."""
        self._face(0, truths)
        for name, array in self._by_checkpoint().items():
            array[...] = saved[name]
        self._counted, self._asked, self._optimal = saved["counted"], saved["asked"], saved["optimal"]
        self._scores |= under("score.", saved)
        self.snapshots |= under("snapshot.", saved)

    def _by_checkpoint(self) -> Batch:
        return {
            "clocks": self._clocks.view(np.uint8),
            "errors": self._errors,
            "coverage": self._coverage,
            "optimum": self._optimum,
            "true_start": self._true_start,
            "earlier_optima": self._earlier_optima,
            "fingerprints": self.fingerprints,
        }

    def change(self, k: int, truths: Sequence[Truth]) -> None:
        """From checkpoint k on, these are the answers."""
        self._count_actions()
        before = self._optimum[k].copy()
        self._face(k, truths)
        self._earlier_optima[k:] += self._running.clocks["episodes"] * (before - self._optimum[k])

    def _face(self, k: int, truths: Sequence[Truth]) -> None:
        def flat(tables: list[NDArray[Any]]) -> NDArray[Any]:
            return np.array(tables).reshape(len(truths), -1)

        self._scored, optimal = flat([truth.scored for truth in truths]), [truth.optimal for truth in truths]
        self._is_optimal = None if any(one is None for one in optimal) else np.array(optimal)
        self._true = flat([np.full(one.scored.shape, np.nan) if one.table is None else one.table for one in truths])
        self._optimum[k:] = np.array([truth.reference.optimal_return for truth in truths], float)
        self._true_start[k:] = np.array([truth.reference.start_value for truth in truths], float)

    def _count_actions(self) -> None:
        if self._experiment.offers(*COUNTS):
            taken = self._running.tables[TAKEN][:, :-1]
            fresh, self._counted = taken - self._counted, taken.copy()
            if self._is_optimal is not None:
                self._optimal += (fresh * self._is_optimal).sum(axis=(1, 2))

    def counts(self) -> dict[str, Any]:
        """The actions since this was last asked."""
        if not self._experiment.offers(*COUNTS):
            return {}
        self._count_actions()
        taken, optimal = self._counted - self._asked, self._optimal.tolist()
        self._asked, self._optimal = self._counted, np.zeros_like(self._optimal)
        labelled = taken[:, : len(self._experiment.program.task.states)]
        return dict(zip(COUNTS, (labelled, taken.sum(axis=(1, 2)).tolist(), optimal), strict=True))

    def record(self, k: int, scores: Scores) -> None:
        for name, values in scores.items():
            self._scores[name][k] = values
        self._compare(k)
        first = 0
        for words in self._words:
            add_fingerprints(words, first, self.fingerprints[k])
            first += words.shape[1]
        if self._experiment.config.get("snapshots"):
            self._snapshot(k)
        clocks = self._running.clocks
        self._clocks[k].view(np.uint8)[:] = clocks.view(np.uint8)
        clocks["returns"] = clocks["parameters"] = 0.0

    def _compare(self, k: int) -> None:
        estimates, masks = self._learned.estimates, self._running.masks
        if estimates is None:
            return
        visits = self._learned.visits
        if visits.shape != estimates.shape:
            visits = visits.sum(axis=2)
        elif masks:
            self._scored[0, masks.forbidden] = False
        tables = estimates.reshape(len(estimates), -1), visits.reshape(len(estimates), -1)
        compare_tables(*tables, self._scored, self._true, self._errors[k], self._coverage[k])

    def _snapshot(self, k: int) -> None:
        tables = self._learned.as_result()
        tables |= {f"tables.{name}" if name in tables else name: table for name, table in self._learned.tables.items()}
        for name, table in tables.items():
            if name not in self.snapshots:
                self.snapshots[name] = np.zeros((len(table), len(self._clocks), *table.shape[1:]), table.dtype)
            self.snapshots[name][:, k] = table

    @np.errstate(all="ignore")  # a window with no finished episode is NaN
    def curves(self) -> dict[str, NDArray[Any]]:
        """Each metric that applies. A checkpoint's values are final once it is recorded."""
        program, truth, clocks = self._experiment.program, self._experiment.truth, self._clocks
        method, scores, estimates = program.method, dict(self._scores), self._learned.estimates is not None

        def in_window(totals: NDArray[Any]) -> NDArray[Any]:
            return np.diff(totals, axis=0, prepend=0)

        steps, episodes = clocks["steps"] + clocks["t"], in_window(clocks["episodes"])
        asked = {name: scores.pop(name) for name in self._experiment.metrics}
        curves = {"episode": clocks["episodes"], "steps": steps, "train_return": clocks["returns"] / episodes, **scores}
        if truth.reference.optimal_return is not None and method.starts == "task":  # where that optimum begins
            possible = clocks["episodes"] * self._optimum + self._earlier_optima
            curves["cumulative_regret"] = possible - clocks["returns"].cumsum(axis=0)
        if estimates and truth.table is not None:
            curves["value_rmse"] = self._errors
        if "start_value" in curves and truth.reference.start_value is not None:
            curves["start_squared_error"] = (curves["start_value"] - self._true_start) ** 2
        curves["episode_length"] = in_window(clocks["steps"]) / episodes
        curves["truncated_share"] = in_window(clocks["truncations"]) / episodes
        if estimates:
            curves["coverage"] = self._coverage
        if method.schedule:
            by_state = method.schedule.takes("visits")
            curves["epsilon"] = clocks["parameters"] / in_window(steps) if by_state else clocks["parameter"]
        if program.switches.weighs_steps and program.switches.keeps_steps:
            curves["effective_sample_size"] = np.nan_to_num(clocks["weights"] ** 2 / clocks["squared_weights"])
        if self._experiment.draw or self._experiment.changes:
            exact = {"optimal_return": self._optimum} if truth.reference.optimal_return is not None else {}
            curves |= exact | ({"true_start_value": self._true_start} if "start_squared_error" in curves else {})
        return curves | asked
