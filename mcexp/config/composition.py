"""Compose one job's config.

Hydra picks the files, as its defaults list says. Merging them here, without Hydra's own large `hydra` node
and once per choice of files, takes a few milliseconds a job where `hydra.compose` takes a hundred.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from omegaconf import OmegaConf

from mcexp.config.library import GROUPS, PRIMARY, Library, groups_named, stamp, user_folders
from mcexp.config.user_code import load_function
from mcexp.config.validate import CHOICES, settings_schema
from mcexp.errors import McexpError
from mcexp.keys import PARTS

Choices = tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class Merged:
    """The files of one choice of options, merged, with interpolations still in place."""

    data: dict[str, Any]
    choices: dict[str, str | None]
    own_keys: frozenset[str]  # settings that a part's own file declares, such as schedule.c
    experiment_keys: frozenset[str]  # settings of parts that the experiment file gives
    chosen_keys: frozenset[str]  # groups and settings that it, or any file of the user's, gives


@dataclass(frozen=True)
class Composed:
    raw: dict[str, Any]  # resolved plain data, without `hydra` and `cases`
    dropped: frozenset[str]  # settings that the chosen parts do not have
    experiment_keys: frozenset[str]
    chosen_keys: frozenset[str]  # all that is not left to a built-in default


class Composer:
    """Call its methods inside `library.composing()`."""

    def __init__(self, folders: tuple[Path, ...]) -> None:
        self.library = Library(folders)
        self._repository = CachingConfigRepository(self.library)
        self._merged: dict[Choices, Merged] = {}

    @property
    def code_folders(self) -> tuple[Path, ...]:
        """Where the user's own parts may be."""
        near = [path for folder in self.library.folders for path in (folder, folder.parent)]
        return tuple(dict.fromkeys([Path.cwd(), *near]))

    def is_group(self, key: str) -> bool:
        return key in GROUPS or ("." not in key and key != "hydra" and self.library.group_exists(key))

    def merged(self, overrides: Mapping[str, Any]) -> Merged:
        choices = tuple((key, _option(key, value)) for key, value in overrides.items() if self.is_group(key))
        if choices not in self._merged:
            self._merged[choices] = self._merge(choices)
        return self._merged[choices]

    def compose(self, overrides: Mapping[str, Any], moment: dict[str, Any]) -> Composed:
        """`moment` keeps what `${now:}` gave, so that the jobs of one command agree on it."""
        merged = self.merged(overrides)
        data = {key: value for key, value in merged.data.items() if key not in ("hydra", "cases")}
        runtime = {"cwd": str(Path.cwd()), "choices": merged.choices}
        config = OmegaConf.create({**data, "hydra": {"runtime": runtime, "job": {"name": "mcexp"}}})
        dropped = set()
        for key, value in overrides.items():
            group = key.partition(".")[0]
            if group in GROUPS and group != key and group != "experiment" and not data.get(group):
                dropped.add(key)
            elif not self.is_group(key):
                OmegaConf.update(config, key, _local(value), force_add=True)
        OmegaConf.set_cache(config, defaultdict(dict, moment))
        raw: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=False)
        moment.update(OmegaConf.get_cache(config))
        del raw["hydra"]
        if "experiment" in raw:
            raise McexpError("experiment has no settings of its own; choose one with experiment=NAME")
        for key in _part_keys(raw) - merged.own_keys:
            group, _, name = key.partition(".")
            if not self._takes(group, raw[group], name):
                del raw[group][name]
                dropped.add(key)
        return Composed(raw, frozenset(dropped), merged.experiment_keys, merged.chosen_keys.union(overrides))

    def settings_by_option(self, group: str) -> dict[str, list[str]]:
        """The settings that each option of a group declares."""
        options = self.library.get_group_options(group)
        return {option: list(self.merged({group: option}).data.get(group, {})) for option in options}

    def _takes(self, group: str, part: dict[str, Any], name: str) -> bool:
        """Whether a part has a setting that its YAML file leaves out."""
        target = part.get("_target_")
        if not isinstance(target, str):
            return True  # validation has a better message
        optional = {"algorithm": CHOICES, "env": () if target.startswith("mcexp.") else ("rollouts",)}
        declared = settings_schema(load_function(target, self.code_folders), group)
        return name in declared or name in optional.get(group, ())

    def _merge(self, choices: Choices) -> Merged:
        overrides = [_group_override(group, option) for group, option in choices]
        listed = create_defaults_list(self._repository, PRIMARY, overrides, prepend_hydra=True, skip_missing=False)
        layers: list[dict[str, Any]] = []
        own: set[str] = set()
        experiment: set[str] = set()
        theirs = set(self.library.project_groups)
        for default in listed.defaults:
            path, package = str(default.config_path), default.package or ""
            if path.startswith("hydra/") and package.startswith("hydra"):
                continue
            loaded = self._repository.load_config(path)
            assert loaded is not None
            layer = _local(OmegaConf.to_container(loaded.config))
            for name in reversed(package.split(".") if package else []):
                layer = {name: layer}
            _refuse_bare_options(layer, path)
            layers.append(layer)
            own |= {key for key in _part_keys(layer) if key.partition(".")[0] in (package, path.split("/")[0])}
            if path.startswith("experiment/"):
                experiment |= _part_keys(layer)
            if path.startswith("experiment/") or loaded.provider != "main":
                theirs |= _part_keys(layer) | groups_named(loaded)
        data: Any = OmegaConf.to_container(OmegaConf.merge(*layers))
        chosen = dict(listed.overrides.known_choices)
        # Another file's settings for a group do not turn that group on.
        if chosen.get("tracking") in ("none", None):
            data["tracking"] = {}
        if "_target_" not in (data.get("behaviour") or {}) and not chosen.get("behaviour"):
            data.pop("behaviour", None)
        return Merged(data, chosen, frozenset(own), frozenset(experiment), frozenset(theirs))


