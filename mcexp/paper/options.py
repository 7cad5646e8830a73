"""What a report can be asked for, on the command line, from Python or in a study's `report:` block."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from mcexp.errors import McexpError


@dataclass(frozen=True)
class CurveOptions:
    """How to draw one metric's learning curves. None leaves it to the runs."""

    x: Literal["episodes", "steps"] | None = None
    log_x: bool | None = None
    log_y: bool = False
    lines: int = 0  # draw this many single trials in place of the mean
    y_limits: tuple[float, float] | None = None
    slope: float | None = None  # of a guide: -0.5 draws 1/sqrt(n)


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


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _is_range(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and all(map(_is_number, value)) and value[0] < value[1]


def _is_metric(value: Any) -> bool:
    if isinstance(value, Mapping) and not all(isinstance(own, Mapping | None) for own in value.values()):
        return False
    return isinstance(value, str | list | tuple | Mapping) and all(isinstance(name, str) for name in value)


Rule = tuple[Callable[[Any], bool], str]
_FLAG: Rule = (lambda value: isinstance(value, bool), "true or false")
_TEXT: Rule = (lambda value: isinstance(value, str), "text (put it in quotes)")
_RULES: dict[str, Rule] = {
    "metric": (_is_metric, "a metric, a list of metrics, or a mapping from metrics to their own options"),
    "baseline": _TEXT,
    "labels": (lambda value: isinstance(value, Mapping), "a mapping from settings to names"),
    "spare_labels": _FLAG,
    "title": _TEXT,
    "width": (lambda value: value in ("column", "page"), "column or page"),
    "confirm": _FLAG,
    "trust": _FLAG,
    "all_versions": _FLAG,
    "x": (lambda value: value in ("episodes", "steps"), "episodes or steps"),
    "log_x": _FLAG,
    "log_y": _FLAG,
    "lines": (lambda value: type(value) is int and 0 <= value <= 1000, "a whole number from 0 to 1000"),
    "y_limits": (_is_range, "two numbers, the lower first"),
    "slope": (_is_number, "a number"),
}
_CURVE_KEYS = [option.name for option in fields(CurveOptions)]


def report_options(given: Mapping[str, Any]) -> ReportOptions:
    """Checked options. Curve options apply to every metric, unless `metric` maps one to its own."""
    chosen = _checked(given, list(_RULES))
    shared = {key: chosen.pop(key) for key in _CURVE_KEYS if key in chosen}
    wanted = chosen.pop("metric", [])
    if not isinstance(wanted, Mapping):
        wanted = dict.fromkeys(wanted.replace(",", " ").split() if isinstance(wanted, str) else wanted)
    metrics = {name: CurveOptions(**shared | _checked(own or {}, _CURVE_KEYS)) for name, own in wanted.items()}
    labels = {str(selector): str(name) for selector, name in chosen.pop("labels", {}).items()}
    return ReportOptions(metrics, CurveOptions(**shared), labels=labels, **chosen)


def _checked(given: Mapping[str, Any], known: list[str]) -> dict[str, Any]:
    for key, value in given.items():
        if key not in known:
            raise McexpError(f"a report has no option {key!r} here: choose from {', '.join(known)}")
        fits, expected = _RULES[key]
        if value is not None and not fits(value):
            raise McexpError(f"the report's {key} is {value!r}, but must be {expected}")
    return {key: value for key, value in given.items() if value is not None}
