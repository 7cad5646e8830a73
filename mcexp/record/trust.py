"""Which parts of someone else's config would run code that is not mcexp's own."""

from collections.abc import Iterator, Mapping
from typing import Any

from mcexp.keys import part_nodes
from mcexp.record import presets

# Gymnasium's other environments take file names or import further packages.
TABULAR_GYMNASIUM = "gymnasium.envs.toy_text."


def foreign_code(config: Mapping[str, Any]) -> Iterator[str]:
    """Each setting that needs trust, as `key=value`. Nothing that the config names is imported."""
    for key, node in part_nodes(config).items():
        group = key.partition(".")[0]
        if node.get("_target_") not in [presets.own_function(group, option, node) for option in presets.options(group)]:
            yield f"{key}._target_={node.get('_target_')!r}"
    if config["env"].get("_target_") == presets.preset("env", "gymnasium")["_target_"]:
        yield from _foreign_gymnasium(config["env"])


def _foreign_gymnasium(env: Mapping[str, Any]) -> Iterator[str]:
    import gymnasium

    spec = gymnasium.registry.get(str(env.get("id")))
    if spec is None or not str(spec.entry_point).startswith(TABULAR_GYMNASIUM):
        yield f"env.id={env.get('id')!r}"
    kwargs = env.get("kwargs") or {}
    if isinstance(kwargs, Mapping) and kwargs.get("render_mode") is not None:  # imports pygame, opens a window
        yield f"env.kwargs.render_mode={kwargs['render_mode']!r}"
