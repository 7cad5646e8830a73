"""Hydra keeps its state in globals, and reports in paragraphs. Whatever composes a config runs inside `composing`."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import yaml
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mcexp.config.hydra_internals import own_version_base
from mcexp.errors import McexpError
from mcexp.schema import suggestion

_EXTRAS = {"joblib": "joblib", "submitit": "slurm", "optuna": "optuna"}
_lock = threading.RLock()


@contextmanager
def composing() -> Iterator[None]:
    """Borrow Hydra's global state, and turn its errors into one line."""
    with _lock, own_version_base():
        if not OmegaConf.has_resolver("now"):
            setup_globals()
        try:
            yield
        except McexpError:
            raise
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, RecursionError) as error:
            raise McexpError(_one_line(error)) from None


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
