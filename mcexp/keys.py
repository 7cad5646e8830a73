"""A config's settings by their dotted keys, such as `env.path`."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

# The groups of a config that each name a function. So does each entry of `metric`.
PARTS = (
    "env",
    "algorithm",
    "schedule",
    "exploration",
    "step_size",
    "policy",
    "behaviour",
    "features",
    "start_weights",
    "q_hat",
)
DECLARATION = ("name", "_target_", "title", "direction", "bounds")  # a metric's keys that are not its settings
# Settings that a config leaves out at these values, so that runs from before a setting are still the same runs.
UNSTORED: dict[str, dict[str, Any]] = {
    "mcexp.envs.gym.gymnasium": {"action_mask": "auto"},
    "mcexp.envs.racetrack.racetrack": {"min_speed": 0, "max_speed": 4},
    "mcexp.envs.random_walk.random_walk": {"left_reward": 0.0, "jump": 1},
    "mcexp.policies.stored.from_run": {"t": 0},
}


def part_nodes(config: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever names a function, by its dotted key."""
    nodes = {group: config.get(group) for group in PARTS}
    nodes |= {f"metric.{name}": node for name, node in (config.get("metric") or {}).items()}
    return {key: node for key, node in nodes.items() if isinstance(node, Mapping)}


def metric_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    nodes = config.get("metric", {}).items()
    return {f"metric.{name}.{key}": node[key] for name, node in nodes for key in node if key not in DECLARATION}


def unstored(node: Mapping[str, Any]) -> dict[str, Any]:
    return UNSTORED.get(node.get("_target_", ""), {})


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def value_at(config: Any, key: str) -> Any:
    """The setting with a dotted key, such as `env.path` or `env.paths.0`."""
    for step in key.split("."):
        config = config[int(step) if isinstance(config, list) else step]
    return config


def with_values(config: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `config` in which the dotted keys of `values` are replaced."""
    changed = copy.deepcopy(dict(config))
    for key, value in values.items():
        parent, _, last = key.rpartition(".")
        holder: Any = value_at(changed, parent) if parent else changed
        holder[int(last) if isinstance(holder, list) else last] = value
    return changed


def without(config: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """A copy of `config` that lacks these dotted keys."""
    rest = copy.deepcopy(dict(config))
    for parent, _, last in (key.rpartition(".") for key in keys):
        del (value_at(rest, parent) if parent else rest)[last]
    return rest


def texts_in(node: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each setting that is text, however deep, by its dotted key."""
    for key, value in node.items() if isinstance(node, Mapping) else enumerate(node):
        if isinstance(node, Mapping) and not (
            isinstance(key, str) and re.fullmatch(r"[\w -]+", key)
        ):  # no dotted key can name it
            continue
        if isinstance(value, Mapping | list):
            yield from texts_in(value, f"{prefix}{key}.")
        elif isinstance(value, str) and key not in ("name", "_target_"):
            yield f"{prefix}{key}", value


def choices_in(defaults: Iterable[Any]) -> dict[str, Any]:
    """The option that one of Hydra's defaults lists chooses for each group, however it spells that."""
    entries = [entry for entry in defaults if isinstance(entry, dict)]
    return {
        re.sub(r"^(override +|optional +)*/?|@_global_\..*", "", str(key)): option
        for entry in entries
        for key, option in entry.items()
    }
