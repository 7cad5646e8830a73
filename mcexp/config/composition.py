"""Compose one job's config: merge its files, apply its overrides, and resolve it to plain data."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from mcexp.config.folders import GROUPS, user_folders
from mcexp.config.helper_keys import overlaps, top_level_helpers
from mcexp.config.hydra_node import as_running, with_hydra
from mcexp.config.library import Library, interpolated
from mcexp.config.merging import Merged, merge, part_keys, with_one_budget
from mcexp.config.overrides import grid_of, is_hydra, key_of, literal, words_of
from mcexp.config.signatures import CHOICES, settings_schema
from mcexp.config.user_code import load_function
from mcexp.config.validate import EXTRA_KEYS, metric_names
from mcexp.errors import McexpError
from mcexp.keys import flattened
from mcexp.schema import suggestion
from mcexp.secrecy import STARS
from mcexp.stats.declared import UNASKED

SEARCHPATH = "hydra.searchpath"


@dataclass(frozen=True)
class Composed:
    raw: dict[str, Any]  # resolved plain data, without `hydra` and `cases`
    dropped: frozenset[str]  # settings that the chosen parts do not have
    helpers: list[str]  # keys that are there for interpolations alone
    helping: frozenset[str]  # the overrides that this job's interpolations use
    experiment_keys: frozenset[str]
    chosen_keys: frozenset[str]  # all that is not left to a built-in default


class Composer:
    """Call it, and its methods, inside `composing()`."""

    def __init__(
        self, folders: tuple[Path, ...], words: Sequence[str] = (), name: str | None = None, multirun: bool = False
    ) -> None:
        """Of the command's `words`, those about Hydra itself hold for all its jobs. `name` is its main file."""
        searchpath = grid_of([word for word in words if key_of(word) == SEARCHPATH], list).get(SEARCHPATH, [None])
        self.library = Library(folders, name, searchpath[0])
        self.hydra_words = [word for word in words if is_hydra(word) and key_of(word) != SEARCHPATH]
        self.multirun = multirun
        self._merged: dict[frozenset[tuple[str, str | None]], Merged] = {}
        self._blanks: dict[tuple[object, ...], DictConfig] = {}
        self._masters: dict[tuple[str, ...], DictConfig] = {}

    @property
    def code_folders(self) -> tuple[Path, ...]:
        """Where the user's own parts may be."""
        near = [path for folder in self.library.folders for path in (folder, folder.parent)]
        stored = [folder / "sources" for folder in self.library.folders if (folder / "record.json").is_file()]
        return tuple(dict.fromkeys([Path.cwd(), *near, *stored]))

    def merged(self, overrides: Mapping[str, Any]) -> Merged:
        typed = {key: _option(key, value) for key, value in overrides.items() if self.library.is_group(key)}
        if (choice := frozenset(typed.items())) not in self._merged:
            ours = {group: option for group, option in typed.items() if group in GROUPS}
            listed = GROUPS if ours == typed else self.merged(ours).choices
            words = [
                f"~{group}" if option is None else f"{'+' * (group not in listed)}{group}={literal(option)}"
                for group, option in typed.items()
            ]
            hydras = [word for word in self.hydra_words if "/" in key_of(word)]
            self._merged[choice] = merge(self.library, words + hydras, typed)
        return self._merged[choice]

    def first(self, words: Sequence[str]) -> Merged:
        """The files of the first job that `words` describe."""
        choices = [word for word in words if not is_hydra(word) and self.library.is_group(key_of(word))]
        return self.merged({key: values[0] for key, values in grid_of(choices, self.library.options).items()})

    def is_sweep(self, merged: Merged) -> bool:
        hydra = merged.data["hydra"]
        mode = grid_of([word for word in self.hydra_words if key_of(word) == "hydra.mode"], list)
        has_grid = merged.data.get("cases") or (hydra.get("sweeper") or {}).get("params")
        is_asked = self.multirun or mode.get("hydra.mode", [hydra.get("mode")]) == [RunMode.MULTIRUN.name]
        return bool(is_asked or has_grid or merged.choices["hydra/sweeper"] != "basic")

    def words_for_hydra(self, overrides: Mapping[str, Any]) -> list[str]:
        return list(dict.fromkeys([*self.merged(overrides).words, *self.hydra_words]))

    def master(self, overrides: Mapping[str, Any]) -> DictConfig:
        """Hydra's own composition of the same files, for the sake of its `hydra` node."""
        words = tuple(self.words_for_hydra(overrides))
        if words not in self._masters:
            master = self.library.loader.load_configuration(self.library.primary(), list(words), RunMode.MULTIRUN)
            master.hydra.job.config_name = self.library.name
            master.hydra.help.template = master.hydra.hydra_help.template = ""  # the node is copied for every job
            self._masters[words] = master
        return self._masters[words]

    def compose(self, overrides: Mapping[str, Any], number: int, resolver_cache: dict[str, Any]) -> Composed:
        """`resolver_cache` keeps what `${now:}` gave, so that the jobs of one command agree on it."""
        merged = self.merged(overrides)
        data = {key: value for key, value in merged.data.items() if key not in ("hydra", "cases")}
        values = with_one_budget({key: value for key, value in overrides.items() if not self.library.is_group(key)})
        lapsed = {key for key in values if (group := key.partition(".")[0]) in GROUPS[:-1] and not data.get(group)}
        if needs_hydra := "${hydra" in f"{data} {values}":
            config = with_hydra(data, self.master(overrides), words_of(overrides), number)
        elif (
            not data.get("metrics")
            and "metrics" not in values
            and not re.search(r"[${\[]", " ".join(map(str, values.values())))
        ):
            # Making one is slow. These are plain values, which the next job with the same keys overwrites.
            if (same := (id(merged), *values)) not in self._blanks:
                self._blanks[same] = OmegaConf.create(data)
            config = self._blanks[same]
        else:
            config = OmegaConf.create(data)
        for key in (key for key in values if key not in lapsed):
            OmegaConf.update(config, key, values[key], force_add=True)
        OmegaConf.set_cache(config, defaultdict(dict, resolver_cache))
        with as_running(config, self.is_sweep(merged)) if needs_hydra else nullcontext():
            self._add_metrics(config)
            raw: Any = {str(key): _resolved(config, key) for key in config if key != "hydra"}
        resolver_cache.update(OmegaConf.get_cache(config))
        if "experiment" in raw:
            raise McexpError("experiment has no settings of its own; choose one with experiment=NAME")
        written = flattened(merged.data) | flattened(values) | {key_of(word): word for word in self.hydra_words}
        referred = interpolated(written)
        helpers = self._helpers(raw, merged, referred)
        helping = frozenset(key for key in values if overlaps(key, helpers) and overlaps(key, referred))
        for key in interpolated({"tracking.uri": written.get("tracking.uri")}):  # which may be a password
            if (top := key.partition(".")[0]) in helpers:
                raw[top] = STARS
        dropped = {key for key in part_keys(raw) - merged.own_keys - {*helpers} if not self._takes(raw, key)}
        for group, _, name in (key.partition(".") for key in dropped):
            del raw[group][name]
        chosen = frozenset(merged.chosen_keys.union(overrides))
        return Composed(raw, frozenset(dropped | lapsed), helpers, helping, frozenset(merged.experiment_keys), chosen)

    def _add_metrics(self, config: DictConfig) -> None:
        """Lay what the job says about each of its metrics over that metric's file."""
        names = metric_names(_resolved(config, "metrics"))
        options, given = self.library.options("metric") if names else [], config.get("metric") or {}
        for name in names:
            if name in options and "." not in name:
                config.metric = OmegaConf.merge(
                    {name: self.library.layer(f"metric/{name}").data}, config.get("metric") or {}
                )
            elif name not in (*given, *UNASKED):
                mend = suggestion(name, [*options, *UNASKED])
                raise McexpError(f"there is no metric {name}, and no file conf/metric/{name}.yaml; {mend}")

    def settings_by_option(self, group: str) -> dict[str, list[str]]:
        """The settings that each option of a group declares."""
        own = {name: self.merged({group: name}).own_keys for name in self.library.options(group)}
        return {
            name: [key.partition(".")[2] for key in keys if key.startswith(f"{group}.")] for name, keys in own.items()
        }

    def _helpers(self, raw: dict[str, Any], merged: Merged, referred: set[str]) -> list[str]:
        """At the top level, a file that this job does not use may be what refers to a key."""
        anywhere = referred | self.library.interpolated | interpolated(flattened(merged.data))
        ours = ("name", "_target_", *EXTRA_KEYS.values())
        within = [key for key in part_keys(raw) & referred if key.partition(".")[2] not in ours]
        return top_level_helpers(raw, merged, anywhere) + [key for key in within if not self._takes(raw, key)]

    def _takes(self, raw: Mapping[str, Any], key: str) -> bool:
        """Whether a part has this setting, even if its YAML file leaves it out."""
        group, _, name = key.partition(".")
        target = raw[group].get("_target_")
        if not isinstance(target, str):
            return True  # validation has a better message
        optional = {"algorithm": CHOICES, "env": () if target.startswith("mcexp.") else ("rollouts",)}
        declared = settings_schema(load_function(target, self.code_folders), group)
        return name in declared or name in optional.get(group, ())


