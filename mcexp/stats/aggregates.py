"""Results across environments, as interquartile means."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from mcexp.arrays import Floats
from mcexp.stats.choices import SUMMARIES
from mcexp.stats.comparison import interquartile_mean
from mcexp.stats.declared import RETURNS
from mcexp.stats.intervals import Interval
from mcexp.stats.labels import label
from mcexp.stats.standings import Standing
from mcexp.stats.study import Problem, Study

UNLIKE = ("env.gamma", "env.max_steps", "episodes", "steps", "version", "code")  # never mixed for one environment


@dataclass(frozen=True)
class Aggregate:
    label: str  # the settings that set it apart from other aggregates
    metric: str
    when: str
    problems: list[str]
    scores: dict[str, Interval]  # by the arms' label

    @property
    def caption(self) -> str:
        return (
            f"Interquartile mean of {self.metric} {self.when}, over all trials on {'; '.join(self.problems)}. "
            "Scores run from the uniform policy (0) to the optimum (1), and environments weigh equally. "
            "The 95% confidence interval is a percentile bootstrap of the trials within each environment."
        )


def aggregates(study: Study, tables: dict[str, list[Standing]]) -> list[Aggregate]:
    """Interquartile means over environments, of scores scaled from the uniform policy (0) to optimal (1)."""
    keys = [key for key in study.problem_keys if key in UNLIKE]
    groups: dict[tuple[str, str], list[Standing]] = defaultdict(list)
    for metric, found in tables.items():
        for standing in found:
            if metric in RETURNS and _scale(standing.problem) and standing.problem in study.quoted:
                groups[metric, label(standing.problem.settings, keys, study.words)].append(standing)
    made = [_aggregate(metric, name, members) for (metric, name), members in groups.items() if len(members) > 1]
    return [aggregate for aggregate in made if aggregate.scores]


def _aggregate(metric: str, name: str, members: list[Standing]) -> Aggregate:
    scores: dict[str, list[Floats]] = defaultdict(list)
    for standing in members:
        random, span = _scale(standing.problem) or (0, 1)
        for row in standing.rows:
            if np.isfinite(row.interval.mean):
                scores[row.arm.label].append((row.values / standing.scale - random) / span)
    everywhere = {arm: interquartile_mean(found) for arm, found in scores.items() if len(found) == len(members)}
    return Aggregate(
        name, metric, SUMMARIES[members[0].how.summary], [standing.problem.name for standing in members], everywhere
    )


def _scale(problem: Problem) -> tuple[float, float] | None:
    """The uniform policy's return, and how far above it the optimum lies."""
    random, optimal = problem.example.reference.random_return, problem.example.reference.optimal_return
    if random is None or optimal is None or math.isclose(random, optimal, abs_tol=1e-12):
        return None
    return random, optimal - random
