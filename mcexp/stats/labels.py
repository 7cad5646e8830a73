"""Which settings tell configurations apart, and names made of those."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from mcexp.keys import flattened, metric_settings, unstored
from mcexp.text import printable

Flat = dict[str, Any]  # keys as they are typed on the command line: "schedule", "schedule.value"

GROUPS = (
    "env",
    "algorithm",
    "policy",
    "schedule",
    "step_size",
    "exploration",
    "behaviour",
    "features",
    "start_weights",
)
BARE = ("env", "algorithm")  # their options' names need no introduction
LAST = ("checkpoints", "spacing", "version", "code")


def as_typed(config: Mapping[str, Any]) -> Flat:
    """What is only measured or kept is left out, but for a metric's settings."""
    flat: Flat = {}
    trained = {key: value for key, value in config.items() if key not in ("metrics", "metric", "snapshots")}
    trained |= {key: {**node, **(unstored(node) | node)} for key, node in trained.items() if isinstance(node, dict)}
    for key, value in (flattened(trained) | flattened(metric_settings(config))).items():
        group, _, name = key.partition(".")
        flat[group if name == "name" else key] = (
            json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
        )
    return flat


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def in_order(settings: Iterable[Flat]) -> list[str]:
    """Every key: options first, then their settings, and last what a user does not choose."""
    keys = dict.fromkeys(key for flat in settings for key in flat)
    return sorted(keys, key=lambda key: (key in LAST or key.endswith("_target_"), (*GROUPS, key).index(key)))


def varying(settings: Sequence[Flat]) -> list[str]:
    """The keys that take more than one value where they apply."""
    return [key for key in in_order(settings) if len({flat[key] for flat in settings if key in flat}) > 1]


def telling(settings: Sequence[Flat], within: Sequence[Hashable] | None = None) -> list[str]:
    """The keys needed to tell apart any two `settings` whose entries in `within` are equal.

    A key that only follows from earlier ones, as a preset's step size does from its name, is left out.
    """
    known: list[Hashable] = list(within or [0] * len(settings))
    needed = []
    for key in in_order(settings):
        finer = [(told, flat.get(key, ...)) for told, flat in zip(known, settings, strict=True)]
        if len(set(finer)) > len(set(known)):
            needed.append(key)
            known = list(finer)
    return needed


def label(flat: Flat, keys: Iterable[str]) -> str:
    """For example "td0, schedule=constant (value=0.1)"."""
    groups: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        if key in flat:
            groups[key.partition(".")[0]].append(key)
    parts = []
    for group, members in groups.items():
        named = group in members
        hidden = f"{group}." if named or group in BARE else ""
        details = ", ".join(f"{key.removeprefix(hidden)}={value_text(flat[key])}" for key in members if key != group)
        head = value_text(flat.get(group)) if group in BARE else f"{group}={value_text(flat.get(group))}"
        parts.append(details if not named else f"{head} ({details})" if details else head)
    return printable(", ".join(parts))


def value_text(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return json.dumps(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def matches(flat: Flat, selector: str) -> bool:
    """Whether settings fit a selector such as "schedule=constant,schedule.value=0.1", or just "constant"."""
    return all(_fits(flat, *term.strip().rpartition("=")[::2]) for term in selector.split(","))


def _fits(flat: Flat, key: str, wanted: str) -> bool:
    keys = [name for name in flat if key in (name, name.rpartition(".")[2])] if key else GROUPS
    return any(_equal(flat[name], wanted) for name in keys if name in flat)


def _equal(value: Any, typed: str) -> bool:
    try:
        return value == float(typed) if is_number(value) else value_text(value).lower() == typed.lower()
    except ValueError:
        return False
