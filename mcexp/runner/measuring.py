"""Call the metrics that were asked for, with the arguments that they name."""

import inspect
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from mcexp.arrays import Floats
from mcexp.engine.method import Instance
from mcexp.engine.part import Part
from mcexp.engine.program import Program
from mcexp.errors import McexpError
from mcexp.files.blame import blamed
from mcexp.mdp.occupancy import pair_visits, with_hidden
from mcexp.result import Reference
from mcexp.runner.learned import Learned, table_names
from mcexp.runner.truth import Truth
from mcexp.schema import arguments

COUNTS = ("taken", "actions_taken", "optimal_actions_taken")  # since the last checkpoint
OFFERS = ("q", "v", "visits", "policy", "reference", "task", "acting", "occupancy", "errors", "scored", *COUNTS)
NEEDS = {
    "q": "a learner of action values",
    "v": "a learner of values",
    "policy": "a learner with a policy",
    **dict.fromkeys(("acting", "occupancy"), "a model, and known probabilities of acting"),
    **dict.fromkeys(("errors", "scored"), "a learner of values, and a model with finite values"),
    "optimal_actions_taken": "control, and a model with finite values",
}


def applicable(metrics: Mapping[str, Part], program: Program, truth: Truth) -> tuple[dict[str, Part], dict[str, str]]:
    """The metrics that describe this learner on this task; and the rest, each with what it needs."""
    had, left_out = {*_offered(program, truth), *table_names(program)}, {}
    for name, metric in metrics.items():
        for argument, parameter in arguments(metric.function).items():
            is_optional = parameter.default is not parameter.empty or parameter.kind == inspect.Parameter.VAR_KEYWORD
            if argument in had or argument in metric.settings or is_optional:
                continue
            if argument not in (*OFFERS, *metric.tables):
                raise McexpError(
                    f"{metric.place} takes `{argument}`, which is neither offered nor a table of this learner; take "
                    f"any of {', '.join(sorted(had))}, or give metric.{name}.{argument} a value"
                )
            left_out[name] = NEEDS.get(argument, f"a learner with the table `{argument}`")
    return {name: metric for name, metric in metrics.items() if name not in left_out}, left_out


def _offered(program: Program, truth: Truth) -> set[str]:
    method, has_model = program.method, program.task.model is not None
    knows_acting = method.behaviour is not None or "probability" in program.actor
    has_errors = method.estimate is not None and truth.table is not None
    conditions = {
        "q": method.writes_q and method.learn == "q",
        "v": method.estimate is not None,
        "policy": method.goal == "prediction" or method.is_greedy or "policy" in method.rule,
        **dict.fromkeys(("acting", "occupancy"), knows_acting and has_model),
        **dict.fromkeys(("errors", "scored"), has_errors),
        "optimal_actions_taken": truth.optimal is not None,
    }
    return {name for name in OFFERS if conditions.get(name, True)}


class Measurer:
    """For one phase of a batch's tasks. Each property is what that argument is for every trial."""

    def __init__(
        self, program: Program, instances: Sequence[Instance], truths: Sequence[Truth], learned: Learned
    ) -> None:
        n = len(learned.changed)
        self._offered, self._learned = _offered(program, truths[0]), learned
        self._instances, self._truths = list(instances) * (n // len(instances)), list(truths) * (n // len(truths))
        self._is_fixed = program.method.behaviour is not None
        self._occupancy: dict[int, Floats] = {}
        self.task = [instance.task for instance in self._instances]

    def __call__(self, metrics: Mapping[str, Part], counts: Mapping[str, Any]) -> dict[str, Floats]:
        self.__dict__.pop("_tables", None)
        return {name: self._measured(name, metric, counts) for name, metric in metrics.items()}

    def _measured(self, name: str, metric: Part, counts: Mapping[str, Any]) -> Floats:
        names = [argument for argument in arguments(metric.function) if argument not in metric.settings]
        columns = {name: found for name in names if (found := self._argument(name, counts)) is not None}
        with blamed(f"measuring {name} with {metric.function.__name__}"), np.errstate(all="ignore"):
            rows = zip(*columns.values(), self.task, strict=True)
            values = [metric.function(**dict(zip(columns, row, strict=False)), **metric.settings) for row in rows]
        for value in values:
            if not isinstance(value, float | int) and (np.ndim(value) or np.asarray(value).dtype.kind not in "fiub"):
                shown = f"an array of shape {np.shape(value)}" if np.ndim(value) else repr(value)
                raise McexpError(f"{metric.place} returned {shown}; a metric returns one number")
        return np.array(values, float)

    def _argument(self, name: str, counts: Mapping[str, Any]) -> Any:
        """Arrays are copies, so a metric can change nothing."""
        if name not in self._offered:
            return self._learned.tables[name].copy() if name in self._learned.tables else None
        if name in COUNTS:
            return counts[name].copy()
        return self._tables[name].copy() if name in ("q", "visits") else getattr(self, name)

    @cached_property
    def _tables(self) -> dict[str, Any]:
        return self._learned.as_result()

    @property
    def reference(self) -> list[Reference]:
        return [deepcopy(truth.reference) for truth in self._truths]

    @property
    def policy(self) -> Floats:
        assert self._learned.policies is not None
        return self._learned.chances(self._learned.policies)

    @property
    def v(self) -> Floats:
        if "v" in self._tables:
            return self._tables["v"].copy()
        policy = self.policy
        first = policy[:, 0] if policy.ndim == 4 else policy
        return np.where(first > 0, first * self._tables["q"], 0).sum(axis=2)

    @property
    def acting(self) -> Floats:
        fixed = np.array([[method.behaviour] for _, method in self._instances]) if self._is_fixed else None
        weights = self._learned.exploring if fixed is None else fixed
        assert weights is not None
        return self._learned.chances(weights)

    @property
    def occupancy(self) -> list[Floats]:
        if not self._is_fixed or not self._occupancy:
            shared = self._is_fixed and self.task[0] is self.task[-1]
            for trial, (task, acting) in enumerate(zip(self.task[: 1 if shared else None], self.acting, strict=False)):
                visits = pair_visits(task.require_model("occupancy"), with_hidden(task, acting), 1.0, task.max_steps)
                self._occupancy[trial] = visits[: len(task.states)] / visits[: len(task.states)].sum()
        return [self._occupancy[trial % len(self._occupancy)].copy() for trial in range(len(self.task))]

    @property
    def scored(self) -> Any:
        return self._like_estimates([truth.scored for truth in self._truths])

    @property
    def errors(self) -> Floats:
        exact = [np.full(truth.scored.shape, np.nan) if truth.table is None else truth.table for truth in self._truths]
        return self._tables["v" if "v" in self._tables else "q"] - self._like_estimates(exact)

    def _like_estimates(self, tables: Sequence[Any]) -> Any:
        labelled = np.array(tables)[:, : len(self.task[0].states)]
        return labelled[:, :, 0] if "v" in self._tables else labelled
