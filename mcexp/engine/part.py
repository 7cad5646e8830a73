"""A part: one plain function of the loop, with its settings, its tables and its companions."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import FunctionType
from typing import Any

from mcexp.engine.tables import Shape, shape_of
from mcexp.errors import McexpError
from mcexp.schema import arguments

# What the loop can hand to a part of each kind. A part takes those it needs, by name, and then its settings.
_STEP = ("t", "state", "action", "reward", "next_state", "next_action", "expected_next_q")
OFFERS = {
    "reset": ("rng", "episode", "steps"),
    "step": ("state", "action", "rng", "t", "episode", "steps"),
    "schedule": ("episode", "steps", "progress", "visits"),
    "exploration": ("agent", "t", "state", "rng", "parameter"),
    "probability": ("agent", "t", "state", "action", "parameter"),
    "expectation": ("agent", "t", "state", "parameter"),
    "step_size": ("n",),
    "after_step": ("agent", "rng", *_STEP, "ratio", "terminated", "truncated", "history"),
    "after_episode": ("agent", "rng", "episode"),
    "begin": ("agent", "rng", "state"),
    "end": ("agent", "rng", "t", "episode", "next_action", "terminated", "truncated"),
    "policy": ("agent", "t", "state", "parameter", "chances"),
    "value": ("agent", "state"),
    # The engine's own.
    "truncated": (),
    "first_action": ("agent", "state", "rng"),
    "watch": ("state", "action"),
    "offline": ("log",),
}
OFFERS |= {"model": OFFERS["step"], "target": OFFERS["probability"]}

# These are likely names for settings too. A part that has such a setting gets that.
UNLESS_SET = {
    **dict.fromkeys(("reset", "step", "model"), ("t", "episode", "steps")),
    **dict.fromkeys(("exploration", "probability", "expectation"), ("t",)),
    "after_step": ("ratio", "terminated", "truncated", "history"),
}
TRIAL = "_trial"  # the engine's own parts may take their trial's place in its batch

# Beside a part NAME may stand functions NAME_suffix. Each suffix is a kind of its own.
COMPANIONS = {
    **dict.fromkeys(("after_step", "after_episode"), ("begin", "end", "policy", "value")),
    "exploration": ("probability", "expectation"),
}
_GATHERING = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


@dataclass(frozen=True, eq=False)
class Part:
    """A plain function with the values of its settings."""

    function: Callable[..., Any]
    settings: Mapping[str, Any] = field(default_factory=dict)
    companion_of: "Part | None" = None
    relatives: Mapping[str, Shape] = field(default_factory=dict)  # tables that the rest of its family declares

    def takes(self, *names: str) -> bool:
        return any(name in arguments(self.function) for name in names)

    def has_setting(self, name: str) -> bool:
        default = arguments(self.function)[name].default
        return name in self.settings or not (default is None or default is inspect.Parameter.empty)

    def offered(self, kind: str) -> list[str]:
        """The arguments that it takes from the loop."""
        taken = [name for name in OFFERS[kind] if self.takes(name) and name not in self.tables]
        return [name for name in taken if not (name in UNLESS_SET.get(kind, ()) and self.has_setting(name))]

    @cached_property
    def tables(self) -> dict[str, Shape]:
        found = {
            name: shape_of(one.annotation) or self.relatives.get(name) for name, one in arguments(self.function).items()
        }
        return {name: shape for name, shape in found.items() if shape}

    @property
    def table_keys(self) -> dict[str, str]:
        """Parts share a table if they have the same key for it. A user's key is the name; ours add the module."""
        owner = self.companion_of or self
        prefix = f"{owner.function.__module__}." if owner.is_built_in else ""
        return {name: prefix + name for name in self.tables}

    @property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("mcexp.")

    @property
    def is_offline(self) -> bool:
        """An estimator of `mcexp.offline`: it is shown all of a trial's episodes so far, at each checkpoint."""
        return self.is_built_in and self.takes("log")

    @property
    def is_weighted(self) -> bool:
        """A weighted estimator keeps its own totals, and takes no step size."""
        return self.is_built_in and "totals" in self.tables

    @property
    def place(self) -> str:
        """As messages point at it."""
        code = inspect.unwrap(self.function).__code__
        return code.co_name if self.is_built_in else f"{code.co_filename}, line {code.co_firstlineno}: {code.co_name}"

    def family(self, kind: str) -> dict[str, "Part"]:
        """This part and its companions, by kind. They share their settings and tables."""
        members = {kind: self}
        for suffix in COMPANIONS.get(kind, ()):
            found = self.function.__globals__.get(f"{self.function.__name__}_{suffix}")
            found = getattr(found, "py_func", found)
            if isinstance(found, FunctionType) and "task" not in arguments(found):  # that would be a fixed policy
                members[suffix] = Part(found, self.settings, self)
        tables = {name: shape for member in members.values() for name, shape in member.tables.items()}
        return {kind: Part(one.function, one.settings, one.companion_of, tables) for kind, one in members.items()}


def check_arguments(part: Part, kind: str) -> None:
    offered = [*OFFERS[kind], *part.settings]
    for name, argument in arguments(part.function).items():
        optional = argument.default is not argument.empty or argument.kind in _GATHERING
        if name not in (*offered, *part.tables, TRIAL) and not optional:
            raise McexpError(
                f"{part.place} takes `{name}`, which is not offered to it; take any of "
                f"{', '.join(offered) or 'its settings'}, or make `{name}` a setting or a Table"
            )
    if kind == "policy" and not part.takes("chances"):
        raise McexpError(f"{part.place} must take `chances`, and fill in chances[action] for its state")


def update_kind(update: Part) -> str:
    """An update rule that takes an `episode` runs after each one; any other runs after each step."""
    if update.is_offline:
        return "offline"
    return "after_episode" if update.takes("episode") else "after_step"


def keeps_steps(rule: Mapping[str, Part]) -> bool:
    return any(name in ("episode", "history") for kind, part in rule.items() for name in part.offered(kind))


def needs_chances(rule: Mapping[str, Part]) -> bool:
    """Whether a rule is shown importance ratios when it is off-policy."""
    return keeps_steps(rule) or any("ratio" in part.offered(kind) for kind, part in rule.items())
