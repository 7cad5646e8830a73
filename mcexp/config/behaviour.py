"""Digests of what was built for a job: equal digests mean equal behaviour, however the files were worded."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from mcexp.config.making import Maker
from mcexp.config.signatures import family_of
from mcexp.engine.compile.description import KNOWN_TO_NUMBA, Description
from mcexp.engine.method import Method
from mcexp.engine.part import Part
from mcexp.errors import McexpError
from mcexp.files.digests import digest_source
from mcexp.files.own_code import OwnFiles
from mcexp.files.places import is_library
from mcexp.mdp.task import Live, Simulator, Task

SAMPLE = 3  # of a task that is drawn for each trial


def task_digest(task: Task, files: OwnFiles | None) -> str:
    """Call it before anything but the environment has been imported. The cap is left to the caller."""
    world: Any = task.dynamics
    if isinstance(world, Simulator):
        does: Any = (
            _compiled({"reset": Part(world.reset), "step": Part(world.step)}),
            dict(world.settings),
            world.start_value,
        )
    elif isinstance(world, Live):
        if files:
            files.note_opened_unseen()
        does = world.replay, files and files.digest(), _unread_code(world, files)
    else:
        does = [[getattr(model, field.name) for field in fields(model)] for model in (world, *task.changes.values())]
    does = does, list(task.changes), task.features
    return data_digest((does, repr([*task.states]), repr([*task.actions]), float(task.gamma), repr(task.layout)))


def family_digest(maker: Maker, files: OwnFiles | None) -> str:
    """A few draws, and the code that makes them all."""
    sample = [task_digest(maker.task(0, trial), files) for trial in (*range(SAMPLE), 0)]
    if sample[0] != sample[-1]:
        raise McexpError(
            f"{maker.env.place} gives two tasks for one trial, so no run could be repeated; draw all chance from `rng`"
        )
    return data_digest((sample, code_digest(maker.env, files)))


def code_digest(part: Part, files: OwnFiles | None) -> str:
    """Of an ordinary Python function, as far as it leads through the user's own files."""

    def is_own(module: str) -> bool:
        return bool(files and Path(getattr(sys.modules.get(module), "__file__", None) or "") in files.code)

    return Description(part.function, is_own).digest


def method_digests(method: Method, groups: Collection[str]) -> dict[str, str]:
    """For each of `groups` that is part of the method."""
    parts: Mapping[str, Any] = {"algorithm": method.update} | vars(method)
    return {
        group: data_digest(method.arrays[group])
        if group in method.arrays
        else _compiled(family_of(parts[group], group))
        for group in groups
        if group in parts
    }


def data_digest(data: Any) -> str:
    return Description(data, lambda module: False).digest


def _compiled(family: Mapping[str, Part]) -> str:
    """mcexp's own functions are only named: the results version answers for them."""
    values = tuple((kind, part.function, repr(part.tables)) for kind, part in family.items())
    described = Description(values, lambda module: module.partition(".")[0] not in {"mcexp", *KNOWN_TO_NUMBA})
    for function in described.drawing:
        raise McexpError(
            f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}: {function.__name__} uses a "
            "global random generator, so no run could be repeated; draw all chance from `rng`"
        )
    return described.digest


def _unread_code(world: Live, files: OwnFiles | None) -> Any:
    """What defines a stepped environment besides the job's own files: a notebook's cells, an installed package."""

    def file_of(module: str) -> str:
        return "" if module == "__main__" else getattr(sys.modules.get(module), "__file__", None) or ""

    def is_in_memory_alone(module: str) -> bool:
        if module.partition(".")[0] in {"mcexp", "gymnasium", *KNOWN_TO_NUMBA}:
            return False
        file = file_of(module)
        return not file or not (is_library(file) or (files and Path(file) in files.code))

    kinds = [base for kind in world.code if isinstance(kind, type) for base in kind.__mro__]
    for kind in (kind for kind in kinds if files and Path(file_of(kind.__module__)) in files.code):
        if getattr(sys.modules[kind.__module__], kind.__qualname__, kind) is not kind:
            raise McexpError(
                f"{kind.__name__} was registered by an earlier import of {kind.__module__}, which may have changed "
                "since; let the module call gymnasium.register every time"
            )
    modules = sorted({kind.__module__ for kind in kinds if not kind.__module__.startswith(("gymnasium.", "typing"))})
    installed = [file for file in map(file_of, modules) if file.endswith(".py") and is_library(file)]
    return Description(world.code, is_in_memory_alone).digest, [digest_source(Path(f).read_bytes()) for f in installed]
