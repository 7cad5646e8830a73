"""Finished batches, in any order, into one Result."""

from typing import Any

import numpy as np

from mcexp.mdp.limits import return_limits
from mcexp.mdp.task import Task
from mcexp.result import Batch, Reference, Result
from mcexp.runner.batch import CURVE, INSTANCE, SNAPSHOT, TABLE
from mcexp.runner.doubts import doubts
from mcexp.runner.experiment import Experiment


class Collector:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._arrays = experiment, Batch()
        self._present = np.zeros(experiment.trials, np.bool_)

    def add(self, batch: Batch) -> None:
        for name, rows in batch.items():
            if name not in self._arrays:
                self._arrays[name] = np.empty((self._experiment.trials, *rows.shape[1:]), rows.dtype)
            self._arrays[name][batch["trial"]] = rows
        self._present[batch["trial"]] = True

    def missing(self) -> list[int]:
        return np.flatnonzero(~self._present).tolist()

    def result(self) -> Result:
        import pandas as pd

        experiment, arrays = self._experiment, self._arrays
        task, instances = experiment.program.task, self._named(INSTANCE)
        terminal, reference = np.asarray(~task.legal[: len(task.states)].any(axis=1)), experiment.truth.reference
        layout = task.layout
        if instances:
            terminal = np.asarray(instances["terminal"].all(axis=0))
            layout = layout if arrays["same_layout"].all() else None
            means: dict[str, Any] = {name: float(rows.mean()) for name, rows in instances.items() if rows.ndim == 1}
            reference = Reference(**means)
        curves = {name: rows.ravel() for name, rows in self._named(CURVE).items()}
        on_track = layout and layout.kind == "track" and task.model and not experiment.program.varies
        ranks = arrays.get("policy", arrays.get("q")) if on_track and experiment.program.switches.control else None
        models = [task.model, *task.changes.values()] if task.model and not instances else []
        return Result(
            config=experiment.config,
            states=list(task.states),
            actions=list(task.actions),
            q=arrays.get("q"),
            v=arrays.get("v"),
            visits=arrays["visits"],
            curves=pd.DataFrame({"trial": arrays["trial"].repeat(len(experiment.checkpoints)), **curves}),
            fingerprints=arrays["fingerprints"],
            terminal=terminal,
            reference=reference,
            layout=layout,
            paths=[] if ranks is None else greedy_paths(task, ranks[0, 0] if ranks.ndim == 4 else ranks[0]),
            notes=list(doubts(experiment, arrays)),
            policy=arrays.get("policy"),
            tables=self._named(TABLE),
            snapshots=self._named(SNAPSHOT),
            instances=instances,
            limits=return_limits(models, task.gamma, task.max_steps) if models else {},
        )

    def _named(self, prefix: str) -> Batch:
        return {name.removeprefix(prefix): rows for name, rows in self._arrays.items() if name.startswith(prefix)}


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
