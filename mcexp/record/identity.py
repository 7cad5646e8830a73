"""What decides a result, as digests: the config, mcexp's results version, and what was built from the user's files."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mcexp.files.digests import digest, digest_json, digest_source
from mcexp.keys import with_values
from mcexp.version import RESULTS_VERSION

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_VERSION_1 = "6d5a47312a84384bd8e6a0f471574a59"  # as stored runs name it

TASK_GROUPS = ("env", "policy")  # of `Origin.digests`; the rest, but for the cap, are the method's


def engine() -> str:
    return _VERSION_1 if RESULTS_VERSION == 1 else str(RESULTS_VERSION)


@dataclass(frozen=True)
class Identity:
    digest: str  # equal digests mean bit-identical tables
    family: str  # the same, less `seed` and `trials`: the trials of one family can be pooled
    # These two go by what was built from an input file, not by its bytes. They are empty if nothing was.
    built: str  # as `digest`
    version: str  # of the code and the data, whatever the config


@dataclass(frozen=True)
class Origin:
    """What a result was made from, besides its config."""

    engine: str = ""  # mcexp's results version
    inputs: dict[str, bytes] = field(default_factory=dict)  # by the dotted key of the setting
    sources: dict[str, bytes] = field(default_factory=dict)  # the user's own code and its data, by relative path
    policies: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # by group
    provenance: dict[str, Any] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)  # of what was built, by group; record 1 has none
    own: list[str] = field(default_factory=list)  # those of them that the user's own code made
    late: dict[str, str] = field(default_factory=dict)  # a digest of each file that was first read while training
    unstored: list[str] = field(default_factory=list)  # the names of files that were read, but are not kept

    @property
    def contents(self) -> dict[str, str]:
        return {key: digest(content) for key, content in self.inputs.items()}

    def identity(self, config: Mapping[str, Any]) -> Identity:
        """Built-in parts are identified by their input files' bytes, which takes no building."""
        version = digest_json([self.engine, self.digests]) if self.digests else ""
        built = _digests(with_values(config, dict.fromkeys(self.inputs)), version)
        # Git rewrites line endings on checkout, which changes no program.
        sources = {name: digest(text.replace(b"\r\n", b"\n"))[:16] for name, text in self.sources.items()}
        by_bytes = _digests(with_values(config, self.contents), digest_json([self.engine, sources]))
        whole, family = built if self.own else by_bytes
        if self.late:  # no job can have this digest before it has trained, so the run is never reused
            whole = digest_json([whole, self.late])
        return Identity(whole, family, version and built[0], version)

    def task(self, config: Mapping[str, Any]) -> str:
        """What the user's own environment and policy do; empty where the config says it all."""
        capped = ("cap",) * (config["algorithm"]["goal"] == "control")  # true values know no cap
        made = self._made_by(config, (*TASK_GROUPS, *capped))
        return digest_json(made) if made else ""

    def method(self, config: Mapping[str, Any]) -> str:
        """What mcexp and the user's other parts do."""
        return digest_json([self.engine, self._made_by(config, {*config} - {*TASK_GROUPS})])

    def _made_by(self, config: Mapping[str, Any], groups: Collection[str]) -> dict[str, Any]:
        if self.digests:
            return {group: self.digests[group] for group in self.own if group in groups}
        packages = {group: _package(config[group]) for group in groups if isinstance(config.get(group), dict)}
        made = {
            group: [digest_source(text) for name, text in self.sources.items() if _top(name) == package]
            for group, package in packages.items()
        }
        return {group: sources for group, sources in made.items() if sources}


class LateFiles:
    """Sorts runs by the files that they read late. Seeds may read different files, but no file may differ."""

    def __init__(self) -> None:
        self._kinds: list[dict[str, str]] = []

    def kind(self, late: Mapping[str, str]) -> int:
        """The number of the first kind of run that this one does not contradict."""
        for number, known in enumerate(self._kinds):
            if all(known.get(name, made) == made for name, made in late.items()):
                known.update(late)
                return number
        self._kinds.append(dict(late))
        return len(self._kinds) - 1


def _digests(config: Mapping[str, Any], code: str) -> tuple[str, str]:
    shared = {key: value for key, value in config.items() if key not in ("seed", "trials")}
    return digest_json([config, code]), digest_json([shared, code])


def _package(part: Mapping[str, Any]) -> str:
    name = str(part.get("_target_"))
    return _top(str(part.get("id")).partition(":")[0] if name.startswith("mcexp.") else name)


def _top(name: str) -> str:
    return name.replace("/", ".").partition(".")[0]
