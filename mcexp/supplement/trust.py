"""Which parts of someone else's config would run code that is not mcexp's own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from mcexp.config.library import PARTS
from mcexp.tracking import presets
from mcexp.tracking.names import flattened

# Gymnasium's other environments take file names or import further packages.
TABULAR_GYMNASIUM = "gymnasium.envs.toy_text."


def foreign_code(config: Mapping[str, Any]) -> Iterator[str]:
    """Each setting that needs trust, as `key=value`. Nothing that the config names is imported."""
    for key, value in flattened(config):
        names_function = key in _own_functions() or key.endswith("_target_")
        if names_function and value not in _own_functions().get(key, []):
            yield f"{key}={value!r}"
    env = config["env"]
    if env.get("_target_") == presets.preset("env", "gymnasium")["_target_"]:
        yield from _foreign_gymnasium(env)


@cache
def _own_functions() -> dict[str, list[Any]]:
    """For each setting that names a function, the values it has in the built-in YAML files."""
    values = defaultdict(list)
    for group in PARTS:
        for option in presets.options(group):
            for key, value in presets.preset(group, option).items():
                values[f"{group}.{key}"].append(value)
    return {key: seen for key, seen in values.items() if any(str(v).startswith("mcexp.") for v in seen)}


def _foreign_gymnasium(env: Mapping[str, Any]) -> Iterator[str]:
    import gymnasium

    spec = gymnasium.registry.get(str(env.get("id")))
    if spec is None or not str(spec.entry_point).startswith(TABULAR_GYMNASIUM):
        yield f"env.id={env.get('id')!r}"
    kwargs = env.get("kwargs") or {}
    if (
        isinstance(kwargs, Mapping) and kwargs.get("render_mode") is not None
    ):  # imports pygame, opens a window
        yield f"env.kwargs.render_mode={kwargs['render_mode']!r}"
