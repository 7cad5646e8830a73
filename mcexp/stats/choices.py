"""What a user may choose about a comparison. Nothing heavy is imported, so that a slip is refused at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from mcexp.errors import McexpError
from mcexp.stats.declared import DIRECTIONS, Metric, declared

Summary = Literal["final", "mean", "sum"]
IntervalName = Literal["abc", "student", "percentile", "bca", "gaffke"]

SUMMARIES = {"final": "at the end of the budget", "mean": "averaged over the budget", "sum": "summed over the budget"}
INTERVALS = {
    "abc": "ABC bootstrap",
    "student": "Student's t",
    "percentile": "percentile bootstrap",
    "bca": "BCa bootstrap",
    "gaffke": "Gaffke",
}
TWO_VALUED = "Clopper-Pearson"  # stands in for "abc"


@dataclass(frozen=True)
class Statistics:
    """How a trial becomes one number, and how those numbers get their interval."""

    summary: Summary = "final"
    interval: IntervalName = "abc"
    bounds: tuple[float, float] | None = None  # of the metrics, besides what is declared
    direction: Literal["higher", "lower"] | None = None  # which is better, for the metrics that declare neither

    def __post_init__(self) -> None:
        if self.bounds and self.bounds[0] >= self.bounds[1]:
            raise McexpError(f"report.bounds must be two numbers, the lower first, not {self.bounds}")

    def about(self, config: Mapping[str, Any], metric: str) -> Metric:
        found = declared(config, metric)
        return found._replace(direction=found.direction or DIRECTIONS[self.direction])

    def named(self, metric: str) -> str:
        return metric if self.summary == "final" else f"{self.summary} {metric}"


@dataclass(frozen=True)
class View:
    """Which rows to show, in what order, and under what names."""

    where: Mapping[str, Sequence[str]] = field(
        default_factory=dict
    )  # values by key; a key that ends in ! rules them out
    best_per: Sequence[str] = ()
    order: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    spare_labels: bool = False  # some names may fit nothing, as when only part of a study is run


DEFAULT_STATISTICS, EVERYTHING = Statistics(), View()
