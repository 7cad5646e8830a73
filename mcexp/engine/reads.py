"""What a part's code can read, through its helpers too. A setting that it cannot read cannot matter."""

import dis
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from mcexp.engine.agent import set_value, write
from mcexp.engine.compile.description import KNOWN_TO_NUMBA, Description
from mcexp.engine.features import features_of
from mcexp.engine.part import Part
from mcexp.engine.simulation import simulate
from mcexp.schema import arguments


def uses_step_size(*parts: Part) -> bool:
    return any(name == "step_size" for _, name in _all_attributes(parts))


def uses_features(*parts: Part) -> bool:
    has_axis = any("feature" in shape.axes for part in parts for shape in part.tables.values())
    return has_axis or _calls(features_of, parts)


def simulates(*parts: Part) -> bool:
    return _calls(simulate, parts)


def writes_values(*parts: Part) -> bool:
    return _calls(write, parts)


def sets_values(*parts: Part) -> bool:
    return _calls(set_value, parts)


def uses_visits(*parts: Part) -> bool:
    """A helper may call its episode anything, so only `agent.visits` is known to be something else."""
    if any(part.is_offline for part in parts):
        return parts[0].function.__name__ != "fitted_q"  # a model is made of every step
    return any(name == "visits" and owner != "agent" for owner, name in _all_attributes(parts))


def completes_episodes(*parts: Part) -> bool:
    """Whether a rule looks past a capped episode's last step."""
    looks = any(part.is_offline or part.takes("next_state", "next_action", "expected_next_q") for part in parts)
    return looks or any(name == "last_state" for _, name in _all_attributes(parts))


def _calls(function: Callable[..., Any], parts: Sequence[Part]) -> bool:
    return any(function in _reached(part.function) for part in parts)


def _all_attributes(parts: Sequence[Part]) -> Iterator[tuple[Any, str]]:
    return (attribute for part in parts for attribute in _attributes(part.function))


@lru_cache(maxsize=64)
def variables(function: Callable[..., Any]) -> frozenset[str]:
    """The names that a function's own body mentions, its arguments among them if it uses them."""
    if hasattr(function, "__wrapped__"):  # its decorator may hand on, or use, any of them
        return frozenset(arguments(function))
    names = {name for step in dis.get_instructions(function) for name in _operands(step)}
    return frozenset(function.__code__.co_varnames if names & {"locals", "vars"} else names)


@lru_cache(maxsize=64)
def _attributes(function: FunctionType) -> frozenset[tuple[Any, str]]:
    """(owner, name) for each `owner.name` in the function, and in all that it can call."""
    found = set()
    for caller in _reached(function):
        steps = [step for code in _nested(caller.__code__) for step in dis.get_instructions(code)]
        for before, step in pairwise(steps):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_CONST") and isinstance(step.argval, str):
                found.add((_operands(before)[-1], step.argval))
    return frozenset(found)


@lru_cache(maxsize=64)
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
