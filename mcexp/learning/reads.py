"""What a part's code can read, through its helpers too. A setting that it cannot read cannot matter."""

import dis
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

from mcexp.learning.recipe import Part, update_kind

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "scipy"}


def uses_step_size(part: Part) -> bool:
    return any(name == "step_size" for _, name in _attributes(part.function))


def uses_visits(update: Part) -> bool:
    """A helper may call its episode anything, so only `agent.visits` is known to be something else."""
    return any(name == "visits" and owner != "agent" for owner, name in _attributes(update.function))


def completes_episodes(update: Part) -> bool:
    """Whether the rule looks past a capped episode's last step."""
    if update_kind(update) == "after_step":
        return update.takes("next_state", "next_action", "expected_next_q")
    return any(name == "last_state" for _, name in _attributes(update.function))


@lru_cache(maxsize=256)
def variables(function: Callable[..., Any]) -> frozenset[str]:
    """The names that a function's own body mentions, its arguments among them if it uses them."""
    names = {name for step in dis.get_instructions(function) for name in _operands(step)}
    return frozenset(function.__code__.co_varnames if names & {"locals", "vars"} else names)


@lru_cache(maxsize=256)
def _attributes(function: FunctionType) -> frozenset[tuple[Any, str]]:
    """(owner, name) for each `owner.name` in the function, and in all that it can call."""
    found, reached = set(), [function]
    for caller in reached:  # which grows meanwhile
        steps = [step for code in _nested(caller.__code__) for step in dis.get_instructions(code)]
        names = {step.argval for step in steps if isinstance(step.argval, str)}
        for before, step in pairwise(steps):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST") and step.argval in names:
                found.add((_operands(before)[-1], step.argval))
        used = [caller.__globals__[name] for name in names & caller.__globals__.keys()]
        cells = [cell.cell_contents for cell in caller.__closure__ or ()]
        reached += set(_functions((*used, *cells, caller.__defaults__), names)) - set(reached)
    return frozenset(found)


def _functions(value: Any, names: set[str]) -> Iterator[FunctionType]:
    """The functions in a value: itself, those in a tuple, or a module's that have one of these names."""
    if isinstance(value, ModuleType):
        if _is_followed(value.__name__):
            for name in names & vars(value).keys():
                yield from _functions(vars(value)[name], names - {name})
    elif isinstance(value, tuple):
        for member in value:
            yield from _functions(member, names)
    elif isinstance(function := getattr(value, "py_func", value), FunctionType) and _is_followed(function.__module__):
        yield function


def _is_followed(module: str | None) -> bool:
    return str(module).partition(".")[0] not in _LIBRARIES


def _operands(step: dis.Instruction) -> tuple[Any, ...]:
    """From Python 3.13, one instruction may name two variables."""
    return step.argval if isinstance(step.argval, tuple) and step.argval else (step.argval,)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for literal in code.co_consts:
        if isinstance(literal, CodeType):
            yield from _nested(literal)
