"""The command that makes a config."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mcexp.config.given import CELL
from mcexp.config.idle import idle_keys
from mcexp.config.overrides import literal
from mcexp.config.settings import Tracking
from mcexp.keys import PARTS, flattened, metric_settings

WIDTH = 90


def defined_in_cells(config: Mapping[str, Any]) -> bool:
    """No command can name such a part."""
    return any(key.endswith("_target_") and value.startswith(CELL) for key, value in flattened(config).items())


def training_command(config: Mapping[str, Any], folders: Sequence[Path] = (), tracking: Tracking | None = None) -> str:
    """It gives every setting, since a default may be fitted to the task or changed by the user's files."""
    settings: dict[str, Any] = {}
    for key, node in config.items():
        if key in PARTS:
            settings[key] = node["name"]
            settings |= {f"{key}.{name}": value for name, value in node.items() if name not in ("name", "_target_")}
        elif key != "metric":
            settings[key] = node
    if tracking:  # less its address, which may hold a password
        settings |= {"tracking.experiment": tracking.experiment} | {
            f"tracking.tags.{k}": v for k, v in tracking.tags.items()
        }
    lines, idle = ["mcexp"], idle_keys(config, folders)
    settings = {key: value for key, value in settings.items() if not idle.keys() & {key, key.partition(".")[0]}}
    for key, value in (settings | metric_settings(config)).items():
        word = shlex.quote(f"{key}={literal(value, interpolating=False)}")
        lines += [f"  {word}"] if len(lines[-1]) + len(word) > WIDTH else [f"{lines.pop()} {word}"]
    return " \\\n".join(lines)
