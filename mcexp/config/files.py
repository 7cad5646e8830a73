"""What a job depends on besides mcexp itself. Finding that out builds no task."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcexp.config.settings import Settings
from mcexp.config.user_code import load_function
from mcexp.config.validate import settings_schema
from mcexp.errors import McexpError
from mcexp.files.own_code import OwnFiles, active, lock
from mcexp.keys import PARTS, texts_in
from mcexp.schema import alternatives

# Gymnasium's own environments with discrete actions. Their ids carry a version, which changes when they do.
GYMNASIUM_OWN = (
    *("FrozenLake", "FrozenLake8x8", "CliffWalking", "CliffWalkingSlippery", "Taxi", "Blackjack"),
    *("CartPole", "MountainCar", "Acrobot"),
)


def input_files(settings: Settings, groups: Sequence[str] = PARTS) -> dict[str, Path]:
    """Dotted key -> file, for each setting that is annotated as a `Path`."""
    files = {}
    for group in filter(settings.config.__contains__, groups):
        node = settings.config[group]
        for key, parameter in settings_schema(load_function(node["_target_"], settings.folders), group).items():
            kinds = alternatives(parameter.annotation)
            if Path in kinds and isinstance(node[key], str):
                places = (folder / Path(node[key]).expanduser() for folder in (Path(), *settings.folders))
                if file := next(filter(Path.is_file, places), None):
                    files[f"{group}.{key}"] = file
                elif str not in kinds:
                    raise McexpError(f"{group}.{key}={node[key]} is not a file; check the path, from {Path.cwd()}")
    return files


def named_modules(settings: Settings) -> list[str]:
    """The modules that the config has imported: each part's, and that of a Gymnasium id `module:Name-v0`."""
    config = settings.config
    modules = [config[group]["_target_"].rpartition(".")[0] for group in PARTS if group in config]
    if config["env"]["_target_"].startswith("mcexp.") and ":" in str(config["env"].get("id")):
        modules.append(config["env"]["id"].partition(":")[0])
    return [name for name in modules if all(word.isidentifier() for word in name.split("."))]


@contextmanager
def with_own_code(settings: Settings) -> Iterator[OwnFiles | None]:
    """Within this, the user's modules are those of one job. It gives None if all the code is mcexp's."""
    if not own_groups(settings.config):
        yield None
        return
    with lock, (files := active() or OwnFiles(settings.folders, named_modules(settings))).in_use():
        yield files


def own_groups(config: Mapping[str, Any]) -> list[str]:
    """The groups whose behaviour the config and mcexp's results version do not settle."""
    own = [group for group in PARTS if group in config and not config[group]["_target_"].startswith("mcexp.")]
    if "env" not in own and "id" in config["env"] and not _is_gymnasiums_own(config["env"]):
        own.insert(0, "env")
    return own


def _is_gymnasiums_own(env: Mapping[str, Any]) -> bool:
    import gymnasium

    spec = gymnasium.registry.get(env["id"])
    known = spec and spec.namespace is None and spec.name in GYMNASIUM_OWN
    return bool(spec and known and str(spec.entry_point).startswith("gymnasium.envs.") and env["table"] != "trust")


def mentioned_files(config: Mapping[str, Any]) -> dict[str, Path]:
    """Dotted key -> file, for each text that names one. Libraries such as h5py open files unseen by Python."""
    paths = {key: os.path.expanduser(text) for key, text in texts_in(config)}  # noqa: PTH111  (any text will do)
    return {key: Path(path) for key, path in paths.items() if Path(path).suffix and os.path.isfile(path)}  # noqa: PTH113
