"""From a composed config to checked settings, less whatever does not apply. Nothing heavy is imported."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from mcexp.bounds import Between, Count
from mcexp.config.fit import check_exploration, check_rule, check_schedule
from mcexp.config.settings import Settings, Tracking
from mcexp.config.signatures import CHOICES, family_of, part_of, settings_schema
from mcexp.config.user_code import load_function
from mcexp.engine.method import Method
from mcexp.engine.reads import uses_features, uses_visits, writes_values
from mcexp.errors import McexpError
from mcexp.keys import PARTS, UNSTORED
from mcexp.learning import off_policy
from mcexp.result import CURVE_KEYS
from mcexp.schema import arguments, checked
from mcexp.stats.declared import DERIVED, UNASKED
from mcexp.tracking.params import user_tags

EXTRA_KEYS = {"env": "rollouts", "algorithm": "sampling"}
Amount = Annotated[int, Between(1, 10**15)]


@dataclass
class RunKeys:
    """The config's top level; conf/config.yaml describes each key."""

    seed: Annotated[int, Between(0, 2**64 - 1)]
    trials: Annotated[int, Between(1, 10**7)]
    checkpoints: Annotated[int, Between(1, 10**6)]
    spacing: Literal["even", "log"] = "even"
    episodes: Amount | None = None
    steps: Amount | None = None
    metrics: list[str] | str | None = None
    snapshots: bool = False
    workers: Annotated[int, Between(1, 4096)] | None = None
    force: bool = False
    debug: bool = False


@dataclass
class ExtraKeys:
    """Keys that a group's file may hold although its function does not take them."""

    sampling: off_policy.Sampling
    rollouts: Count


@dataclass
class MetricKeys:
    title: str | None = None
    direction: Literal["higher", "lower"] | None = None  # which is better
    bounds: tuple[float | None, float | None] | None = None


@dataclass
class TrackingKeys:
    uri: str | None = None
    experiment: str | int = "mcexp"
    tags: dict[str, Any] | None = None
    parent: str | None = None  # the active run, which mcexp fills in


def validated(raw: Mapping[str, Any], folders: Sequence[Path] = ()) -> Settings:
    top = {key: value for key, value in raw.items() if key not in (*PARTS, "metric", "tracking", "report")}
    run = checked(top, arguments(RunKeys), "")
    how = {key: run.pop(key) for key in ("workers", "force", "debug")}
    if run["episodes"] is None and run["steps"] is None:
        raise McexpError("there is no budget; set episodes or steps")
    del run["steps" if run["steps"] is None else "episodes"]

    metrics = _metrics(run.pop("metrics"), raw.get("metric") or {}, folders)
    run |= {"snapshots": True} if run.pop("snapshots") else {}  # left out otherwise, as older runs have it

    config = {"env": _group(raw, "env", folders), "algorithm": _algorithm(raw, folders)}
    algorithm, update = config["algorithm"], part_of(config, "algorithm", folders)
    rule = family_of(update, "algorithm")
    groups = ["step_size", "policy"] if algorithm["goal"] == "prediction" else ["step_size"]
    if algorithm.get("off_policy") and raw.get("behaviour"):
        groups.append("behaviour")
    elif algorithm["goal"] == "control" and "policy" not in rule:
        groups.append("exploration")
    config |= {group: _group(raw, group, folders) for group in groups}
    check_rule(config, rule, part_of(config, "step_size", folders))

    explorer = part_of(config, "exploration", folders).family("exploration") if "exploration" in config else {}
    if explorer:
        check_exploration(config, rule, explorer)
    if (chooser := explorer.get("exploration") or rule.get("policy")) and chooser.takes("parameter"):
        config["schedule"] = _group(raw, "schedule", folders)
        check_schedule(config, part_of(config, "schedule", folders), chooser, run.get("episodes") or run["steps"])
    if uses_features(*rule.values(), *explorer.values()):
        config["features"] = _group(raw, "features", folders)
    if algorithm["starts"] == "exploring" and raw.get("start_weights"):
        config["start_weights"] = _group(raw, "start_weights", folders)
    if algorithm.get("sampling") in off_policy.GUESSING and raw.get("q_hat"):
        config["q_hat"] = _group(raw, "q_hat", folders)
    return Settings(config | run | metrics, tracking=_tracking(raw.get("tracking")), folders=tuple(folders), **how)


