"""Runs, pooled into arms: all the trials of one configuration."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats
from mcexp.result import Reference, Result
from mcexp.stats import metrics
from mcexp.stats.choices import Summary
from mcexp.stats.labels import Flat, as_typed, matches
from mcexp.text import printable

MEANS = {"optimal_return": "optimal_return", "start_value": "true_start_value"}  # fields of Reference, and columns
DIVERGED = 1e280  # beyond this, sums and axes would overflow
DIGITS = 8  # of a digest, in a label


@dataclass(frozen=True)
class Run:
    result: Result
    code: str = ""  # a digest of the method's code
    task: str = ""  # a digest of what the user's own environment and policy do
    inputs: Mapping[str, str] = field(default_factory=dict)  # a digest of each input file, by its setting
    built: Mapping[str, str] = field(default_factory=dict)  # a digest of what was made of them, by group
    confirmation: bool = False  # a winner's rerun on fresh seeds
    name: str = ""  # these two are the user's own
    note: str = ""


@dataclass(eq=False)
class Arm:
    """Every trial of one configuration, each (seed, trial) once."""

    settings: Flat
    example: Result  # the first run, cut down to its first trial
    confirmation: bool
    trials: list[tuple[int, int]] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # the id of the run that each trial came from
    curves: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # by column: [trial, checkpoint]
    notes: list[str] = field(default_factory=list)
    given_name: str = ""  # of its latest run that has one
    label: str = ""
    plain: str = ""  # its label before any renaming
    tuned: str = ""  # the settings that were chosen for it, where it is the best of several
    rivals: list[Flat] = field(default_factory=list)  # those it was chosen from
    config: dict[str, Any] = field(default_factory=dict)  # the declarations of all its runs' metrics

    def add(self, result: Result) -> None:
        """Its trials take the place of any with the same seed and number."""
        fresh = [(result.config["seed"], trial) for trial in range(len(result.visits))]
        places, repeated = {trial: n for n, trial in enumerate(self.trials)}, set(fresh)
        kept = [n for n, trial in enumerate(self.trials) if trial not in repeated]
        if not kept:
            self.example, self.notes = _first_trial(result), []
        self.config = {"metric": self.config.get("metric", {}) | result.config.get("metric", {})}
        self.trials = [self.trials[n] for n in kept] + fresh
        self.sources = [self.sources[n] for n in kept] + [result.run_id or ""] * len(fresh)
        self.notes = list(dict.fromkeys(self.notes + result.notes))
        unmeasured = np.full((len(places) + 1, result.fingerprints.shape[1]), np.nan)
        for column in dict.fromkeys([*self.curves, *result.curves.columns.drop("trial")]):
            before = np.vstack([self.curves[column], unmeasured[-1:]]) if column in self.curves else unmeasured
            # A metric that only an earlier run of a trial asked for still holds, since the trial is the same.
            rows = result.by_trial(column) if column in result.curves else before[[places.get(t, -1) for t in fresh]]
            self.curves[column] = np.concatenate([before[kept], rows])
        if result.instances:
            self.example.reference = self._mean_answers(result.reference)

    def _mean_answers(self, latest: Reference) -> Reference:
        """A family's answers are means over all these trials."""
        columns = {name: self.curves[column] for name, column in MEANS.items() if column in self.curves}
        means: dict[str, Any] = {name: float(rows[:, -1].mean()) for name, rows in columns.items()}
        if latest.optimal_return is not None and latest.optimal_policy_return is not None:
            shortfall = latest.optimal_return - latest.optimal_policy_return
            means["optimal_policy_return"] = means["optimal_return"] - shortfall
        return replace(latest, **means)

    @property
    def headline(self) -> str:
        is_shared = self.example.headline == "greedy_return" and "policy_return" in self.curves
        return "policy_return" if is_shared else self.example.headline

    @property
    def x(self) -> Floats:
        """The checkpoints, in the budget's unit."""
        return self.curves[self.example.budget_unit][0]

    def measures(self, metric: str) -> bool:
        return metrics.measured(self.curves, self.example.reference, metric) is not None

    def values(self, metric: str) -> Floats:
        """[trial, checkpoint]."""
        values = metrics.measured(self.curves, self.example.reference, metric)
        assert values is not None
        return np.where(abs(values) > DIVERGED, np.copysign(np.inf, values), values)

    def summaries(self, metric: str, summary: Summary = "final") -> Floats:
        """[trial]."""
        return metrics.summarised(self.values(metric), self.x, summary)

    def answers_to(self, selector: str) -> bool:
        by_id = len(selector) >= 6 and any(source.startswith(selector) for source in set(self.sources))
        return selector in (self.label, self.plain) or by_id or matches(self.settings, selector)


def pooled(runs: Iterable[Run]) -> list[Arm]:
    """Runs are taken one at a time, so that only their curves are kept."""
    arms: dict[Hashable, Arm] = {}
    names: dict[Hashable, dict[str, str]] = defaultdict(dict)
    versions: dict[str, str] = {}
    for run in runs:
        for key, version in run.built.items():
            if key.startswith("metric.") and versions.setdefault(key, version) != version:
                versions[key] = version
                _forget(key.removeprefix("metric."), arms.values())
        settings = as_typed(run.result.config) | {"version": run.task[:DIGITS], "code": run.code[:DIGITS]}
        del settings["seed"], settings["trials"]
        for key, (context, contents) in _files_of(run, settings).items():
            # A file is known by its bytes or by what was built from it, under the first name that it had.
            built, taken = run.built.get(key.partition(".")[0], contents), names[key, context]
            name = taken.get(contents) or taken.get(built) or settings.get(key, key)
            if not taken.keys() & {contents, built} and name in taken.values():
                name = f"{name}@{run.inputs[key][:DIGITS]}"
            settings[key] = taken[contents] = taken[built] = name
        identity = frozenset(settings.items()), run.code, run.task, run.confirmation
        arm = arms.setdefault(identity, Arm(settings, run.result, run.confirmation))
        arm.add(run.result)
        arm.given_name = printable(run.name) or arm.given_name
        arm.notes += [run.note] if run.note and run.note not in arm.notes else []
    return list(arms.values())


def _forget(metric: str, arms: Iterable[Arm]) -> None:
    for arm in arms:
        if arm.curves.pop(metric, None) is not None:
            arm.notes.append(f"An earlier version of the metric {metric} is left out; run those jobs again.")


def _files_of(run: Run, settings: Flat) -> dict[str, tuple[Hashable, str]]:
    """For each input file: the other settings of its group, and the digests of all that group's files."""
    found: dict[str, tuple[Hashable, str]] = {}
    for key in run.inputs:
        group = f"{key.partition('.')[0]}."
        others = frozenset(item for item in settings.items() if item[0].startswith(group) and item[0] not in run.inputs)
        found[key] = others, " ".join(digest for name, digest in run.inputs.items() if name.startswith(group))
    return found


def _first_trial(result: Result) -> Result:
    tables = {name: getattr(result, name) for name in ("q", "v", "visits", "fingerprints", "policy")}
    firsts = {name: table[:1].copy() for name, table in tables.items() if table is not None}
    firsts |= {"tables": {}, "snapshots": {}, "instances": {name: rows[:1] for name, rows in result.instances.items()}}
    origin = result.origin and replace(result.origin, inputs={}, sources={}, policies={})
    return replace(result, origin=origin, curves=result.curves.iloc[: result.fingerprints.shape[1]].copy(), **firsts)
