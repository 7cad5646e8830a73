"""Check settings against annotations, and convert them: a function's signature is its schema."""

import difflib
import inspect
import math
import types
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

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


def checked(given: Mapping[str, Any], schema: Mapping[str, inspect.Parameter], prefix: str) -> dict[str, Any]:
    """Every setting of `schema`, from `given` or else its default, as plain data."""
    for key in given:
        if key not in schema:
            raise McexpError(f"{prefix}{key} is not a setting; {suggestion(key, schema, prefix)}")
    values = {}
    for key, parameter in schema.items():
        value = given.get(key, parameter.default)
        if value is parameter.empty or value == "???":  # Hydra's mark for a required value
            raise McexpError(f"{prefix}{key} has no value; give it as {prefix}{key}=...")
        try:
            values[key] = _converted(value, parameter.annotation)
        except (TypeError, OverflowError):
            raise McexpError(f"{prefix}{key} must be {described(parameter.annotation)}, not {value!r}") from None
    return values


def suggestion(typed: str, known: Iterable[str], prefix: str = "") -> str:
    known = list(known)
    if close := difflib.get_close_matches(str(typed).lower(), known, n=1):
        return f"did you mean {prefix}{close[0]}?"
    return f"use one of {', '.join(prefix + name for name in known)}" if known else "this option has none"


def described(kind: Any) -> str:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return f"{described(inner[0])} that is {inner[1]}"
    if origin is Literal:
        return f"one of {', '.join(map(str, inner))}"
    if origin in (Union, types.UnionType):
        return ", or ".join(map(described, inner))
    if origin is tuple and Ellipsis not in inner:
        return f"a list of {'; '.join(map(described, inner))}"
    if origin in (list, tuple):
        return f"a list, each item {described(inner[0])}"
    return _NAMES.get(origin or kind, "plain data with finite numbers")


def alternatives(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, types.UnionType) else (kind,)


def _converted(value: Any, kind: Any) -> Any:
    """Raises TypeError where `value` is not of this kind."""
    origin, inner = get_origin(kind), get_args(kind)
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
    is_list = isinstance(value, list | tuple)
    if len(options := alternatives(kind)) > 1:
        for option in options:
            try:
                return _converted(value, option)
            except TypeError:
                continue
    elif origin is Annotated:
        if (number := _converted(value, inner[0])) in inner[1]:
            return number
    elif origin is Literal:
        if value in inner:
            return value
    elif origin is tuple and Ellipsis not in inner:
        if is_list and len(value) == len(inner):
            return list(map(_converted, value, inner))
    elif origin in (list, tuple):
        if is_list:
            return [_converted(item, inner[0]) for item in value]
    elif kind in (int, float):
        if is_number and (kind is float or value == int(value)):  # 1e5 is a whole number
            return kind(value)
    elif (origin or kind) in _NAMES:
        if isinstance(value, str if kind is Path else origin or kind):
            return value
    elif is_list:
        return [_converted(item, Any) for item in value]
    elif is_number or isinstance(value, str | bool | dict | None):
        return value
    raise TypeError