_kept: dict[object, tuple[Composer, object]] = {}


def composer_for(
    config_dir: str | Path | None,
    words: Sequence[str] = (),
    first: Path | None = None,
    name: str | None = None,
    multirun: bool = False,
) -> Composer:
    """A composer that is kept for the next call, until a YAML file changes. The folder `first` goes before all."""
    folders, words = (*filter(None, [first]), *user_folders(config_dir)), tuple(filter(is_hydra, words))
    composer, stamp = _kept.get(asked := (Path.cwd(), folders, words, name, multirun), (None, None))
    if composer is None or stamp != composer.library.stamp():
        composer = Composer(folders, words, name, multirun)
        _kept.clear()
        _kept[asked] = composer, composer.library.stamp()
    return composer


def _resolved(config: DictConfig, key: Any) -> Any:
    value = "???" if OmegaConf.is_missing(config, key) else config[key]
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


def _option(group: str, value: Any) -> str | None:
    if group == "metric":
        raise McexpError("metrics are chosen as a list, as in 'metrics=[max_error,acting_return]'")
    if isinstance(value, list | dict):
        raise McexpError(f"{group} takes one option; to try several, write -m {group}=A,B")
    if "=" in str(value) and "://" not in str(value):
        raise McexpError(f"there is no {group}={value}; give each key=value as a word of its own")
    if group in ("env", "policy", "behaviour") and Path(str(value)).suffix and Path(str(value)).is_file():
        raise McexpError(f"{group} takes the name of an option; for a file, write {group}=file {group}.path={value}")
    if "://" in str(value):
        raise McexpError(f"{group} takes the name of an option; an address belongs in tracking.uri=...")
    return None if value is None else str(value)
