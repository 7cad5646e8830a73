"""The YAML files that Hydra composes: the user's folders first, then the built-in one."""

import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import yaml
from hydra import version
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.default_element import ConfigDefault, GroupDefault
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mcexp.errors import McexpError
from mcexp.files.places import BUILT_IN
from mcexp.keys import PARTS
from mcexp.schema import suggestion

GROUPS = (*PARTS, "tracking", "experiment")
PRIMARY = "config"
_PROJECT = "your conf/config"  # stands for the user's own config.yaml in the defaults list
_EXTRAS = {"joblib": "joblib", "submitit": "slurm", "optuna": "optuna"}
_lock = threading.RLock()


def user_folders(config_dir: str | Path | None) -> tuple[Path, ...]:
    if config_dir is not None and not Path(config_dir).expanduser().is_dir():
        raise McexpError(f"the config folder {config_dir} does not exist; name a folder such as ./conf")
    found = (Path(name).expanduser().resolve() for name in (config_dir, "conf") if name is not None)
    return tuple(dict.fromkeys(path for path in found if path.is_dir() and path != BUILT_IN))


def stamp(folders: tuple[Path, ...]) -> tuple[object, ...]:
    """Changes whenever a library over these folders must be read again."""
    files = [
        (entry, (status := os.stat(entry)).st_mtime_ns, status.st_size)  # noqa: PTH116
        for folder in (*folders, BUILT_IN)
        for parent, _, names in os.walk(folder)
        for entry in (f"{parent}/{name}" for name in names if name.endswith((".yaml", ".yml")))
        if os.access(entry, os.R_OK)
    ]
    return (*map(_is_running_apps, folders), *files)


class Library(ConfigRepository):
    """Hydra's repository, except that no file of the user's is passed over in silence."""

    def __init__(self, folders: tuple[Path, ...]) -> None:
        self.folders = folders
        self.search_path = create_config_search_path(str(BUILT_IN))
        for folder in folders:
            self.search_path.prepend("user", f"file://{folder}", anchor=SearchPathQuery(provider="main"))
        super().__init__(self.search_path)
        self._built_in = next(source for source in self.sources if source.provider == "main")
        self._project = self._project_config()
        self.project_groups = groups_named(self._project) if self._project else set()

    def config_exists(self, config_path: str) -> bool:
        return config_path == _PROJECT or super().config_exists(config_path)

    def load_config(self, config_path: str) -> ConfigResult | None:
        if config_path == PRIMARY:
            return self._primary()
        if config_path == _PROJECT:
            assert self._project is not None
            return replace(deepcopy(self._project), defaults_list=[])
        for folder in self.folders:
            if (path := folder / f"{config_path}.yml").is_file() and not path.with_suffix(".yaml").exists():
                raise McexpError(f"Hydra reads only .yaml files; rename {path}")
        try:
            loaded = super().load_config(config_path)
        except OSError as error:  # OmegaConf's word for a file that holds a lone number
            raise McexpError(f"{config_path}.yaml cannot be read ({error}); it must hold `key: value` lines") from None
        if loaded is not None and not isinstance(loaded.config, DictConfig):
            raise McexpError(f"{config_path}.yaml is a list; it must hold `key: value` lines")
        if loaded is not None and config_path.startswith("experiment/"):
            loaded.header["package"] = loaded.header["package"] or "_global_"
        return loaded

    def _primary(self) -> ConfigResult:
        """The built-in config.yaml, with the user's choices in place and their values after its groups."""
        primary = self._with_defaults(self._built_in.load_config(PRIMARY))
        if self._project is not None:
            assert primary.defaults_list is not None
            ours = {d.group: d for d in primary.defaults_list if isinstance(d, GroupDefault)}
            for default in deepcopy(self._project.defaults_list or []):
                if isinstance(default, GroupDefault) and (group := str(default.group).lstrip("/")) in ours:
                    ours[group].value = default.value
                elif default.is_override():  # Hydra wants these last
                    primary.defaults_list.append(default)
                elif not default.is_self():
                    primary.defaults_list.insert(primary.defaults_list.index(ours["experiment"]), default)
            before_experiment = primary.defaults_list.index(ours["experiment"])
            primary.defaults_list.insert(before_experiment, ConfigDefault(path=_PROJECT, package="_global_"))
        return primary

    def _project_config(self) -> ConfigResult | None:
        """The user's config.yaml, unless it belongs to a Hydra app of their own."""
        known = [*GROUPS, "cases", *map(str, self._built_in.load_config(PRIMARY).config)]
        for source in self.sources:
            if source.provider != "user" or _is_running_apps(Path(source.path)):
                continue
            path = Path(source.path, "config.yaml")
            if path.is_file():
                project = self._with_defaults(source.load_config(PRIMARY))
                if _is_ours(path, list(map(str, project.config)), groups_named(project), known):
                    return project
            elif (misnamed := path.with_suffix(".yml")).is_file() and set(known) & set(OmegaConf.load(misnamed)):
                raise McexpError(f"Hydra reads only .yaml files; rename {misnamed}")
        return None

    def _with_defaults(self, loaded: ConfigResult) -> ConfigResult:
        listed = self._extract_defaults_list(PRIMARY, loaded.config)
        return replace(loaded, defaults_list=self._create_defaults_list(PRIMARY, listed))


