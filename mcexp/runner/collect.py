"""Batches, in any order, into one Result."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mcexp.mdp.limits import return_limits
from mcexp.mdp.task import Task
from mcexp.result import Batch, Reference, Result, headline_among, under
from mcexp.runner.batch import CURVE, INSTANCE, SNAPSHOT, TABLE
from mcexp.runner.doubts import doubts
from mcexp.runner.experiment import Experiment


class Collector:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._arrays = experiment, Batch()
        self._present = np.zeros(experiment.trials, np.bool_)

    def add(self, batch: Batch) -> bool:
        """Whether it is a finished one."""
        for name, rows in batch.items():
            if name not in self._arrays:
                self._arrays[name] = np.zeros((self._experiment.trials, *rows.shape[1:]), rows.dtype)
            self._arrays[name][batch["trial"]] = rows
        self._present[batch["trial"]] = is_finished = "visits" in batch
        return is_finished

    def missing(self) -> list[int]:
        return np.flatnonzero(~self._present).tolist()

    def latest(self) -> tuple[str, float] | None:
        """The headline, and its mean over the trials that have begun, each at its latest checkpoint."""
        if not (curves := under(CURVE, self._arrays)):
            return None
        metric, begun = headline_among(curves, self._experiment.config), np.flatnonzero(self._arrays["reached"])
        with np.errstate(all="ignore"):
            return metric, float(curves[metric][begun, self._arrays["reached"][begun] - 1].mean())

    def since(self, first: int) -> Result | None:
        """A result with no tables, of the checkpoints from `first` on that every trial has passed."""
        last = int(self._arrays["reached"].min()) if self._arrays else 0
        if last <= first:
            return None
        blank = np.zeros((self._experiment.trials, last - first), np.uint8)
        curves = {name: rows[:, first:last] for name, rows in under(CURVE, self._arrays).items()}
        return self._with(curves, {"visits": blank, "fingerprints": blank})

    def result(self) -> Result:
        experiment, arrays, task = self._experiment, self._arrays, self._experiment.program.task
        result, instances = self._with(under(CURVE, arrays), arrays), under(INSTANCE, arrays)
        if instances:
            means: dict[str, Any] = {name: float(rows.mean()) for name, rows in instances.items() if rows.ndim == 1}
            result.terminal, result.reference = np.asarray(instances["terminal"].all(axis=0)), Reference(**means)
            result.layout = task.layout if arrays["same_layout"].all() else None
        on_track = result.layout and result.layout.kind == "track" and task.model and not experiment.program.varies
        ranks = arrays.get("policy", arrays.get("q")) if on_track and experiment.program.switches.control else None
        return replace(
            result,
            paths=[] if ranks is None else greedy_paths(task, ranks[0, 0] if ranks.ndim == 4 else ranks[0]),
            notes=list(doubts(experiment, arrays)),
            tables=under(TABLE, arrays),
            snapshots=under(SNAPSHOT, arrays),
            instances=instances,
        )

    def _with(self, curves: Batch, tables: Batch) -> Result:
        import pandas as pd

        experiment, task = self._experiment, self._experiment.program.task
        trials = np.arange(experiment.trials).repeat(tables["fingerprints"].shape[1])
        return Result(
            config=experiment.config,
            states=list(task.states),
            actions=list(task.actions),
            q=tables.get("q"),
            v=tables.get("v"),
            visits=tables["visits"],
            curves=pd.DataFrame({"trial": trials, **{name: rows.ravel() for name, rows in curves.items()}}),
            fingerprints=tables["fingerprints"],
            terminal=task.terminal,
            reference=experiment.truth.reference,
            layout=task.layout,
            policy=tables.get("policy"),
            limits=self._limits,
        )

    @cached_property
    def _limits(self) -> dict[str, tuple[float, float]]:
        task = self._experiment.program.task
        if not task.model or self._experiment.draw:
            return {}
        return return_limits([task.model, *task.changes.values()], task.gamma, task.max_steps)


def greedy_paths(task: Task, q: np.ndarray) -> list[list[int]]:
    """From each start, the states passed when every greedy action has its likeliest outcome."""
    model, paths = task.require_model("drawing paths"), []
    for state in np.flatnonzero(model.start).tolist():
        path: list[int] = []
        while state < len(task.states) and state not in path:
            path.append(state)
            pair = state * model.n_actions + int(np.argmax(np.nan_to_num(q[state], nan=-np.inf)))
            outcomes = slice(*model.offsets[pair : pair + 2])
            state = int(model.successor[outcomes][model.probability[outcomes].argmax()])
        paths.append(path)
    return paths
