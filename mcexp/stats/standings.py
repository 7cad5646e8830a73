"""Final results, compared within each problem and aggregated across environments."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.result import CURVE_KEYS
from mcexp.stats import metrics
from mcexp.stats.comparison import (
    Difference,
    holm,
    interquartile_mean,
    paired_difference,
    probability_above,
    unpaired_difference,
)
from mcexp.stats.declared import RETURNS, Metric, declared
from mcexp.stats.intervals import Interval, Reach, final_reach, mean_interval, tolerance_interval
from mcexp.stats.labels import label
from mcexp.stats.study import Arm, Problem, Study
from mcexp.text import counted

LEVEL = 0.05
UNLIKE = ("env.gamma", "env.max_steps", "episodes", "steps", "version", "code")  # never mixed for one environment


@dataclass(eq=False)
class Row:
    arm: Arm
    finals: Floats  # of the trials that have a value
    reach: Reach
    interval: Interval
    tolerance: tuple[float, float]
    difference: Difference | None = None  # from the baseline
    p_holm: float = math.nan
    improvement: float = math.nan  # the chance that one trial beats one of the baseline
    bold: bool = False


@dataclass(eq=False)
class Standing:
    problem: Problem
    metric: str
    rows: list[Row]
    baseline: Row | None

    @property
    def about(self) -> Metric:
        return declared(self.rows[-1].arm.config, self.metric)

    @property
    def ranked(self) -> list[Row]:
        """Best mean first; in their own order if the metric ranks nothing."""
        sign = self.about.direction
        means = np.array([row.interval.mean for row in self.rows])
        return [self.rows[i] for i in np.argsort(-sign * means, kind="stable")] if sign else self.rows


@dataclass(frozen=True)
class Aggregate:
    label: str  # the settings that set it apart from other aggregates
    metric: str
    problems: list[str]
    scores: dict[str, Interval]  # by the arms' label

    @property
    def caption(self) -> str:
        return (
            f"Interquartile mean of {self.metric} over all trials on {'; '.join(self.problems)}. "
            "Scores run from the uniform policy (0) to the optimum (1), and environments weigh equally. "
            "The 95% confidence interval is from a bootstrap of the trials within each environment."
        )


def trials_text(found: Sequence[Standing]) -> str:
    counts = [len(row.finals) for standing in found for row in standing.rows]
    fewest = f"{min(counts):,} to " if min(counts) < max(counts) else ""
    return fewest + counted(max(counts), "trial")


def standings(study: Study, wanted: Sequence[str] = (), baseline: str | None = None) -> dict[str, list[Standing]]:
    """By metric, the standing of each problem that measures it. By default each problem has its headline."""
    tables: dict[str, list[Standing]] = {metric: [] for metric in wanted}
    for problem in study.problems:
        for metric in wanted or dict.fromkeys(arm.headline for arm in problem.arms):
            if problem.measuring(metric):
                tables.setdefault(metric, []).append(_standing(problem, metric, baseline))
    if missing := [metric for metric, found in tables.items() if not found]:
        known = dict.fromkeys(metric for arm in study.arms for metric in arm.curves if metric not in CURVE_KEYS)
        raise McexpError(f"these runs have no metric {missing[0]!r}: choose from {', '.join(known)}")
    if baseline and not any(arm.answers_to(baseline) for arm in study.arms):
        raise McexpError(f"no run fits the baseline {baseline!r}: choose from {_some(study.arms)}")
    return tables


def _standing(problem: Problem, metric: str, baseline: str | None) -> Standing:
    rows = []
    for arm in problem.measuring(metric):
        finals = arm.finals(metric)[~np.isnan(arm.finals(metric))]
        reach = final_reach(arm.curves[metric], arm.curves[arm.example.budget_unit][0])
        interval = metrics.possible(mean_interval(arm.finals(metric), reach=reach), arm.example, metric)
        rows.append(Row(arm, finals, reach, interval, tolerance_interval(finals)))
    base = _baseline(rows, baseline) if len(rows) > 1 and not problem.confirmation else None
    standing = Standing(problem, metric, rows, base)
    sign = standing.about.direction
    if base is not None:
        compared = [(row, found) for row in rows if row is not base and (found := _difference(row, base, metric))]
        for (row, found), p in zip(compared, holm([found.p for _, found in compared]), strict=True):
            row.difference, row.p_holm = found, p
            if sign:
                row.improvement = probability_above(sign * row.finals, sign * base.finals)
    if sign and len(rows) > 1:
        standing.ranked[0].bold = _beats_all(standing.ranked, metric, sign)
    return standing


def _baseline(rows: list[Row], selector: str | None) -> Row | None:
    if not selector:
        return rows[0]
    fitting = [row for row in rows if row.arm.label == selector] or [
        row for row in rows if row.arm.answers_to(selector)
    ]
    if len(fitting) > 1:
        choices = _some([row.arm for row in fitting])
        raise McexpError(f"the baseline {selector!r} fits {len(fitting)} rows: choose one of {choices}")
    return fitting[0] if fitting else None


def _some(arms: list[Arm]) -> str:
    names = list(dict.fromkeys(repr(arm.label) for arm in arms))
    return ", ".join(names[:8] + ["…"] * (len(names) > 8))


def _difference(row: Row, other: Row, metric: str) -> Difference | None:
    """Paired by (seed, trial) if one row's trials are all among the other's. None without finite results."""
    if not np.isfinite([row.interval.mean, other.interval.mean]).all():
        return None
    first, second = (
        {trial: value for trial, value in zip(arm.trials, arm.finals(metric), strict=True) if not math.isnan(value)}
        for arm in (row.arm, other.arm)
    )
    shared = [trial for trial in first if trial in second]
    reaches = row.reach, other.reach
    if len(shared) < min(len(first), len(second)):
        return unpaired_difference(row.finals, other.finals, reaches)
    return paired_difference(np.array([first[t] for t in shared]), np.array([second[t] for t in shared]), reaches)


def _beats_all(ranked: list[Row], metric: str, sign: int) -> bool:
    """Whether the first row is shown to beat every other.

    The data chose that row, so its tests are corrected as members of the family of all pairs.
    """
    found = [_difference(ranked[0], row, metric) for row in ranked[1:]]
    clear = [d.p for d in found if d is not None and sign * d.mean > 0]
    untested = [1.0] * (math.comb(len(ranked), 2) - len(clear))
    return len(clear) == len(found) and bool((holm(clear + untested)[: len(clear)] < LEVEL).all())


def aggregates(study: Study, tables: dict[str, list[Standing]]) -> list[Aggregate]:
    """Interquartile means over environments, of scores scaled from the uniform policy (0) to optimal (1)."""
    keys = [key for key in study.problem_keys if key in UNLIKE]
    groups: dict[tuple[str, str], list[Standing]] = defaultdict(list)
    for metric, found in tables.items():
        for standing in found:
            if metric in RETURNS and _scale(standing.problem) and not standing.problem.confirmation:
                groups[metric, label(standing.problem.settings, keys)].append(standing)
    made = [_aggregate(metric, name, members) for (metric, name), members in groups.items() if len(members) > 1]
    return [aggregate for aggregate in made if aggregate.scores]


def _aggregate(metric: str, name: str, members: list[Standing]) -> Aggregate:
    scores: dict[str, list[Floats]] = defaultdict(list)
    for standing in members:
        random, span = _scale(standing.problem) or (0, 1)
        for row in standing.rows:
            if np.isfinite(row.interval.mean):
                scores[row.arm.label].append((row.finals - random) / span)
    everywhere = {arm: interquartile_mean(found) for arm, found in scores.items() if len(found) == len(members)}
    return Aggregate(name, metric, [standing.problem.label for standing in members], everywhere)


def _scale(problem: Problem) -> tuple[float, float] | None:
    """The uniform policy's return, and how far above it the optimum lies."""
    random, optimal = problem.example.reference.random_return, problem.example.reference.optimal_return
    if random is None or optimal is None or math.isclose(random, optimal, abs_tol=1e-12):
        return None
    return random, optimal - random