def composer_for(config_dir: str | Path | None) -> Composer:
    """A composer that is kept for the next call, until a YAML file changes."""
    folders = user_folders(config_dir)
    return _kept(folders, stamp(folders))


@lru_cache(maxsize=4)
def _kept(folders: tuple[Path, ...], _stamp: object) -> Composer:
    return Composer(folders)


def _option(group: str, value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise McexpError(f"{group} takes one option; to try several, write -m {group}=A,B")
    if "=" in str(value) and "://" not in str(value):
        raise McexpError(f"there is no {group}={value}; give each key=value as a word of its own")
    if group in ("env", "policy", "behaviour") and Path(str(value)).suffix and Path(str(value)).is_file():
        raise McexpError(f"{group} takes the name of an option; for a file, write {group}=file {group}.path={value}")
    if "://" in str(value):
        raise McexpError(f"{group} takes the name of an option; an address belongs in tracking.uri=...")
    return None if value is None else str(value)


def _group_override(group: str, option: str | None) -> Override:
    listed = group in GROUPS or group.startswith("hydra/")
    kind = OverrideType.DEL if option is None else OverrideType.CHANGE if listed else OverrideType.ADD
    return Override(kind, group, ValueType.ELEMENT, option)


def _part_keys(data: Mapping[str, Any]) -> set[str]:
    parts = {group: data[group] for group in PARTS if isinstance(data.get(group), dict)}
    return {f"{group}.{name}" for group, part in parts.items() for name in part}


def _refuse_bare_options(layer: Mapping[str, Any], path: str) -> None:
    for group in GROUPS:
        if not isinstance(value := layer.get(group), dict | None):
            raise McexpError(
                f"{path}.yaml sets `{group}: {value}`; put `- override /{group}: {value}` under `defaults:`"
            )


def _local(value: Any) -> Any:
    """Point `${hydra:x}` at this config's own `hydra.x`, in place of the running app's."""
    if isinstance(value, dict):
        return {key: _local(inner) for key, inner in value.items()}
    return value.replace("${hydra:", "${hydra.") if isinstance(value, str) else value
