"""What a report can be asked for, on the command line, from Python or in a study's `report:` block."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from mcexp.bounds import Between
from mcexp.errors import McexpError
from mcexp.schema import arguments, checked
from mcexp.stats.choices import DEFAULT_STATISTICS, EVERYTHING, Statistics, View
from mcexp.stats.labels import terms, value_text

WIDTHS = {"column": 3.4, "page": 7.0}  # inches
UNITS = {"episodes": "episode", "episode": "episode", "steps": "steps"}  # of x, with their columns


@dataclass(frozen=True)
class CurveOptions:
    """How to draw one metric. None leaves it to the runs."""

    x: str | None = None  # one of UNITS, or a setting
    log_x: bool | None = None
    log_y: bool = False
    lines: Annotated[int, Between(0, 1000)] = 0  # draw this many single trials in place of the mean
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    slope: float | None = None  # of a guide: -0.5 draws 1/sqrt(n)

    def __post_init__(self) -> None:
        for name, limits in (("x_limits", self.x_limits), ("y_limits", self.y_limits)):
            if limits and limits[0] >= limits[1]:
                raise McexpError(f"report.{name} must be two numbers, the lower first, not {limits}")

    @property
    def setting(self) -> str | None:
        """The one that the figure is drawn against, if any. The limits and the scale of x are then that figure's."""
        return None if self.x in UNITS else self.x


@dataclass(frozen=True)
class Size:
    width: float = WIDTHS["column"]
    height: float | None = None
    columns: int | None = None  # of panels
    is_one_figure: bool = False  # however many its panels


@dataclass(frozen=True)
class ReportOptions:
    metrics: dict[str, CurveOptions] = field(default_factory=dict)  # empty: each run's headline
    curves: CurveOptions = CurveOptions()
    statistics: Statistics = DEFAULT_STATISTICS
    view: View = EVERYTHING
    size: Size = Size()
    baseline: str | None = None
    title: str = ""
    confirm: bool = False
    trust: bool = False
    all_versions: bool = False

    def of(self, metric: str) -> CurveOptions:
        return self.metrics.get(metric, self.curves)


@dataclass
class _AsGiven:
    """The options that are given in another form than they are kept in."""

    metric: str | list[str] | dict[str, dict[str, Any] | None] = ""
    where: str | list[str] | dict[str, Any] = ""
    best_per: str | list[str] = ""
    order: str | list[str] = ""
    rename: dict[str, str] | None = None
    labels: dict[str, str] | None = None
    spare_labels: bool = False
    width: Literal["column", "page"] = "column"
    size: float | list[float] | None = None
    columns: Annotated[int, Between(1, 12)] | None = None


def report_options(given: Mapping[str, Any]) -> ReportOptions:
    """Checked options. Curve options apply to every metric, unless `metric` maps one to its own."""
    given = _stated(given)
    for key in ("labels", "rename"):  # YAML reads a name such as 0.1 as a number
        if isinstance(given.get(key), Mapping):
            given[key] = {str(old): str(new) for old, new in given[key].items()}
    own = {
        key: one
        for key, one in arguments(ReportOptions).items()
        if key not in ("metrics", "curves", "statistics", "view")
    }
    chosen = checked(
        given, {**own, **arguments(CurveOptions), **arguments(Statistics), **arguments(_AsGiven)}, "report."
    )
    shared, how, raw = (
        {key: chosen.pop(key) for key in arguments(kind)} for kind in (CurveOptions, Statistics, _AsGiven)
    )
    wanted = raw["metric"] if isinstance(raw["metric"], dict) else dict.fromkeys(_names(raw["metric"]))
    metrics = {
        name: CurveOptions(**checked(shared | _stated(own or {}), arguments(CurveOptions), f"report.metric.{name}."))
        for name, own in wanted.items()
    }
    names = raw["rename"] or {}, raw["labels"] or {}, raw["spare_labels"]
    view = View(_conditions(raw["where"]), _names(raw["best_per"]), _listed(raw["order"]), *names)
    inches = [WIDTHS[raw["width"]]] if raw["size"] is None else _listed(raw["size"])
    if not (0 < len(inches) < 3 and 1 <= min(inches) <= max(inches) <= 30):
        raise McexpError(f"report.size must be a width, or a width and a height, of 1 to 30 inches, not {raw['size']}")
    size = Size(inches[0], inches[1] if inches[1:] else None, raw["columns"])
    return ReportOptions(metrics, CurveOptions(**shared), Statistics(**how), view, size, **chosen)


def _conditions(where: str | list[str] | dict[str, Any]) -> dict[str, list[str]]:
    """The values for each key. In `algorithm=sarsa,td0`, a bare word is one more value of the key before it."""
    if isinstance(where, dict):
        listed = {key: values if isinstance(values, list | tuple) else [values] for key, values in where.items()}
        return {key: [json.dumps(v) if isinstance(v, list) else value_text(v) for v in listed[key]] for key in listed}
    found = defaultdict(list)
    for text in _listed(where):
        key = ""
        for term in terms(text):
            key, value = term.split("=", 1) if "=" in term else (key, term)
            found[key.replace(" ", "")].append(value.strip())
    return dict(found)


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given] if given else []


def _names(given: str | list[str]) -> list[str]:
    return re.findall(r"[^\s,]+", ",".join(_listed(given)))


def _stated(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}
