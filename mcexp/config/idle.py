"""Keys that a job's config holds although they cannot change its result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcexp.config.user_code import load_function
from mcexp.config.validate import settings_schema
from mcexp.engine.part import Part, update_kind
from mcexp.engine.reads import completes_episodes, uses_step_size, uses_visits, variables
from mcexp.errors import McexpError
from mcexp.keys import PARTS

AN_AVERAGE = "a weighted estimator, which is itself an average; remove it, or use step_size=sample_average"
# A built-in environment's setting that, when given, stands in place of others.
IN_PLACE_OF = {"means": ("arms", "means_seed"), "path": ("track",)}


def idle_keys(raw: Mapping[str, Any], folders: Sequence[Path]) -> dict[str, str]:
    """Each such key or group, with the end of the sentence "KEY does not apply to ..."."""
    parts = {}
    for group in PARTS:
        if isinstance(node := raw.get(group), dict) and isinstance(node.get("_target_"), str):
            with suppress(McexpError):  # validation has a better message
                parts[group] = Part(load_function(node["_target_"], folders))
    return dict(_idle(raw, parts))


def _idle(raw: Mapping[str, Any], parts: dict[str, Part]) -> Iterator[tuple[str, str]]:
    def never(group: str, does: str) -> str:
        return f"{group}={raw[group].get('name', parts[group].function.__name__)}, which never {does}; remove it"

    if update := parts.get("algorithm"):
        if not any(uses_step_size(parts[group]) for group in ("algorithm", "exploration") if group in parts):
            yield "step_size", AN_AVERAGE if update.is_weighted else never("algorithm", "calls `learn`")
        if update_kind(update) == "after_episode" and not uses_visits(update):
            yield "algorithm.visit", never("algorithm", "reads `episode.visits`")
        if not completes_episodes(update):
            yield "algorithm.truncation", never("algorithm", "looks past an episode's last step")

    for group, part in parts.items():
        if not part.is_built_in:
            family = filter(None, (part, part.sibling("probability"), part.sibling("expectation")))
            read = {name for member in family for name in variables(member.function)}
            for name in settings_schema(part.function, group).keys() - read:
                yield f"{group}.{name}", never(group, f"uses its argument `{name}`")
            if group == "exploration" and "parameter" not in read:
                yield "schedule", never(group, "uses `parameter`")
        elif group == "env":
            for given, others in IN_PLACE_OF.items():
                for name in others if raw["env"].get(given) is not None else ():
                    yield f"env.{name}", f"a task that env.{given} describes; give one of the two"
