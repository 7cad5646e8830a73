"""A run's name, made of its config."""

import json
from collections.abc import Mapping
from typing import Any

from mcexp.files.digests import digest
from mcexp.keys import flattened, metric_settings
from mcexp.record import presets

LEADING = ("env", "schedule", "policy", "algorithm")  # always named, first what is most often swept
TRAILING = ("trials", "episodes", "steps", "checkpoints")
LONGEST_VALUE, LONGEST_TASK, LONGEST_NAME = 32, 150, 240


def run_name(config: Mapping[str, Any]) -> str:
    """The main choices, then whatever is not a default: `taxi constant(value=0.05) mc_control seed=1`.

    Two configs cannot differ without one of them leaving a default, so a sweep's names all differ.
    """
    words = [_option(key, config[key]) for key in LEADING if isinstance(config.get(key), dict)]
    for key in sorted((key for key in config if key not in (*LEADING, "metric")), key=_position):
        value = config[key]
        if isinstance(value, dict):
            if (option := _option(key, value)) != presets.usual_option(key, config["algorithm"]["name"]):
                words.append(f"{key}={option}")
        elif value != presets.top_level().get(key):
            words.append(f"{key}={_short(value, LONGEST_VALUE)}")
    words += [f"{key}={_short(value, LONGEST_VALUE)}" for key, value in metric_settings(config).items()]
    return _short(" ".join(words), LONGEST_NAME)


def task_words(config: Mapping[str, Any]) -> str:
    """The environment, and in prediction the policy, each with what is not a default."""
    if "policy" not in config:
        return _short(_option("env", config["env"]), LONGEST_TASK)
    uncapped = {key: value for key, value in config["env"].items() if key != "max_steps"}  # true values know no cap
    return _short(f"{_option('env', uncapped)} {_option('policy', config['policy'])}", LONGEST_TASK)


def _position(key: str) -> int:
    return TRAILING.index(key) if key in TRAILING else -1


def _option(group: str, settings: Mapping[str, Any]) -> str:
    name = settings["name"]
    function = presets.own_function(group, name, settings) or settings.get("_target_")
    # An algorithm of the user's own is described by how it departs from the book's.
    defaults = presets.preset(group, name) or presets.preset(group, f"mc_{settings.get('goal')}")
    usual = flattened(defaults) | {"name": name, "_target_": function}
    changed = [
        f"{key}={_short(value, LONGEST_VALUE)}"
        for key, value in flattened(settings).items()
        if value != usual.get(key) or key not in usual
    ]
    return f"{name}({','.join(changed)})" if changed else str(name)


def _short(value: Any, longest: int) -> str:
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    text = text.removesuffix(".0") if isinstance(value, float) else text
    if len(text) <= longest and text.isprintable():
        return text
    shown = "".join(filter(str.isprintable, text))
    head, tail = (longest - 6) // 3, 2 * (longest - 6) // 3
    return f"{shown[:head]}…{shown[head:][-tail:]}#{digest(text.encode())[:4]}"
