"""The built-in YAML files as plain data: what is a default, and which functions are mcexp's own."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml

from mcexp.files.places import BUILT_IN
from mcexp.keys import choices_in


@cache
def _file(name: str) -> dict[str, Any]:
    return yaml.safe_load((BUILT_IN / f"{name}.yaml").read_bytes()) or {}


@cache
def options(group: str) -> frozenset[str]:
    return frozenset(path.stem for path in (BUILT_IN / group).glob("*.yaml"))


def preset(group: str, option: str) -> dict[str, Any]:
    """The settings of one option, with those it inherits; empty for an option of the user's own."""
    settings: dict[str, Any] = {}
    if option in options(group):
        file = _file(f"{group}/{option}")
        for parent in file.get("defaults", []):
            if isinstance(parent, str):
                settings |= preset(group, parent.partition("@")[0].rpartition("/")[2])
        settings |= file.get(group, file)
    return settings


def own_function(group: str, option: str, settings: Mapping[str, Any]) -> str | None:
    """A built-in option's `_target_`, which one of `settings` may pick: `off_policy.${.sampling}`."""
    target = preset(group, option).get("_target_")
    return target and re.sub(r"\$\{\.(\w+)\}", lambda key: str(settings.get(key[1])), target)


def top_level() -> dict[str, Any]:
    return _file("config")


def usual_option(group: str, algorithm: str) -> str | None:
    """What `group` is unless the user chooses: the algorithm's preference, else the main file's."""
    listed = _file(f"algorithm/{algorithm}").get("defaults", []) if algorithm in options("algorithm") else []
    return choices_in([*top_level()["defaults"], *listed]).get(group)