def groups_named(loaded: ConfigResult) -> set[str]:
    """The groups for which a file's defaults list chooses an option."""
    return {str(entry.group).lstrip("/") for entry in loaded.defaults_list or [] if isinstance(entry, GroupDefault)}


def _is_ours(path: Path, keys: list[str], groups: set[str], known: list[str]) -> bool:
    """One key of ours makes a config.yaml ours, and then all of it must be: none is dropped for another's sake."""
    telling = [name for name in (*keys, *sorted(groups)) if name.partition("/")[0] != "hydra"]  # any app has those
    strange = [name for name in telling if not get_close_matches(name, known, cutoff=0.8)]  # no mere typo
    if strange and not set(telling) & set(known):
        warnings.warn(f"{path} is not used: it sets {strange[0]}, so it is another program's", stacklevel=1)
        return False
    if unknown := [key for key in keys if key not in known]:
        elsewhere = "remove it, or run mcexp from another folder if this file is another program's"
        mend = elsewhere if unknown[0] in strange else suggestion(unknown[0], known)
        raise McexpError(f"{path} sets {unknown[0]}, which is not a setting; {mend}")
    return True


def _is_running_apps(folder: Path) -> bool:
    """Whether a Hydra app is running that may have read the config.yaml in this folder."""
    if not GlobalHydra.instance().is_initialized():
        return False
    if HydraConfig.initialized() and Path(HydraConfig.get().job.config_name or "").stem != PRIMARY:
        return False
    homes = [source for source in GlobalHydra.instance().config_loader().get_sources() if source.provider != "hydra"]
    return any(
        Path(home.path).resolve() == folder if home.scheme() == "file" else home.provider == "main" for home in homes
    )


@contextmanager
def composing() -> Iterator[None]:
    """Borrow Hydra's global state, and turn its errors into one line."""
    with _lock:
        if not OmegaConf.has_resolver("now"):
            setup_globals()
        base = version.VersionBase.instance()
        before = base.version_base
        version.setbase("1.3")
        try:
            yield
        except McexpError:
            raise
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, RecursionError) as error:
            raise McexpError(_one_line(error)) from None
        finally:
            base.version_base = before


def _one_line(error: BaseException) -> str:
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        for plugin, extra in _EXTRAS.items():
            if group.startswith("hydra/") and option.startswith(plugin):
                return f"{group}={option} is not installed; add mcexp's extra: pip install '.[{extra}]'"
        mend = suggestion(option, error.options) if error.options else "add it to your conf folder"
        return f"there is no {group}={option}; {mend}" if group else f"there is no {option}.yaml; {mend}"
    if isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark):
        return f"{mark.name}, line {mark.line + 1}, is not valid YAML: {error.problem}"
    if isinstance(error, UnicodeError):
        return "a config file is not UTF-8 text; save it as UTF-8"
    if isinstance(error, RecursionError):
        return "a config file lists itself in its defaults; to extend a built-in, give your file a new name"
    if isinstance(error, OmegaConfBaseException):
        return f"{error.full_key or 'config'}: {str(error).splitlines()[0]}"
    if unknown := re.match(r"Could not override '(hydra\..*)'", str(error)):
        return f"{unknown[1]} is not a setting; `--cfg hydra` lists Hydra's"
    lines = [line for line in str(error).splitlines() if not line.startswith(("To append", "See http"))]
    cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else None
    return " ".join(" ".join([*lines, _one_line(cause) if cause else ""]).split())
