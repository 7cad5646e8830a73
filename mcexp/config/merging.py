"""The files of one choice of options, merged, with a note of which file gave which key.

Hydra picks the files, as its defaults list says. Merging them here, once for each choice and without Hydra's own
large `hydra` node, takes a few milliseconds a job where `hydra.compose` takes a hundred.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hydra.types import RunMode
from omegaconf import MISSING, OmegaConf

from mcexp.config.folders import GROUPS
from mcexp.config.library import Library
from mcexp.errors import McexpError
from mcexp.keys import PARTS, flattened
from mcexp.record.presets import own_function


@dataclass
class Merged:
    words: list[str]  # the choice, as Hydra takes it
    choices: dict[str, Any]  # the option of every group
    data: dict[str, Any] = field(default_factory=dict)  # with its interpolations still in place
    own_keys: set[str] = field(default_factory=set)  # settings that a part's own file declares, such as schedule.c
    experiment_keys: set[str] = field(default_factory=set)  # settings of parts that the experiment file gives
    chosen_keys: set[str] = field(default_factory=set)  # groups and settings that it, or a file of the user's, gives
    switched_off: list[str] = field(default_factory=list)  # settings for a group that the job does not have
    files: dict[str, str] = field(default_factory=dict)  # the last file to give each key of the top level


def merge(library: Library, words: list[str], typed: Mapping[str, Any]) -> Merged:
    """`typed` has the groups that `words` choose."""
    listed = library.loader.compute_defaults_list(library.primary(), words, RunMode.RUN)
    merged = Merged(words, dict(listed.overrides.known_choices), chosen_keys=set(library.choices))
    files = [(str(entry.config_path), entry.package or "") for entry in listed.defaults]
    files = [(path, package) for path, package in files if not _is_hydras_own(path, library)]
    config = OmegaConf.create()
    for number, (path, package) in enumerate(files):
        layer, is_experiment = library.layer(path), path.startswith("experiment/")
        data = _placed(layer.data, package, path)
        own_groups = {package, path.partition("/")[0]}
        chosen_later = {*typed, *(group for later, _ in files[number + 1 :] for group in library.layer(later).choices)}
        chosen_later.update(library.choices_after.get(path, ()))
        for group in [group for group in PARTS if group not in own_groups and _is_whole(group, data.get(group))]:
            if group in chosen_later:
                del data[group]
            else:  # it stands in place of an option, whose settings it must not inherit
                _refuse_misnamed(group, data[group], path)
                config.pop(group, None)
                own_groups.add(group)
                merged.choices[group] = data[group]["name"]
        config.merge_with(with_one_budget(data))
        for key, value in flattened(data).items() if layer.is_users and "/" not in path else ():
            if value == MISSING:  # a merge would keep the built-in default
                OmegaConf.update(config, key, MISSING)
        keys = part_keys(data)
        own = {key for key in keys if key.partition(".")[0] in own_groups}
        merged.own_keys |= own
        merged.experiment_keys |= keys - own if is_experiment else set()
        merged.chosen_keys |= {*keys, *layer.choices} if is_experiment or layer.is_users else set()
        merged.files |= dict.fromkeys(data, path)
    merged.data = OmegaConf.to_container(config)  # type: ignore[assignment]
    # Another file's settings for a group do not turn that group on.
    if merged.choices.get("tracking") in ("none", None):
        merged.data["tracking"] = {}
    for group in ("behaviour", "start_weights", "q_hat"):
        if "_target_" not in (merged.data.get(group) or {}) and not merged.choices.get(group):
            merged.switched_off += [f"{group}.{name}" for name in merged.data.pop(group, None) or ()]
    return merged


def with_one_budget(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Steps stand in place of episodes, so to give episodes alone is to take back any steps given before."""
    return ({} if settings.get("episodes") is None else {"steps": None}) | dict(settings)


def part_keys(data: Mapping[str, Any]) -> set[str]:
    parts = {group: data[group] for group in PARTS if isinstance(data.get(group), dict)}
    return {f"{group}.{name}" for group, part in parts.items() for name in part}


def _is_hydras_own(path: str, library: Library) -> bool:
    return path.startswith("hydra/") and not any((folder / f"{path}.yaml").is_file() for folder in library.folders)


def _placed(data: dict[str, Any], package: str, path: str) -> dict[str, Any]:
    for name in reversed(package.split(".") if package else []):
        data = {name: data}
    for group in GROUPS:
        if not isinstance(value := data.get(group), dict | None):
            raise McexpError(
                f"{path}.yaml sets `{group}: {value}`; put `- override /{group}: {value}` under `defaults:`"
            )
    return dict(data)


def _is_whole(group: str, node: Any) -> bool:
    """Whether a node describes a part in full, as those of a run's config.yaml do."""
    return isinstance(node, dict) and {"name", "_target_", *["goal"] * (group == "algorithm")} <= node.keys()


def _refuse_misnamed(group: str, node: dict[str, Any], path: str) -> None:
    name, target = str(node["name"]), str(node["_target_"])
    if target.startswith("mcexp.") and "${" not in target and own_function(group, name, node) not in (None, target):
        raise McexpError(
            f"{path}.yaml calls {target} by the name of {group}={name}; to choose that, type {group}={name}"
        )
