"""A part: one plain function of the loop, with its settings and tables."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from mcexp.engine.agent import Table
from mcexp.errors import McexpError
from mcexp.schema import arguments

# What the loop can hand to a part of each kind. A part takes those it needs, by name, and then its settings.
OFFERS = {
    "reset": ("rng",),
    "step": ("state", "action", "rng"),
    "truncated": (),
    "schedule": ("episode", "steps", "progress", "visits"),
    "exploration": ("agent", "state", "rng", "parameter"),
    "probability": ("agent", "state", "action", "parameter"),
    "expectation": ("agent", "state", "parameter"),
    "step_size": ("n",),
    "after_step": (
        *("agent", "rng", "t", "state", "action", "reward"),
        *("next_state", "next_action", "expected_next_q"),
    ),
    "after_episode": ("agent", "rng", "episode"),
}
_GATHERING = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


@dataclass(frozen=True, eq=False)
class Part:
    """A plain function with the values of its settings."""

    function: Callable[..., Any]
    settings: Mapping[str, Any] = field(default_factory=dict)
    companion_of: "Part | None" = None

    def takes(self, *names: str) -> bool:
        return any(name in arguments(self.function) for name in names)

    @property
    def tables(self) -> list[str]:
        return [name for name, argument in arguments(self.function).items() if argument.annotation == Table]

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
    def is_weighted(self) -> bool:
        """A weighted estimator keeps its own totals, and takes no step size."""
        return self.is_built_in and "totals" in self.tables

    def sibling(self, suffix: str) -> "Part | None":
        """The function NAME_suffix that stands beside this one, with the same settings."""
        found = self.function.__globals__.get(f"{self.function.__name__}_{suffix}")
        return found and Part(found, self.settings, self)


def check_arguments(part: Part, kind: str) -> None:
    offered = [*OFFERS[kind], *part.settings]
    for name, argument in arguments(part.function).items():
        optional = argument.default is not argument.empty or argument.kind in _GATHERING
        if name not in (*offered, *part.tables) and not optional:
            code = inspect.unwrap(part.function).__code__
            raise McexpError(
                f"{code.co_filename}, line {code.co_firstlineno}: {code.co_name} takes `{name}`, which is not offered "
                f"to it; take any of {', '.join(offered) or 'its settings'}, or make `{name}` a setting or a Table"
            )


def update_kind(update: Part) -> str:
    """An update rule that takes an `episode` runs after each one; any other runs after each step."""
    return "after_episode" if update.takes("episode") else "after_step"
