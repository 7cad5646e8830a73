"""Runs, sorted into what may be pooled (an arm) and what may be compared (a contest)."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from mcexp.analysis.labels import Flat, flattened, in_order, is_number, label, matches, telling, varying
from mcexp.errors import McexpError
from mcexp.result import Result

# These settings say what the problem is. All others say how to go about it.
PROBLEM_GROUPS = ("env", "policy", "episodes", "steps")
PROBLEM_KEYS = ("algorithm.goal", "algorithm.learn")
DIGITS = 8  # of a digest, in a label


@dataclass(frozen=True)
class Run:
    result: Result
    code: str = ""  # a digest of the code that made it
    inputs: Mapping[str, str] = field(default_factory=dict)  # a digest of each input file, by its setting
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

    def add(self, result: Result) -> None:
        known, seed = set(self.trials), result.config["seed"]
        fresh = [trial for trial in range(len(result.visits)) if (seed, trial) not in known]
        self.trials += [(seed, trial) for trial in fresh]
        self.sources += [result.run_id or ""] * len(fresh)
        self.notes = list(dict.fromkeys(self.notes + result.notes))
        for column in result.curves.columns.drop("trial"):
            rows = result.by_trial(column)[fresh]
            self.curves[column] = np.concatenate([self.curves.get(column, rows[:0]), rows])

    def finals(self, metric: str) -> NDArray[np.float64]:
        return self.curves[metric][:, -1]

    def answers_to(self, selector: str) -> bool:
        by_id = len(selector) >= 6 and any(source.startswith(selector) for source in set(self.sources))
        return selector == self.label or by_id or matches(self.settings, selector)


@dataclass(eq=False)
class Contest:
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
    contests: list[Contest]
    contest_keys: list[str]  # the settings that contests are labelled by
    arm_keys: list[str]

    @property
    def arms(self) -> list[Arm]:
        return [arm for contest in self.contests for arm in contest.arms]

    @property
    def varying(self) -> list[str]:
        """Every setting that differs, whether or not labels need it."""
        differing = varying([arm.settings for arm in self.arms])
        told = [*self.contest_keys, *self.arm_keys]
        return list(dict.fromkeys(told + [key for key in differing if not key.endswith("_target_")]))


def study_of(runs: Iterable[Run], names: Mapping[str, str] | None = None) -> Study:
    """Pool, group and label runs. `names` maps selectors to labels of the user's own choosing."""
    grouped: dict[Hashable, list[Arm]] = defaultdict(list)
    for arm in _sorted(_pooled(runs)):
        grouped[frozenset(problem(arm.settings).items()), _exact_answers(arm.example), arm.confirmation].append(arm)
    contests = [
        Contest(problem(arms[0].settings) | {"code": arms[0].settings["code"]}, arms) for arms in grouped.values()
    ]

    kinds = [contest.confirmation for contest in contests]
    contest_keys = list(dict.fromkeys(["env", *telling([contest.settings for contest in contests], kinds)]))
    if {"episodes", "steps"} & set(contest_keys):  # a run has one or the other
        contest_keys += [
            key for key in ("episodes", "steps") if key not in contest_keys and any(key in c.settings for c in contests)
        ]
    for contest in contests:
        contest.label = label(contest.settings, contest_keys) + (", fresh seeds" if contest.confirmation else "")

    study = Study(contests, contest_keys, [])
    settings = [arm.settings for arm in study.arms]
    keys = telling(settings, [index for index, contest in enumerate(contests) for _ in contest.arms])
    several = "algorithm" in varying(settings)
    study.arm_keys = list(dict.fromkeys(["algorithm", *keys])) if several or not keys else keys
    for arm in study.arms:
        arm.label = label(arm.settings, study.arm_keys) or label(arm.settings, ["algorithm"])
    _rename(study, names or {})
    return study


def problem(settings: Flat) -> Flat:
    return {k: v for k, v in settings.items() if k.partition(".")[0] in PROBLEM_GROUPS or k in PROBLEM_KEYS}


def _pooled(runs: Iterable[Run]) -> list[Arm]:
    arms: dict[Hashable, Arm] = {}
    paths: dict[tuple[str, str], str] = {}
    for run in runs:
        settings = flattened(run.result.config) | {"code": run.code[:DIGITS]}
        del settings["seed"], settings["trials"]
        for key, digest in run.inputs.items():  # a file is known by its contents, under its first name
            name = settings.get(key, key)
            edited = any(other == name and seen != digest for (_, seen), other in paths.items())
            settings[key] = paths.setdefault((key, digest), f"{name}@{digest[:DIGITS]}" if edited else name)
        identity = frozenset(settings.items()), run.code, run.confirmation
        if identity not in arms:
            arms[identity] = Arm(settings, _first_trial(run.result), run.confirmation)
        arms[identity].add(run.result)
    return list(arms.values())


def _sorted(arms: list[Arm]) -> list[Arm]:
    """Numbers ascending, other values in the order in which they were first run, confirmations last."""
    keys = in_order(arm.settings for arm in arms)
    keys.sort(key=lambda key: not problem({key: None}))
    first_seen: dict[Hashable, int] = {}

    def place(key: str, value: object) -> tuple:
        return (0, value) if is_number(value) else (1, first_seen.setdefault((key, value), len(first_seen)))

    return sorted(arms, key=lambda arm: [arm.confirmation, *(place(key, arm.settings.get(key)) for key in keys)])


def _first_trial(result: Result) -> Result:
    tables = {name: getattr(result, name) for name in ("q", "v", "visits", "fingerprints")}
    firsts = {name: table[:1].copy() for name, table in tables.items() if table is not None}
    return replace(result, curves=result.curves.iloc[: result.fingerprints.shape[1]].copy(), **firsts)


def _exact_answers(result: Result) -> Hashable:
    """These differ between equal settings if the environment's own code was edited in between."""
    answers = result.reference.optimal_return, result.reference.start_value
    return len(result.states), *(None if value is None else f"{round(value, 9):z.6g}" for value in answers)


def _rename(study: Study, names: Mapping[str, str]) -> None:
    chosen = {selector: [arm for arm in study.arms if arm.answers_to(selector)] for selector in names}
    for selector, arms in chosen.items():
        for arm in arms:
            arm.label = label({"algorithm": names[selector]}, ["algorithm"])
    for contest in study.contests if names else []:
        given = [arm.label for arm in contest.arms]
        if twice := [name for name in given if given.count(name) > 1]:
            raise McexpError(f"the label {twice[0]!r} fits several rows of {contest.label}: name more settings")
