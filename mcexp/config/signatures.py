"""A function's signature is its schema: which of its arguments are settings, and a config's node as a `Part`."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from mcexp.bounds import Count
from mcexp.config.user_code import load_function
from mcexp.engine.part import Part, update_kind
from mcexp.errors import McexpError
from mcexp.keys import DECLARATION, value_at
from mcexp.schema import arguments, is_option

CHOICES = ("goal", "learn", "visit", "ties", "truncation", "starts", "initial_value", "off_policy")
COMPILED = ("algorithm", "schedule", "exploration", "step_size")


def family_of(part: Part, group: str) -> dict[str, Part]:
    """The part that a group names and its companions, by kind."""
    return part.family(update_kind(part) if group == "algorithm" else group)


def settings_schema(
    function: Callable[..., Any], group: str, given: Collection[str] = ()
) -> dict[str, inspect.Parameter]:
    """The arguments of a function and its companions, less their tables and whatever their caller supplies.

    `given` are the keys of its config. They settle the names that may be either a setting or something else.
    """
    schema: dict[str, inspect.Parameter] = {}
    for kind, part in family_of(Part(function, dict.fromkeys(given)), group).items():
        for name, parameter in arguments(part.function).items():
            if _is_setting(name, part, kind) and (name not in schema or schema[name].annotation is parameter.empty):
                schema[name] = parameter
        for shape in part.tables.values():  # a setting that only sizes or starts a table need not be an argument
            for name in (name for name in shape.settings if name in given and name not in CHOICES):
                annotation = float | list[float] if name == shape.initial else Count
                schema.setdefault(name, inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation))
    return schema


def _is_setting(name: str, part: Part, kind: str) -> bool:
    if name in part.tables:
        return False
    if part.companion_of or kind in ("after_step", "after_episode", "offline", *COMPILED):
        return name not in part.offered(kind)
    if kind.startswith("metric."):  # its other arguments may be the learner's tables
        return part.has_setting(name) and name not in DECLARATION
    return part.has_setting(name) if (kind, name) == ("env", "rng") else name not in ("task", "tracking_uri")


def part_of(config: Mapping[str, Any], group: str, folders: Sequence[Path]) -> Part:
    """A checked group's function, with those of its settings that it or a companion takes."""
    node = value_at(config, group)
    function = load_function(node["_target_"], folders)
    schema = settings_schema(function, group, node)
    settings = {key: node[key] for key in schema if key in node}
    if group in COMPILED:
        settings = {
            key: _compilable(f"{group}.{key}", value, schema[key].annotation) for key, value in settings.items()
        }
    return Part(function, settings)


def _compilable(key: str, value: Any, kind: Any) -> Any:
    if is_option(kind):
        return int(kind[value])
    if isinstance(value, list) and all(isinstance(item, Real) for item in value):
        return np.array(value)
    if isinstance(value, list | dict):
        raise McexpError(f"{key} cannot reach compiled code; use a number, text or a list of numbers")
    return value