def _metrics(asked: list[str] | str | None, nodes: Mapping[str, Any], folders: Sequence[Path]) -> dict[str, Any]:
    """Those that are measured unasked need no mention."""
    names = [name for name in metric_names(asked) if name in nodes or name not in UNASKED]
    for name in (name for name in names if name in (*UNASKED, *DERIVED, *CURVE_KEYS)):
        raise McexpError(f"{name} is the name of one of mcexp's own columns; rename conf/metric/{name}.yaml")
    keys = arguments(MetricKeys)
    metric = {name: _group({f"metric.{name}": nodes.get(name)}, f"metric.{name}", folders, keys) for name in names}
    return {"metrics": names, "metric": metric} if names else {}


def metric_names(asked: Any) -> list[str]:
    return list(dict.fromkeys(map(str, asked if isinstance(asked, list) else filter(None, [asked]))))


def _group(
    raw: Mapping[str, Any], group: str, folders: Sequence[Path], also: Mapping[str, inspect.Parameter] = {}
) -> dict[str, Any]:
    node = raw.get(group)
    if not isinstance(node, Mapping):
        raise McexpError(f"{group} must be chosen by name, as {group}=NAME; `mcexp --help` lists the names")
    given = dict(node)
    target = given.pop("_target_", None)
    if not isinstance(target, str):
        raise McexpError(f"{group}'s YAML file names no function; add `_target_: my_file.my_function`")
    name = str(given.pop("name", target.rpartition(".")[2]))
    extra = EXTRA_KEYS.get(group)
    if extra and extra in given:
        also = {**also, extra: arguments(ExtraKeys)[extra]}
        checked({extra: given[extra]}, {extra: also[extra]}, f"{group}.")  # first, as it may pick the function
    schema = settings_schema(load_function(target, folders), group, given)
    values = checked(given, {**also, **schema}, f"{group}.")
    values = {key: value for key, value in values.items() if (key, value) not in UNSTORED.get(target, {}).items()}
    return {"name": name, "_target_": target, **values}


def _algorithm(raw: Mapping[str, Any], folders: Sequence[Path]) -> dict[str, Any]:
    algorithm = _group(raw, "algorithm", folders, {key: arguments(Method)[key] for key in CHOICES})
    given, control = raw["algorithm"], algorithm["goal"] == "control"
    update = part_of({"algorithm": algorithm}, "algorithm", folders)
    rule = family_of(update, "algorithm")
    by_episode, has_values = "after_step" not in rule, "value" in rule
    if "truncation" not in given and control and by_episode:
        algorithm["truncation"] = "cut"
    if "learn" not in given:
        algorithm["learn"] = "v"
    idle = {"learn": control, "ties": not control, "visit": not by_episode, "off_policy": not algorithm["off_policy"]}
    if (has_values or "policy" in rule) and not writes_values(*rule.values()):
        starts_tables = any(
            shape.initial == "initial_value" for part in rule.values() for shape in part.tables.values()
        )
        idle |= {"ties": True, "initial_value": not starts_tables}
        idle["visit"] |= not uses_visits(*rule.values())
    return {key: value for key, value in algorithm.items() if not idle.get(key)}


def _tracking(node: Any) -> Tracking | None:
    if not node:
        return None
    if not isinstance(node, Mapping):
        raise McexpError("tracking must be mlflow or none; set the address with tracking.uri=...")
    keys = checked(node, arguments(TrackingKeys), "tracking.")
    if not str(keys["experiment"]).strip():
        raise McexpError("tracking.experiment is empty; give the experiment a name")
    return Tracking(keys["uri"], str(keys["experiment"]), user_tags(keys["tags"] or {}), keys["parent"])
