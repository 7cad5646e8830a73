"""Check settings against annotations, and convert them: a function's signature is its schema."""

import difflib
import inspect
import math
import types
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from mcexp.bounds import Between, Option
from mcexp.errors import McexpError

_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    Path: "a file's path",
    dict: "a mapping",
    type(None): "null",
}


@cache
def arguments(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function, eval_str=True).parameters
    except NameError as error:
        raise McexpError(
            f"the annotations of {function.__name__} are its schema, so import {error.name} at run time"
        ) from None


def checked(given: Mapping[str, Any], schema: Mapping[str, inspect.Parameter], prefix: str) -> dict[str, Any]:
    """Every setting of `schema`, from `given` or else its default, as plain data."""
    for key in given:
        if key not in schema:
            raise McexpError(f"{prefix}{key} is not a setting; {suggestion(key, schema, prefix)}")
    values = {}
    for key, parameter in schema.items():
        value = _plain(given.get(key, parameter.default))
        if value is parameter.empty or value == "???":  # Hydra's mark for a required value
            raise McexpError(f"{prefix}{key} has no value; give it as {prefix}{key}=...")
        try:
            values[key] = _as_plain_data(_validator(parameter.annotation)(value), value)
        except ValueError:
            raise McexpError(f"{prefix}{key} must be {described(parameter.annotation)}, not {value!r}") from None
    return values


def as_annotated(value: Any, kind: Any) -> Any:
    """A checked setting as its function expects it: a tuple for a list, an Enum's member for its value."""
    return kind[value] if is_option(kind) else _validator(kind)(value)


def suggestion(typed: str, known: Iterable[str], prefix: str = "") -> str:
    known = list(known)
    if close := difflib.get_close_matches(str(typed).lower(), known, n=1):
        return f"did you mean {prefix}{close[0]}?"
    return f"use one of {', '.join(prefix + name for name in known)}" if known else "this option has none"


def described(kind: Any) -> str:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return f"{described(inner[0])} that is {inner[1] if isinstance(inner[1], Between) else 'within its bounds'}"
    if origin is Literal or is_option(kind):
        return f"one of {', '.join(map(str, inner or kind.__members__))}"
    if origin in (Union, types.UnionType):
        return ", or ".join(map(described, inner))
    if origin is tuple and Ellipsis not in inner:
        return f"a list of {'; '.join(map(described, inner))}"
    if origin in (list, tuple) and inner:
        return f"a list, each item {described(inner[0])}"
    return _NAMES.get(origin or kind, "plain data with finite numbers")


def is_option(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Option)


def alternatives(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, types.UnionType) else (kind,)


@cache
def _validator(kind: Any) -> Callable[[Any], Any]:
    from pydantic import PydanticUserError, TypeAdapter  # here, so that a misspelt key need not wait for it

    try:
        return TypeAdapter(kind).validate_python
    except PydanticUserError:  # no annotation, or one such as an array's
        return lambda value: value


def _plain(value: Any) -> Any:
    """What Python callers, and functions' defaults, give in place of plain data."""
    if isinstance(value, Enum):
        return value.name if isinstance(value, Option) else value.value
    return str(value) if isinstance(value, Path) else value.tolist() if hasattr(value, "tolist") else value


def _as_plain_data(value: Any, given: Any) -> Any:
    """What pydantic made of `given`, in a form that can be stored. Raises ValueError where it was too lenient."""
    if isinstance(value, list | tuple) and isinstance(given, list | tuple):
        return list(map(_as_plain_data, value, given))
    is_swapped = isinstance(value, bool) != isinstance(given, bool) and not isinstance(given, str)  # true for 1
    if is_swapped or (isinstance(value, float) and not math.isfinite(value)):
        raise ValueError
    if isinstance(value, int | float | str | None) and not isinstance(value, Enum):
        return value
    if isinstance(given, int | float | str | list | dict):  # a path or a mapping stays as it was given
        return given
    raise ValueError
