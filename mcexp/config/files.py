"""What a job depends on besides mcexp itself. Finding that out builds no task."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcexp.config.settings import Settings
from mcexp.config.signatures import settings_schema
from mcexp.config.user_code import load_function
from mcexp.errors import McexpError
from mcexp.files.own_code import OwnFiles, active, lock
from mcexp.files.places import input_name
from mcexp.keys import part_nodes, texts_in
from mcexp.schema import alternatives

# Gymnasium's own environments with discrete actions, as it registers them: class, arguments and cap.
# Their ids carry a version, which changes when they do.
GYMNASIUM_OWN = {
    "FrozenLake-v1": ("FrozenLakeEnv", {"map_name": "4x4"}, 100),
    "FrozenLake8x8-v1": ("FrozenLakeEnv", {"map_name": "8x8"}, 200),
    "CliffWalking-v1": ("CliffWalkingEnv", {}, None),
    "CliffWalkingSlippery-v1": ("CliffWalkingEnv", {"is_slippery": True}, None),
    "Taxi-v4": ("TaxiEnv", {}, 200),
    "Blackjack-v1": ("BlackjackEnv", {"sab": True, "natural": False}, None),
    "CartPole-v0": ("CartPoleEnv", {}, 200),
    "CartPole-v1": ("CartPoleEnv", {}, 500),
    "MountainCar-v0": ("MountainCarEnv", {}, 200),
    "Acrobot-v1": ("AcrobotEnv", {}, 500),
}


def input_files(settings: Settings, groups: Sequence[str] = ()) -> dict[str, Path]:
    """Dotted key -> file, for each setting that is annotated as a `Path`: in `groups`, or else in all."""
    files = {}
    for group, node in part_nodes(settings.config).items():
        if groups and group not in groups:
            continue
        for key, parameter in settings_schema(load_function(node["_target_"], settings.folders), group, node).items():
            kinds = alternatives(parameter.annotation)
            if Path in kinds and isinstance(node[key], str):
                places = [folder / Path(node[key]).expanduser() for folder in (Path(), *settings.folders)]
                places += [folder / input_name(settings.config, f"{group}.{key}") for folder in settings.folders]
                if file := next(filter(Path.is_file, places), None):
                    files[f"{group}.{key}"] = file
                elif str not in kinds:
                    raise McexpError(f"{group}.{key}={node[key]} is not a file; check the path, from {Path.cwd()}")
    return files


def named_modules(settings: Settings) -> list[str]:
    """The modules that the config has imported: each part's, and that of a Gymnasium id `module:Name-v0`."""
    config = settings.config
    modules = [node["_target_"].rpartition(".")[0] for node in part_nodes(config).values()]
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
    own = [group for group, node in part_nodes(config).items() if not node["_target_"].startswith("mcexp.")]
    if "env" not in own and "id" in config["env"] and not _is_gymnasiums_own(config["env"]):
        own.insert(0, "env")
    return own


def _is_gymnasiums_own(env: Mapping[str, Any]) -> bool:
    import gymnasium

    spec = gymnasium.registry.get(env["id"])
    if not spec or spec.additional_wrappers or env["table"] == "trust":
        return False
    module, _, kind = str(spec.entry_point).partition(":")
    registered = kind, spec.kwargs, spec.max_episode_steps
    return module.startswith("gymnasium.envs.") and registered == GYMNASIUM_OWN.get(spec.id)


def mentioned_files(config: Mapping[str, Any]) -> dict[str, Path]:
    """Dotted key -> file, for each text that names one. Libraries such as h5py open files unseen by Python."""
    paths = {key: os.path.expanduser(text) for key, text in texts_in(config)}  # noqa: PTH111  (any text will do)
    return {key: Path(path) for key, path in paths.items() if Path(path).suffix and os.path.isfile(path)}  # noqa: PTH113
