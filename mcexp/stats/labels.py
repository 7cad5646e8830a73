"""Which settings tell configurations apart, and names made of those."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from mcexp.keys import flattened, metric_settings, unstored
from mcexp.text import printable

Flat = dict[str, Any]  # keys as they are typed on the command line: "schedule", "schedule.value"
Words = Mapping[str, str]  # the user's names: for a key, for `key=value`, or for anything else that is printed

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
    "q_hat",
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


def swept(settings: Sequence[Flat]) -> list[str]:
    """Those that a user could have typed."""
    return [key for key in varying(settings) if not key.endswith("_target_")]


def differing(settings: Sequence[Flat]) -> list[str]:
    """The keys that vary, and the ones that apply to only some."""
    keys = [key for key in in_order(settings) if not key.endswith("_target_")]
    return [key for key in keys if len({flat.get(key, ...) for flat in settings}) > 1]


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


def label(flat: Flat, keys: Iterable[str], words: Words = MappingProxyType({})) -> str:
    """For example "td0, schedule=constant (value=0.1)"."""
    groups: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        if key in flat:
            groups[key.partition(".")[0]].append(key)

    def term(key: str, hidden: str) -> str:
        value = value_text(flat[key])
        if key in BARE or f"{key}={value}" in words:
            return words.get(f"{key}={value}", value)
        return f"{words[key]} = {value}" if key in words else f"{key.removeprefix(hidden)}={value}"

    parts = []
    for group, members in groups.items():
        head = term(group, "") if group in members else ""
        hidden = f"{group}." if head or group in BARE else ""
        details = ", ".join(filter(None, (term(key, hidden) for key in members if key != group)))
        parts.append(f"{head} ({details})" if head and details else head or details)
    return printable(", ".join(filter(None, parts)))


def value_text(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return json.dumps(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def is_drawn(value: object) -> bool:
    """Whether it has more digits than anyone types, as a search's proposals do."""
    return isinstance(value, float) and float(f"{value:.12g}") != value


def briefly(flat: Flat) -> Flat:
    return {key: float(f"{value:.4g}") if is_drawn(value) else value for key, value in flat.items()}


def matches(flat: Flat, selector: str) -> bool:
    """Whether settings fit a selector such as "schedule=constant,schedule.value=0.1", or just "constant"."""
    return all(fitting(flat, term) for term in terms(selector))


def terms(text: str) -> list[str]:
    """What stands between commas, apart from those of a list."""
    return [term.strip() for term in re.split(r",(?![^\[]*\])", text)]


def fitting(flat: Flat, term: str) -> list[str]:
    """The keys whose values fit one `key=value`, or one bare option."""
    key, _, wanted = term.rpartition("=")
    return [
        name
        for name in (meant(key.strip(), flat) if key else GROUPS)
        if name in flat and _equal(flat[name], wanted.strip())
    ]


def meant(typed: str, keys: Collection[str]) -> list[str]:
    """A key may be typed in full, or by its last part."""
    return [typed] if typed in keys else [key for key in keys if typed == key.rpartition(".")[2]]


def _equal(value: Any, typed: str) -> bool:
    try:
        if is_number(value):
            return value == float(typed)
        return value_text(value).lower().replace(" ", "") == typed.lower().replace(" ", "")
    except ValueError:
        return False
