"""The user's config folders, as Hydra is given them: ahead of the built-in one, so that their files replace ours."""

import importlib.util
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any, ClassVar

import hydra
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf

from mcexp.config.hydra_internals import VERSION_BASE
from mcexp.errors import McexpError
from mcexp.files.places import BUILT_IN
from mcexp.keys import PARTS, choices_in

GROUPS = (*PARTS, "tracking", "experiment")
USER = "user"  # as Hydra's provider of a file


def user_folders(config_dir: str | Path | None, config_path: str | Path | None = None) -> tuple[Path, ...]:
    """`config_path` takes the place of ./conf, and `config_dir` goes before it."""
    for name in filter(None, (config_dir, config_path)):
        if not Path(name).expanduser().is_dir():
            raise McexpError(f"the config folder {name} does not exist; name a folder such as ./conf")
    found = (Path(name).expanduser().resolve() for name in (config_dir, config_path or "conf") if name)
    return tuple(dict.fromkeys(path for path in found if path.is_dir() and path != BUILT_IN))


def searched_folders(searchpath: Any) -> Iterator[Path]:
    """The folders that `hydra.searchpath` names, as `file://FOLDER` or `pkg://PACKAGE`."""
    if not isinstance(searchpath, list) or not all(isinstance(entry, str) for entry in searchpath):
        raise McexpError("hydra.searchpath must be a list of folders, as in 'hydra.searchpath=[file://lab/conf]'")
    for entry in searchpath:
        scheme, _, place = entry.rpartition("://")
        places = _package_folders(place.replace("/", ".")) if scheme == "pkg" else [Path(place).expanduser()]
        if found := [folder.resolve() for folder in places if folder.is_dir()]:
            yield found[0]
        else:
            warnings.warn(f"hydra.searchpath names {entry}, which is not there", stacklevel=1)


def _package_folders(name: str) -> Iterator[Path]:
    yield Path(*name.split("."))  # the working folder is on no command's `sys.path`
    with suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(name)
        yield from map(Path, (spec and spec.submodule_search_locations) or ())


def read_config(path: Path) -> dict[str, Any]:
    """A file's contents, with its interpolations still in place."""
    if not path.exists() and (misnamed := path.with_suffix(".yml")).exists():
        raise McexpError(f"Hydra reads only .yaml files; rename {misnamed}")
    try:
        data: Any = OmegaConf.to_container(OmegaConf.load(path))
    except OSError as error:  # also OmegaConf's word for a file that holds a lone number
        raise McexpError(f"{path} cannot be read ({error}); it must hold `key: value` lines") from None
    if not isinstance(data, dict):
        raise McexpError(f"{path} is a list; it must hold `key: value` lines")
    if not isinstance(data.get("defaults", []), list):
        raise McexpError(f"`defaults` in {path} must be a list, as in `- override /env: taxi`")
    return data


class Folder(ConfigSource):
    """Reads files as Hydra does, but needs no `@package _global_` where nothing else could be meant."""

    @staticmethod
    def scheme() -> str:
        return "mcexp"

    def load_config(self, config_path: str) -> ConfigResult:
        file, (group, slash, _) = self._file(config_path), config_path.partition("/")
        data = read_config(file)
        header = re.match(r"(?:\s*#.*\n)*?\s*#\s*@package\s+(\S+)", file.read_text(encoding="utf-8-sig"))
        package = header[1] if header else "_global_" if group == "experiment" else None
        if not slash:  # the library has taken these two into the primary config
            data.pop("defaults", None)
            (data.get("hydra") or {}).pop("searchpath", None)
        elif "defaults" in data:
            data["defaults"] = _choosing_globally(data["defaults"], group)
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(data), {"package": package})

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        file = self._file(config_path)
        return file.is_file() or file.with_suffix(".yml").is_file()  # which is then refused, not passed over

    def list(self, config_path: str, results_filter: ObjectType | None) -> Any:
        entries = list(Path(self.path, config_path).glob("[!._]*"))
        groups = [entry.name for entry in entries if entry.is_dir() and results_filter != ObjectType.CONFIG]
        options = [entry.stem for entry in entries if entry.suffix == ".yaml" and results_filter != ObjectType.GROUP]
        return sorted({*groups, *options})

    def _file(self, config_path: str) -> Path:
        return Path(self.path, f"{config_path.removesuffix('.yaml')}.yaml")


def _choosing_globally(defaults: list[Any], own_group: str) -> list[Any]:
    """An algorithm's `/exploration: ucb` means the job's exploration, not a node inside the algorithm."""
    rest, overrides = [], []
    for entry in defaults:
        group, option = next(iter(choices_in([entry]).items()), (None, None))
        if group in GROUPS and group != own_group and len(entry) == 1:
            overrides.append({f"override /{group}@_global_.{group}": option})
        else:
            rest.append(entry)
    return rest + overrides  # Hydra wants them last


class _FoldersFirst(SearchPathPlugin):
    folders: ClassVar[Sequence[Path]] = ()  # empty whenever another app of this process asks

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.prepend(USER, f"{Folder.scheme()}://{folder}", anchor=SearchPathQuery(provider="main"))


def loader_over(folders: Sequence[Path]) -> ConfigLoader:
    """Hydra's loader for these folders and then the built-in one. A running app keeps its own."""
    for plugin in (Folder, _FoldersFirst):
        Plugins.instance().register(plugin)
    running = GlobalHydra.instance()
    GlobalHydra.set_instance(copy(running))
    GlobalHydra.instance().clear()
    _FoldersFirst.folders = folders
    try:
        hydra.initialize_config_dir(str(BUILT_IN), job_name="mcexp", **VERSION_BASE)
        return GlobalHydra.instance().config_loader()
    finally:
        _FoldersFirst.folders = ()
        GlobalHydra.set_instance(running)
