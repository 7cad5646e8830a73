"""Runs, sorted into what may be pooled (an arm) and what may be compared (the arms of one problem)."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.result import Result
from mcexp.stats.labels import Flat, as_typed, in_order, is_number, label, matches, telling, varying

# These settings say what the problem is. All others say how to go about it.
PROBLEM_GROUPS = ("env", "policy", "episodes", "steps")
PROBLEM_KEYS = ("algorithm.goal", "algorithm.learn", "version")
MEANS = {"optimal_return": "optimal_return", "start_value": "true_start_value"}  # fields of Reference, and columns
DIGITS = 8  # of a digest, in a label


@dataclass(frozen=True)
class Run:
    result: Result
    code: str = ""  # a digest of the method's code
    task: str = ""  # a digest of what the user's own environment and policy do
    inputs: Mapping[str, str] = field(default_factory=dict)  # a digest of each input file, by its setting
    built: Mapping[str, str] = field(default_factory=dict)  # a digest of what was made of them, by group
    confirmation: bool = False  # a winner's rerun on fresh seeds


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
    label: str = ""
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
        if result.instances:  # the family's answers are means over all these trials
            means: dict[str, Any] = {
                name: float(self.finals(column).mean()) for name, column in MEANS.items() if column in self.curves
            }
            if (
                best := result.reference.optimal_return
            ) is not None and result.reference.optimal_policy_return is not None:
                means["optimal_policy_return"] = means["optimal_return"] - (
                    best - result.reference.optimal_policy_return
                )
            self.example.reference = replace(result.reference, **means)

    @property
    def headline(self) -> str:
        is_shared = self.example.headline == "greedy_return" and "policy_return" in self.curves
        return "policy_return" if is_shared else self.example.headline

    def finals(self, metric: str) -> NDArray[np.float64]:
        return self.curves[metric][:, -1]

    def answers_to(self, selector: str) -> bool:
        by_id = len(selector) >= 6 and any(source.startswith(selector) for source in set(self.sources))
        return selector == self.label or by_id or matches(self.settings, selector)


@dataclass(eq=False)
class Problem:
    """Arms with the same environment, discount, cap, budget and goal. Only these are ranked together."""

    settings: Flat
    arms: list[Arm]
    label: str = ""

    @property
    def example(self) -> Result:
        return self.arms[0].example

    @property
    def confirmation(self) -> bool:
        return self.arms[0].confirmation

    def measuring(self, metric: str) -> list[Arm]:
        return [arm for arm in self.arms if metric in arm.curves]


@dataclass(eq=False)
class Study:
    problems: list[Problem]
    problem_keys: list[str]  # the settings that problems are labelled by
    arm_keys: list[str]

    @property
    def arms(self) -> list[Arm]:
        return [arm for problem in self.problems for arm in problem.arms]

    @property
    def varying(self) -> list[str]:
        """Every setting that differs, whether or not labels need it."""
        differing = varying([arm.settings for arm in self.arms])
        told = [*self.problem_keys, *self.arm_keys]
        return list(dict.fromkeys(told + [key for key in differing if not key.endswith("_target_")]))


def study_of(runs: Iterable[Run], names: Mapping[str, str] | None = None, spare_names: bool = False) -> Study:
    """Pool, group and label runs. `names` maps selectors to labels of the user's own choosing.

    A name that fits no row is refused, unless `spare_names` are expected.
    """
    grouped: dict[Hashable, list[Arm]] = defaultdict(list)
    pooled = _sorted(_pooled(runs))
    if any("policy_return" in arm.curves for arm in pooled):  # a greedy policy is ranked with the other learned ones
        for arm in (arm for arm in pooled if "greedy_return" in arm.curves):
            arm.curves["policy_return"] = arm.curves["greedy_return"]
    for arm in pooled:
        grouped[
            frozenset(problem_settings(arm.settings).items()), _exact_answers(arm.example), arm.confirmation
        ].append(arm)
    problems = [
        Problem(problem_settings(arms[0].settings) | {"code": arms[0].settings["code"]}, arms)
        for arms in grouped.values()
    ]

    kinds = [problem.confirmation for problem in problems]
    problem_keys = list(dict.fromkeys(["env", *telling([problem.settings for problem in problems], kinds)]))
    if {"episodes", "steps"} & set(problem_keys):  # a run has one or the other
        problem_keys += [
            key for key in ("episodes", "steps") if key not in problem_keys and any(key in c.settings for c in problems)
        ]
    for problem in problems:
        problem.label = label(problem.settings, problem_keys) + (", fresh seeds" if problem.confirmation else "")

    study = Study(problems, problem_keys, [])
    settings = [arm.settings for arm in study.arms]
    keys = telling(settings, [index for index, problem in enumerate(problems) for _ in problem.arms])
    several = "algorithm" in varying(settings)
    study.arm_keys = list(dict.fromkeys(["algorithm", *keys])) if several or not keys else keys
    for arm in study.arms:
        arm.label = label(arm.settings, study.arm_keys) or label(arm.settings, ["algorithm"])
    _rename(study, names or {}, spare_names)
    return study


def problem_settings(settings: Flat) -> Flat:
    found = {k: v for k, v in settings.items() if k.partition(".")[0] in PROBLEM_GROUPS or k in PROBLEM_KEYS}
    if settings.get("algorithm.goal") == "prediction":  # the true values know no cap
        found.pop("env.max_steps", None)
    return found


def _pooled(runs: Iterable[Run]) -> list[Arm]:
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
        arms.setdefault(identity, Arm(settings, run.result, run.confirmation)).add(run.result)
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


def _sorted(arms: list[Arm]) -> list[Arm]:
    """Numbers ascending, other values in the order in which they were first run, confirmations last."""
    keys = in_order(arm.settings for arm in arms)
    keys.sort(key=lambda key: not problem_settings({key: None}))
    first_seen: dict[Hashable, int] = {}

    def place(key: str, value: object) -> tuple:
        return (0, value) if is_number(value) else (1, first_seen.setdefault((key, value), len(first_seen)))

    return sorted(arms, key=lambda arm: [arm.confirmation, *(place(key, arm.settings.get(key)) for key in keys)])


def _first_trial(result: Result) -> Result:
    tables = {name: getattr(result, name) for name in ("q", "v", "visits", "fingerprints", "policy")}
    firsts = {name: table[:1].copy() for name, table in tables.items() if table is not None}
    firsts |= {"tables": {}, "snapshots": {}, "instances": {name: rows[:1] for name, rows in result.instances.items()}}
    return replace(result, curves=result.curves.iloc[: result.fingerprints.shape[1]].copy(), **firsts)


def _exact_answers(result: Result) -> Hashable:
    """These differ between equal settings if a release of mcexp has corrected them."""
    answers = () if result.instances else (result.reference.optimal_return, result.reference.start_value)
    return len(result.states), *(None if value is None else f"{round(value, 9):z.6g}" for value in answers)


def _rename(study: Study, names: Mapping[str, str], spare_names: bool) -> None:
    chosen = {selector: [arm for arm in study.arms if arm.answers_to(selector)] for selector in names}
    for selector, arms in chosen.items():
        if not arms and not spare_names:
            labels = ", ".join(list(dict.fromkeys(repr(arm.label) for arm in study.arms))[:8])
            raise McexpError(f"no row fits {selector!r}, so it cannot be renamed: choose from {labels}")
        for arm in arms:
            arm.label = label({"algorithm": names[selector]}, ["algorithm"])
    for problem in study.problems if names else []:
        given = [arm.label for arm in problem.arms]
        if twice := [name for name in given if given.count(name) > 1]:
            raise McexpError(f"the label {twice[0]!r} fits several rows of {problem.label}: name more settings")
