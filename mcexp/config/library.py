"""All the YAML files of a command: the user's main file laid over the built-in one, and the options of each group."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from omegaconf import OmegaConf

from mcexp.config.folders import GROUPS, USER, loader_over, read_config, searched_folders
from mcexp.errors import McexpError
from mcexp.files.digests import digest_json
from mcexp.files.places import BUILT_IN
from mcexp.keys import choices_in
from mcexp.schema import suggestion

MAIN = "config"  # the main file's usual name
_INTERPOLATED = re.compile(r"""\$\{\s*(?:oc\.(?:select|dict\.\w+):)?[\s'"]*(\.*)(\w[\w.-]*)(?![\w.:-])""")


class Layer(NamedTuple):
    """One file of a composition."""

    data: dict[str, Any]
    choices: dict[str, Any]  # of its defaults list
    is_users: bool


class Library:
    """Call it, and its methods, inside `composing()`."""

    def __init__(self, folders: tuple[Path, ...], name: str | None = None, searchpath: Any = None) -> None:
        """`name` is the main file that was asked for, and `searchpath` the command's own `hydra.searchpath`."""
        self.folders, self.name = folders, (name or MAIN).removesuffix(".yaml")
        main = self._file(self.name) if name else self._projects_file()
        if name and not main and self.name != MAIN:
            known = [file.stem for folder in folders for file in folder.glob("*.yaml")]
            mend = suggestion(self.name, known) if known else "put it in ./conf, or name its folder with --config-path"
            raise McexpError(f"there is no {self.name}.yaml; {mend}")
        if main and searchpath is None:
            searchpath = OmegaConf.select(OmegaConf.create(read_config(main)), "hydra.searchpath")
            searchpath = (
                OmegaConf.to_container(searchpath, resolve=True) if OmegaConf.is_list(searchpath) else searchpath
            )
        self.folders = tuple(dict.fromkeys([*folders, *searched_folders(searchpath or [])]))
        self.loader = loader_over(self.folders)
        listed = list(self._listed(self.name, main)) if main else []
        self.choices = choices_in(listed)
        self.choices_after = {entry: choices_in(listed[n:]) for n, entry in enumerate(listed) if isinstance(entry, str)}
        self._primary = _laid_over_built_in(listed)
        self.is_group, self.layer = cache(self._is_group), cache(self._layer)

    def primary(self) -> str:
        """The name under which Hydra is given the two main files as one."""
        store, name = ConfigStore.instance(), f"mcexp_{digest_json(self._primary)[:8]}"
        if store.get_type(f"{name}.yaml") != ObjectType.CONFIG:
            store.store(name, self._primary, provider="mcexp")
        return name

    def options(self, group: str) -> list[str]:
        sources = [source for source in self.loader.get_sources() if source.is_group(group)]
        return sorted({name for source in sources for name in source.list(group, ObjectType.CONFIG)})

    @cached_property
    def interpolated(self) -> set[str]:
        """The keys that any of the user's files refers to, whether or not a job uses that file."""
        files = (file for folder in self.folders for depth in ("*.yaml", "*/*.yaml") for file in folder.glob(depth))
        texts = (file.read_text(encoding="utf-8", errors="replace") for file in files)
        return {name for text in texts for dots, name in _INTERPOLATED.findall(text) if not dots}

    def stamp(self) -> tuple[object, ...]:
        """Changes whenever the library must be read again."""
        files = [
            (entry, (status := os.stat(entry)).st_mtime_ns, status.st_size)  # noqa: PTH116
            for folder in (*self.folders, BUILT_IN)
            for parent, _, names in os.walk(folder)
            for entry in (f"{parent}/{name}" for name in names if name.endswith((".yaml", ".yml")))
            if os.access(entry, os.R_OK)
        ]
        return (*map(_is_running_apps, self.folders), *files)

    def _is_group(self, key: str) -> bool:
        is_name = "." not in key and key != "hydra"
        return key in GROUPS or (is_name and any(source.is_group(key) for source in self.loader.get_sources()))

    def _layer(self, path: str) -> Layer:
        loaded = next(source for source in self.loader.get_sources() if source.is_config(path)).load_config(path)
        data: Any = OmegaConf.to_container(loaded.config)
        return Layer(data, choices_in(data.pop("defaults", [])), loaded.provider == USER)

    def _file(self, name: str) -> Path | None:
        files = (folder / f"{name}.yaml" for folder in self.folders)
        return next((file for file in files if file.is_file() or file.with_suffix(".yml").is_file()), None)

    def _projects_file(self) -> Path | None:
        """The user's config.yaml, unless it is another program's. One key of ours makes it ours."""
        file = self._file(MAIN)
        if file is None or _is_running_apps(file.parent):
            return None
        data = read_config(file if file.exists() else file.with_suffix(".yml"))
        names = [*map(str, data), *choices_in(data.get("defaults", []))]
        telling = [name for name in names if name.partition("/")[0] not in ("hydra", "defaults")]  # any app has those
        strange = [name for name in telling if not get_close_matches(name, known_keys(), cutoff=0.8)]  # no mere typo
        if strange and not set(telling) & {*known_keys(), *self.interpolated}:
            warnings.warn(f"{file} is not used: it sets {strange[0]}, so it is another program's", stacklevel=1)
            return None
        return file

    def _listed(self, name: str, file: Path) -> Iterator[Any]:
        """A main file's defaults list, in which it stands by name and the main files that it extends are unfolded."""
        if "/" in name:
            yield f"{name}@_global_"
            return
        defaults = read_config(file).get("defaults", [])
        for entry in defaults if "_self_" in defaults else [*defaults, "_self_"]:
            other = entry.lstrip("/").removesuffix(".yaml") if isinstance(entry, str) else "/"
            if entry == "_self_":
                yield name
            elif "/" not in other and other != name and (extended := self._file(other)):
                yield from self._listed(other, extended)
            elif other != MAIN:  # the built-in one is there already
                yield entry


def interpolated(settings: Mapping[str, Any]) -> set[str]:
    """The keys to which `${...}` refers in these settings, which are given by their own dotted keys."""
    found = ((key, *match) for key, value in settings.items() for match in _INTERPOLATED.findall(str(value)))
    return {".".join([*(key.split(".")[: -len(dots)] if dots else []), name]) for key, dots, name in found}


def known_keys() -> list[str]:
    """What a config may hold at its top level."""
    return [*GROUPS, "cases", "metric", *(key for key in _built_in() if key != "defaults")]


@cache
def _built_in() -> dict[str, Any]:
    return read_config(BUILT_IN / f"{MAIN}.yaml")


def _laid_over_built_in(listed: Sequence[Any]) -> dict[str, Any]:
    """The user's choices replace ours in place, and their values come after the groups but before an experiment."""
    primary = deepcopy(_built_in())
    defaults: list[Any] = primary["defaults"]
    ours = {group: entry for entry in defaults for group in choices_in([entry])}
    for entry in listed:
        group, option = next(iter(choices_in([entry]).items()), ("", None))
        if group in ours:
            ours[group].update(dict.fromkeys(ours[group], option))
        elif group and str(next(iter(entry))).startswith("override "):  # Hydra wants these last
            defaults.append(entry)
        else:
            defaults.insert(defaults.index(ours["experiment"]), entry)
    return primary


def _is_running_apps(folder: Path) -> bool:
    """Whether a Hydra app is running that may have read the config.yaml in this folder."""
    if not GlobalHydra.instance().is_initialized():
        return False
    if HydraConfig.initialized() and Path(HydraConfig.get().job.config_name or "").stem != MAIN:
        return False
    homes = [source for source in GlobalHydra.instance().config_loader().get_sources() if source.provider != "hydra"]
    return any(
        Path(home.path).resolve() == folder if home.scheme() == "file" else home.provider == "main" for home in homes
    )
