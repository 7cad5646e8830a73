"""Digests of what decides a result: the config, the input files' contents and the code."""

import copy
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
# Everything else in the package counts as engine, so a new module errs towards repeating a run.
NOT_ENGINE = (
    "analysis/",
    "cli/",
    "conf/",
    "episodes/",
    "sweep/",
    "supplement/",
    "tracking/",
    "templates/",
    "__init__.py",
    "__main__.py",
    "api.py",
    "job.py",
    "studies.py",
)
ALSO_ENGINE = ("analysis/learned.py",)  # says which actions are greedy when a stored run serves as a policy


@dataclass(frozen=True)
class Identity:
    digest: str  # equal digests mean bit-identical tables
    family: str  # the same, less `seed` and `trials`: the trials of one family can be pooled
    code: str  # the engine and the user's own parts
    inputs: dict[str, str]  # the key of each input file -> the digest of its contents


def identify(
    config: Mapping[str, Any], inputs: Mapping[str, bytes], sources: Mapping[str, bytes], engine: str
) -> Identity:
    contents = {key: digest(content) for key, content in inputs.items()}
    decisive = with_values(config, contents)
    code = _digest_json([engine, _digest_sources(sources)])
    shared = {key: value for key, value in decisive.items() if key not in ("seed", "trials")}
    return Identity(_digest_json([decisive, code]), _digest_json([shared, code]), code, contents)


@cache
def engine_digest() -> str:
    return _digest_json(engine_files())


@cache
def engine_files() -> dict[str, str]:
    """A digest of each file of mcexp that can change a result."""
    files = {path.relative_to(PACKAGE).as_posix(): path for path in sorted(PACKAGE.rglob("*.py"))}
    engine = [name for name in files if name in ALSO_ENGINE or not name.startswith(NOT_ENGINE)]
    return _digest_sources({name: files[name].read_bytes() for name in engine})


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def value_at(config: Any, key: str) -> Any:
    """The setting with a dotted key, such as `env.path` or `env.paths.0`."""
    for step in key.split("."):
        config = config[int(step) if isinstance(config, list) else step]
    return config


def with_values(config: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `config` in which the dotted keys of `values` are replaced."""
    changed = copy.deepcopy(dict(config))
    for key, value in values.items():
        parent, _, last = key.rpartition(".")
        holder: Any = value_at(changed, parent) if parent else changed
        holder[int(last) if isinstance(holder, list) else last] = value
    return changed


def _digest_sources(sources: Mapping[str, bytes]) -> dict[str, str]:
    # Git rewrites line endings on checkout, which changes no program.
    return {name: digest(text.replace(b"\r\n", b"\n"))[:16] for name, text in sources.items()}


def _digest_json(data: object) -> str:
    return digest(json.dumps(data, sort_keys=True).encode())[:32]
