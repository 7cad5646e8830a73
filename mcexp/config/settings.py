"""A checked configuration, split into what decides the result and how to go about it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Tracking:
    uri: str | None = field(default=None, repr=False)  # may hold a password
    experiment: str = "mcexp"
    # These say nothing of where a run lies, and so are no part of a sweep's id.
    tags: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    parent: str | None = field(default=None, repr=False, compare=False)  # a run to nest new ones under


@dataclass(frozen=True)
class Settings:
    config: dict[str, Any]  # plain data, less every setting that does not apply
    workers: int | None = None  # None: every usable core
    force: bool = False
    debug: bool = False  # run the loop in plain Python
    tracking: Tracking | None = None
    folders: tuple[Path, ...] = ()  # where the user's own parts live
    open_keys: frozenset[str] = frozenset()  # defaults that are still to be fitted to the task
