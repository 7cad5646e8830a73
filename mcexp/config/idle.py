"""Keys that a job's config holds although they cannot change its result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcexp.config.signatures import family_of, settings_schema
from mcexp.config.user_code import load_function
from mcexp.engine.part import Part
from mcexp.engine.reads import completes_episodes, uses_step_size, uses_visits, variables
from mcexp.errors import McexpError
from mcexp.keys import PARTS
from mcexp.learning.off_policy import GUESSING

AN_AVERAGE = "an estimator that is itself an average; remove it, or use step_size=sample_average"
# A built-in environment's setting that, when given, stands in place of others.
IN_PLACE_OF = {"means": ("arms", "means_seed"), "path": ("track",)}


def idle_keys(raw: Mapping[str, Any], folders: Sequence[Path]) -> dict[str, str]:
    """Each such key or group, with the end of the sentence "KEY does not apply to ..."."""
    parts = {}
    for group in PARTS:
        if isinstance(node := raw.get(group), dict) and isinstance(node.get("_target_"), str):
            with suppress(McexpError):  # validation has a better message
                parts[group] = Part(load_function(node["_target_"], folders), node)
    return dict(_idle(raw, parts))


def _idle(raw: Mapping[str, Any], parts: dict[str, Part]) -> Iterator[tuple[str, str]]:
    def never(group: str, does: str) -> str:
        return f"{group}={raw[group].get('name', parts[group].function.__name__)}, which never {does}; remove it"

    families = {group: family_of(part, group) for group, part in parts.items()}
    if rule := families.get("algorithm"):
        if not uses_step_size(*rule.values(), *families.get("exploration", {}).values()):
            yield (
                "step_size",
                AN_AVERAGE
                if parts["algorithm"].is_weighted or parts["algorithm"].is_offline
                else never("algorithm", "asks for a step size, as `learn` does"),
            )
        if "after_step" not in rule and not uses_visits(*rule.values()):
            yield "algorithm.visit", never("algorithm", "reads `episode.visits`")
        if not completes_episodes(*rule.values()):
            yield "algorithm.truncation", never("algorithm", "looks past an episode's last step")
        if raw["algorithm"].get("starts") != "exploring":
            yield "start_weights", "the task's own starts; add algorithm.starts=exploring"
        if raw["algorithm"].get("sampling") not in GUESSING:
            yield "q_hat", f"this estimator; choose algorithm.sampling={' or '.join(GUESSING)}"
    for group, part in parts.items():
        if not part.is_built_in:
            family = families[group].values()
            read = {name for member in family for name in variables(member.function)}
            read.update(name for member in family for shape in member.tables.values() for name in shape.settings)
            for name in settings_schema(part.function, group, raw[group]).keys() - read:
                yield f"{group}.{name}", never(group, f"uses its argument `{name}`")
            if group == "exploration" and "parameter" not in read:
                yield "schedule", never(group, "uses `parameter`")
        elif group == "env":
            for given, others in IN_PLACE_OF.items():
                for name in others if raw["env"].get(given) is not None else ():
                    yield f"env.{name}", f"a task that env.{given} describes; give one of the two"
