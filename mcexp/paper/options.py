"""What a report can be asked for, on the command line, from Python or in a study's `report:` block."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from mcexp.bounds import Between
from mcexp.errors import McexpError
from mcexp.schema import arguments, checked


@dataclass(frozen=True)
class CurveOptions:
    """How to draw one metric's learning curves. None leaves it to the runs."""

    x: Literal["episodes", "steps"] | None = None
    log_x: bool | None = None
    log_y: bool = False
    lines: Annotated[int, Between(0, 1000)] = 0  # draw this many single trials in place of the mean
    y_limits: tuple[float, float] | None = None
    slope: float | None = None  # of a guide: -0.5 draws 1/sqrt(n)

    def __post_init__(self) -> None:
        if self.y_limits and self.y_limits[0] >= self.y_limits[1]:
            raise McexpError(f"report.y_limits must be two numbers, the lower first, not {self.y_limits}")


@dataclass(frozen=True)
class ReportOptions:
    metrics: dict[str, CurveOptions] = field(default_factory=dict)  # empty: each run's headline
    curves: CurveOptions = CurveOptions()
    baseline: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    spare_labels: bool = False  # some may fit no row, as when only part of a study is run
    title: str = ""
    width: Literal["column", "page"] = "column"
    confirm: bool = False
    trust: bool = False
    all_versions: bool = False


@dataclass
class _AsGiven:
    """The options that are given in another form than they are kept in."""

    metric: str | list[str] | dict[str, dict[str, Any] | None] = ""
    labels: dict[str, str] | None = None


def report_options(given: Mapping[str, Any]) -> ReportOptions:
    """Checked options. Curve options apply to every metric, unless `metric` maps one to its own."""
    given = _stated(given)
    if isinstance(given.get("labels"), Mapping):  # YAML reads a name such as 0.1 as a number
        given["labels"] = {str(selector): str(name) for selector, name in given["labels"].items()}
    schema = {**arguments(ReportOptions), **arguments(CurveOptions), **arguments(_AsGiven)}
    chosen = checked(given, {key: schema[key] for key in schema if key not in ("metrics", "curves")}, "report.")
    shared = {key: chosen.pop(key) for key in arguments(CurveOptions)}
    wanted, labels = chosen.pop("metric"), chosen.pop("labels") or {}
    if not isinstance(wanted, dict):
        wanted = dict.fromkeys(wanted.replace(",", " ").split() if isinstance(wanted, str) else wanted)
    metrics = {
        name: CurveOptions(**checked(shared | _stated(own or {}), arguments(CurveOptions), f"report.metric.{name}."))
        for name, own in wanted.items()
    }
    return ReportOptions(metrics, CurveOptions(**shared), labels=labels, **chosen)


def _stated(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}
