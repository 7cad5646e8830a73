"""Finished batches, in any order, into one Result."""

import numpy as np

from mcexp.mdp.task import Task
from mcexp.result import Batch, Result
from mcexp.runner.batch import CURVE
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
        task, learns_q = experiment.program.task, experiment.program.switches.learns_q
        legal, table, visits = task.legal[: len(task.states)], arrays["table"], arrays["visits"]
        terminal = np.asarray(~legal.any(axis=1))
        notes = list(doubts(experiment, arrays))
        if learns_q:
            table[:, ~legal] = np.nan
        table[:, terminal] = 0
        curves = {name.removeprefix(CURVE): rows.ravel() for name, rows in arrays.items() if name.startswith(CURVE)}
        on_track = task.layout and task.layout.kind == "track" and experiment.program.switches.control
        return Result(
            config=experiment.config,
            states=list(task.states),
            actions=list(task.actions),
            q=table if learns_q else None,
            v=None if learns_q else table[:, :, 0],
            visits=visits if learns_q else visits[:, :, 0],
            curves=pd.DataFrame({"trial": arrays["trial"].repeat(len(experiment.checkpoints)), **curves}),
            fingerprints=arrays["fingerprints"],
            terminal=terminal,
            reference=experiment.truth.reference,
            layout=task.layout,
            paths=greedy_paths(task, table[0]) if on_track else [],
            notes=notes,
        )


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
