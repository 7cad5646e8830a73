"""The user's code must make the same thing twice, in this process and in any other."""

from contextlib import suppress
from dataclasses import fields
from typing import Any

from mcexp.config.assembly import Assembly, assemble, times_made
from mcexp.config.behaviour import data_digest
from mcexp.config.files import named_modules
from mcexp.config.making import Maker, build_method
from mcexp.engine.method import Method
from mcexp.errors import McexpError
from mcexp.files.own_code import OwnFiles
from mcexp.files.set_order import makes_sets
from mcexp.mdp.task import Task

_passed: set[str] = set()


def refuse_unrepeatable(assembly: Assembly) -> None:
    made = data_digest(assembly.repeatable)
    if not assembly.files or assembly.settings.debug or made in _passed:
        return
    if times_made[made] == 1:
        _refuse_unseeded(assembly, assembly.files)
    if any(makes_sets(read.content or b"") for read in assembly.files.code.values()):
        _refuse_set_order(assembly)
    _passed.add(made)


def _refuse_unseeded(assembly: Assembly, files: OwnFiles) -> None:
    first, twin = assembly.repeatable, assemble(assembly.asked)
    if twin.files and twin.files.digest() == files.digest():  # otherwise a file was saved meanwhile
        for group in (group for group in first if twin.repeatable[group] != first[group]):
            raise McexpError(
                f"{group}={assembly.settings.config.get(group, {}).get('name', first[group])} comes out differently "
                "each time that it is made, so no run could be repeated; seed what it draws, as with "
                "np.random.default_rng(0)"
            )


def _refuse_set_order(assembly: Assembly) -> None:
    asked, ours = assembly.asked, _as_data(assembly.task, assembly.method)
    theirs = ours
    with suppress(McexpError), OwnFiles(asked.folders, named_modules(asked), reverses_sets=True).in_use():
        task = Maker(asked).task(0, 0)  # which fails if Numba is to compile one of those sets
        theirs = _as_data(task, build_method(asked, task))
    for group in (group for group in ours if theirs[group] != ours[group]):
        raise McexpError(
            f"{group}={asked.config[group]['name']} depends on the order of a set, which Python changes in every "
            "process, so no run could be repeated; use a list, or put sorted() around the set"
        )


def _as_data(task: Task, method: Method) -> dict[str, str]:
    model = task.model
    does: Any = (
        [getattr(model, field.name) for field in fields(model)] if model else getattr(task.dynamics, "replay", "")
    )
    made = {"env": (does, repr([*task.states]), repr([*task.actions]))}
    return {group: data_digest(data) for group, data in (made | method.arrays).items()}
