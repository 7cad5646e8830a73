"""What a run produces. Tracking stores it and analysis reads it; neither needs anything else."""

from __future__ import annotations

from collections.abc import Container, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mcexp.mdp.layout import Layout

if TYPE_CHECKING:
    import pandas as pd

CURVE_KEYS = ("trial", "episode", "steps")
Batch = dict[str, NDArray[Any]]  # finished trials: the trial is each array's first axis


def prefixed(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Batch:
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Batch:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def headline_among(metrics: Container[str], config: Mapping[str, Any]) -> str:
    control = config["algorithm"]["goal"] == "control"
    ranked = ["policy_return", "greedy_return", "rollout_return"] if control else ["value_rmse", "start_value"]
    return next((name for name in ranked if name in metrics), "train_return")


@dataclass(frozen=True, eq=False)
class Reference:
    """The exact answers that a run is scored against. Each is None where it does not apply or is unknown."""

    optimal_return: float | None = None  # the best any policy can do within the cap
    optimal_policy_return: float | None = None  # what policy=optimal collects within the cap
    random_return: float | None = None  # what the uniform policy collects within the cap
    start_value: float | None = None  # the uncapped value at the start: optimal in control, else the target's
    v: NDArray[np.float64] | None = None  # [state]: v* in control, v_pi in prediction
    q: NDArray[np.float64] | None = None  # [state, action]: q* or q_pi


@dataclass(eq=False, repr=False)
class Result:
    """Every trial of one configuration. Tables hold 0 in terminal states and NaN for illegal actions."""

    config: dict[str, Any]  # the settings that decide the result; each group has a "name"
    states: list[Hashable]
    actions: list[Hashable]
    q: NDArray[np.float64] | None  # [trial, state, action]
    v: NDArray[np.float64] | None  # [trial, state]
    visits: NDArray[np.int64]  # updates per entry, shaped like the learned table
    curves: pd.DataFrame  # a row per trial and checkpoint, in that order: CURVE_KEYS, then the metrics
    fingerprints: NDArray[np.uint64]  # [trial, checkpoint]: a hash of the learned table as it stood
    terminal: NDArray[np.bool_]  # [state]
    reference: Reference = field(default_factory=Reference)
    layout: Layout | None = None
    paths: list[list[int]] = field(default_factory=list)  # on a track: states along trial 0's greedy routes
    notes: list[str] = field(default_factory=list)  # reasons to doubt the result, a sentence each
    run_id: str | None = None
    policy: NDArray[np.float64] | None = None  # [trial, state, action] from NAME_policy; or [trial, t, state, action]
    tables: dict[str, NDArray[Any]] = field(default_factory=dict)  # the parts' own: [trial, ...]
    snapshots: dict[str, NDArray[Any]] = field(default_factory=dict)  # [trial, checkpoint, ...]
    # Where the task is drawn for each trial: `terminal` and the fields of `Reference`, as [trial, ...].
    instances: dict[str, NDArray[Any]] = field(default_factory=dict)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)  # of "return" and "expected_return", if known
    origin: Any = None  # the `record.identity.Origin` that it was made from

    @property
    def metrics(self) -> list[str]:
        return [name for name in self.curves.columns if name not in CURVE_KEYS]

    @property
    def budget_unit(self) -> str:
        """The column of `curves` whose checkpoints all trials share."""
        return "steps" if "steps" in self.config else "episode"

    @property
    def headline(self) -> str:
        """The metric that sums the run up."""
        return headline_among(self.curves.columns, self.config)

    def reference_of(self, trial: int) -> Reference:
        """The exact answers for one trial. Where each has its own task, `reference` holds only their means."""
        own: dict[str, Any] = {name: rows[trial] for name, rows in self.instances.items() if name != "terminal"}
        return Reference(**own) if self.instances else self.reference

    @property
    def varies(self) -> bool:
        """Whether the exact answers differ between trials or checkpoints."""
        return "optimal_return" in self.curves or "true_start_value" in self.curves

    def by_trial(self, column: str) -> NDArray[np.float64]:
        """One column of `curves` as [trial, checkpoint]."""
        return self.curves[column].to_numpy(dtype=np.float64).reshape(self.fingerprints.shape)

    def __repr__(self) -> str:
        names = ", ".join(self.config[group]["name"] for group in ("env", "algorithm"))
        return f"Result({names}, {len(self.visits)} trials, run_id={self.run_id!r})"
