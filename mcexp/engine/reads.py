"""What a part's code can read, through its helpers too. A setting that it cannot read cannot matter."""

import dis
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from mcexp.engine.agent import set_value
from mcexp.engine.compile.description import KNOWN_TO_NUMBA, Description
from mcexp.engine.part import Part, update_kind
from mcexp.schema import arguments


def uses_step_size(part: Part) -> bool:
    return any(name == "step_size" for _, name in _attributes(part.function))


def sets_values(update: Part) -> bool:
    return set_value in _reached(update.function)


def uses_visits(update: Part) -> bool:
    """A helper may call its episode anything, so only `agent.visits` is known to be something else."""
    return any(name == "visits" and owner != "agent" for owner, name in _attributes(update.function))


def completes_episodes(update: Part) -> bool:
    """Whether the rule looks past a capped episode's last step."""
    if update_kind(update) == "after_step":
        return update.takes("next_state", "next_action", "expected_next_q")
    return any(name == "last_state" for _, name in _attributes(update.function))


@lru_cache(maxsize=32)
def variables(function: Callable[..., Any]) -> frozenset[str]:
    """The names that a function's own body mentions, its arguments among them if it uses them."""
    if hasattr(function, "__wrapped__"):  # its decorator may hand on, or use, any of them
        return frozenset(arguments(function))
    names = {name for step in dis.get_instructions(function) for name in _operands(step)}
    return frozenset(function.__code__.co_varnames if names & {"locals", "vars"} else names)


@lru_cache(maxsize=32)
def _attributes(function: FunctionType) -> frozenset[tuple[Any, str]]:
    """(owner, name) for each `owner.name` in the function, and in all that it can call."""
    found = set()
    for caller in _reached(function):
        steps = [step for code in _nested(caller.__code__) for step in dis.get_instructions(code)]
        for before, step in pairwise(steps):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST") and isinstance(step.argval, str):
                found.add((_operands(before)[-1], step.argval))
    return frozenset(found)


def _reached(function: Callable[..., Any]) -> list[FunctionType]:
    return Description(function, lambda module: module.partition(".")[0] not in KNOWN_TO_NUMBA).functions


def _operands(step: dis.Instruction) -> tuple[Any, ...]:
    """From Python 3.13, one instruction may name two variables."""
    return step.argval if isinstance(step.argval, tuple) and step.argval else (step.argval,)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for literal in code.co_consts:
        if isinstance(literal, CodeType):
            yield from _nested(literal)
