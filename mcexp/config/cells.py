"""A function that lives only in memory, as in a notebook's cell, written out as a module that can be stored."""

import ast
import dis
import inspect
import math
import sys
import tempfile
import textwrap
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mcexp import bounds, parts
from mcexp.engine.part import COMPANIONS
from mcexp.engine.tables import shape_of
from mcexp.errors import McexpError
from mcexp.files.places import is_library, is_mcexp

LARGEST_ARRAY = 1_000_000  # numbers
CONSTANTS = (int, float, str, tuple, list, dict, np.generic, np.ndarray)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mcexp-cells-")


def cell_folder() -> Path:
    """Where this process keeps such modules, each in its latest version."""
    return Path(_scratch().name).resolve()


def cell_folders() -> list[Path]:
    return [cell_folder()] if _scratch.cache_info().currsize else []


def module_source(function: FunctionType) -> str:
    """The function, its companions, and all that they use of their surroundings, as those are now."""
    module, name = _Module(function), function.__name__
    module.define(name, function)
    for companion in (f"{name}_{suffix}" for suffixes in COMPANIONS.values() for suffix in suffixes):
        if callable(found := function.__globals__.get(companion)):
            module.define(companion, found)
    return "\n\n\n".join(filter(None, ["\n".join(sorted(module.imports)), *module.definitions])) + "\n"


class _Module:
    def __init__(self, root: FunctionType) -> None:
        self.imports: set[str] = set()
        self.definitions: list[str] = []
        self._root, self._values = root, dict[str, Any]()

    def define(self, name: str, value: Any) -> None:
        if name in self._values:
            if self._values[name] is not value:
                raise self._refusal(name, "which means two things in its functions; rename one")
            return
        self._values[name], function = value, getattr(value, "py_func", value)
        if isinstance(value, ModuleType):
            self.imports.add(f"import {value.__name__}" + f" as {name}" * (name != value.__name__))
        elif aliased := next((key for key in parts.__all__ if vars(parts)[key] is value), None):
            self.imports.add(f"from mcexp.parts import {aliased}" + f" as {name}" * (name != aliased))
        elif home := self._home(value):
            self.imports.add(f"from {home} import {value.__name__}" + f" as {name}" * (name != value.__name__))
        elif isinstance(function, FunctionType) and name == function.__name__:
            self._copy(function)
        else:
            self.definitions.append(f"{name} = {self._expression(name, value)}")

    def _home(self, value: Any) -> str | None:
        """The module from which any process could import it."""
        home = getattr(value, "__module__", None) or "numpy"
        is_there = getattr(sys.modules.get(home), str(getattr(value, "__name__", "")), None) is value
        return home if is_there and value is not None and home not in ("__main__", self._root.__module__) else None

    def _copy(self, function: FunctionType) -> None:
        try:
            source = textwrap.dedent(inspect.getsource(function))
            (definition,) = ast.parse(source).body
        except (OSError, SyntaxError, ValueError):
            definition = ast.Pass()
        if not isinstance(definition, ast.FunctionDef) or definition.name != function.__name__:
            raise McexpError(f"the source of {function.__name__} cannot be found; define it in a cell or a file")
        inner = inspect.unwrap(function)
        cells = zip(inner.__code__.co_freevars, inner.__closure__ or (), strict=True)
        scope: Mapping[str, Any] = inner.__globals__ | {name: cell.cell_contents for name, cell in cells}
        # A default was worked out when the cell ran, from names that may have changed since.
        given = definition.args
        if not all(isinstance(default, ast.Constant | None) for default in (*given.defaults, *given.kw_defaults)):
            keyed = inner.__kwdefaults__ or {}
            given.defaults = [self._node("a default", value) for value in inner.__defaults__ or ()]
            given.kw_defaults = [
                self._node(one.arg, keyed[one.arg]) if one.arg in keyed else None for one in given.kwonlyargs
            ]
            source = ast.unparse(definition)
        for name in dict.fromkeys(_globals(compile(source, function.__name__, "exec", dont_inherit=True))):
            if name in scope:
                self.define(name, scope[name])
        self.definitions += self._constants_of_modules(definition, scope)
        self.definitions.append(source.rstrip())

    def _constants_of_modules(self, definition: ast.AST, scope: Mapping[str, Any]) -> list[str]:
        """A job imports the user's modules afresh, and would miss a value that a cell has given to `module.NAME`."""
        lines = []
        for node in ast.walk(definition):
            match node:
                case ast.Attribute(ast.Name(name), attribute) if isinstance(module := scope.get(name), ModuleType):
                    file, value = getattr(module, "__file__", None), getattr(module, attribute, None)
                    is_own = name in self._values and file and not (is_library(file) or is_mcexp(file))
                    if is_own and isinstance(value, CONSTANTS):
                        lines.append(f"{name}.{attribute} = {self._expression(f'{name}.{attribute}', value)}")
        return list(dict.fromkeys(lines))

    def _node(self, name: str, value: Any) -> ast.expr:
        return ast.parse(self._expression(name, value), mode="eval").body

    def _expression(self, name: str, value: Any) -> str:
        def each(items: Any) -> str:
            return "".join(f"{self._expression(name, item)}, " for item in items)

        if isinstance(value, Enum):
            return f"{self._expression(name, type(value))}[{value.name!r}]"
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU" and value.size <= LARGEST_ARRAY:
            self.imports.add("import numpy")
            return f"numpy.array({self._expression(name, value.tolist())}, {value.dtype.str!r})" + "[()]" * (
                not value.ndim
            )
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if type(value) in (bool, int, float, str, bytes, range, type(None)):
            return repr(value)
        if type(value) in (tuple, list):
            return f"({each(value)})" if type(value) is tuple else f"[{each(value)}]"
        if type(value) in (dict, set, frozenset):
            return (
                f"{type(value).__name__}([{each(value.items() if type(value) is dict else sorted(value, key=repr))}])"
            )
        if isinstance(value, PurePath):
            self.imports.add("import pathlib")
            return f"pathlib.Path({str(value)!r})"
        if shape := shape_of(value):
            self.imports |= {"import mcexp.parts", "import typing"}
            keywords = f"initial={self._expression(name, shape.initial)}, whole={shape.whole}, kept={shape.kept}"
            return f"typing.Annotated[mcexp.parts.Table, mcexp.parts.Shape({each(shape.axes)}{keywords})]"
        if isinstance(value, type) and issubclass(value, bounds.Option) and not self._home(value):
            self.imports.add("import mcexp.parts")
            return f"mcexp.parts.Option({value.__name__!r}, { {member.name: member.value for member in value} })"
        if self._home(value) or (isinstance(value, FunctionType) and value.__name__.isidentifier()):
            self.define(value.__name__, value)
            return value.__name__
        kind = (
            "lambda"
            if isinstance(value, FunctionType)
            else "class"
            if isinstance(value, type)
            else type(value).__name__
        )
        raise self._refusal(name, f"a {kind}, which cannot be stored with the run; make it in a `def`, or in a file")

    def _refusal(self, name: str, reason: str) -> McexpError:
        return McexpError(f"{self._root.__name__} uses `{name}`, {reason}")


def _globals(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _globals(step.argval)
