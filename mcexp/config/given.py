"""What Python callers give besides words: keywords, functions, and a config that they have composed themselves."""

import json
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from omegaconf import OmegaConf

from mcexp.config.library import known_keys
from mcexp.config.overrides import key_of, literal
from mcexp.errors import McexpError
from mcexp.files.digests import digest_json
from mcexp.files.saving import write_files
from mcexp.files.yaml_files import yaml_bytes
from mcexp.keys import PARTS

MAIN = "given"
CELL = "cell_"  # begins the name of a function's module


class Command(NamedTuple):
    """The same, as a command line would have it."""

    words: list[str]
    folder: Path | None = None  # a config folder that goes before the user's
    name: str | None = None  # of its main file


def command_of(overrides: Sequence[Any], keywords: Mapping[str, Any], is_sweep: bool) -> Command:
    configs, words = (
        [one for one in overrides if isinstance(one, Mapping)],
        [one for one in overrides if isinstance(one, str)],
    )
    if len(configs) > 1 or len(configs) + len(words) < len(overrides):
        raise McexpError('give each override as text, as in mcexp.run("env=taxi", "trials=10"), or give one config')
    files: dict[str, Any] = {}  # the contents of config files and modules, by their paths
    for key, value in keywords.items():
        value = value.tolist() if hasattr(value, "tolist") else value
        values = [value] if isinstance(value, str) or not isinstance(value, Sequence) else list(value)
        texts = [_option("metric" if key == "metrics" else key, one, files) for one in values]
        is_list = key == "metrics" or (isinstance(value, list | tuple) and not is_sweep)
        words.append(f"{key}=[{','.join(texts)}]" if is_list else f"{key}={','.join(texts)}")
        if len(set(texts)) < len(texts) and any(path.startswith(key.removesuffix("s")) for path in files):
            raise McexpError(
                f"two of the values of {key} have one name; rename a function, or give it as {{'name': ...}}"
            )
    if configs:
        files[f"{MAIN}.yaml"], chosen = _main_file(configs[0])
        words = [word for word in chosen if key_of(word) not in map(key_of, words)] + words
    return Command(words, _written(files), MAIN if configs else None) if files else Command(words)


def _option(group: str, value: Any, files: dict[str, Any]) -> str:
    """A function, alone or as the `_target_` of a mapping, becomes an option of its group."""
    node = dict(value) if isinstance(value, Mapping) else {"_target_": value}
    function = getattr(node.get("_target_"), "py_func", node.get("_target_"))
    if not callable(function):
        return literal(
            value.tolist() if hasattr(value, "tolist") else str(value) if isinstance(value, Path) else value, False
        )
    if (
        group not in (*PARTS, "metric")
        or not isinstance(function, FunctionType)
        or not function.__name__.isidentifier()
    ):
        raise McexpError(
            f"{group}={function!r} is no part; give a function made by `def`, for one of {', '.join(PARTS)}"
        )
    name = str(node.pop("name", function.__name__))
    if not re.fullmatch(r"\w+", name):
        raise McexpError(f"a part cannot be called {name!r}; use letters, digits and underscores")
    module = function.__module__
    if not module.startswith("mcexp."):
        from mcexp.config.cells import module_source

        module = f"{CELL}{group}_{name}"
        files[f"../{module}.py"] = module_source(function)
    goal = {"goal": "control"} if group == "algorithm" else {}
    files[f"{group}/{name}.yaml"] = {"name": name} | goal | node | {"_target_": f"{module}.{function.__name__}"}
    return literal(name)


def _main_file(config: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Its settings, less its app's own; and the words for the options that it chooses by name."""
    ours = [str(key) for key in config if key not in ("hydra", "defaults", "experiment", "cases")]
    known = [*known_keys(), "metric"]
    for key in (key for key in ours if key not in known):
        for close in get_close_matches(key, known, 1, cutoff=0.8):
            raise McexpError(
                f"the config's key {key} may be a slip for {close}; rename it, or pass the config without it"
            )
    ours = [key for key in ours if key in known]
    if not ours:
        raise McexpError("the config has none of mcexp's keys; pass the part of it that holds env and algorithm")
    data, chosen = {key: _plain(config[key]) for key in ours}, {}
    for group in PARTS:
        if isinstance(node := data.get(group), str):
            chosen[group] = data.pop(group)
        elif isinstance(node, dict) and "name" in node and "_target_" not in node:
            chosen[group] = node.pop("name")
    if "tracking" in data and not (isinstance(data["tracking"], dict) and data["tracking"]):
        chosen["tracking"] = data.pop("tracking") or "none"
    elif uri := data.get("tracking", {}).pop("uri", None):  # it may hold a password, so it stays out of files
        chosen["tracking.uri"] = uri
    escaped = json.loads(json.dumps(data, default=str).replace("${", r"\\${"))  # all is resolved already
    return escaped, [f"{key}={literal(value, False)}" for key, value in chosen.items()]


def _plain(value: Any) -> Any:
    if OmegaConf.is_config(value):
        return OmegaConf.to_container(value, resolve=True, enum_to_str=True)
    return dict(value) if isinstance(value, Mapping) else value


def _written(files: Mapping[str, Any]) -> Path:
    """Options lie in a folder of their own, so that none outlives its call. Modules lie beside that folder."""
    from mcexp.config.cells import cell_folder

    configs = {path: yaml_bytes(data) for path, data in files.items() if path.endswith(".yaml")}
    folder = cell_folder() / digest_json({path: text.decode() for path, text in configs.items()})[:16]
    if not folder.exists():
        write_files(folder, configs)
    write_files(folder.parent, {path[3:]: text.encode() for path, text in files.items() if path.endswith(".py")})
    return folder
