"""What some functions and values do, as a digest: their instructions and constants, but no comment or line number."""

import dis
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from functools import lru_cache, partial
from numbers import Number
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mcexp.files.digests import digest, digest_json
from mcexp.files.own_code import active

KNOWN_TO_NUMBA = {*sys.stdlib_module_names, "numpy", "numba", "scipy"}
_PLAIN = Number, str, bytes, range, slice, PurePath, np.generic, np.dtype, type(None), type(...)
_PADDING = "NOP", "EXTENDED_ARG"


class Description:
    """Follows globals, closures and defaults. Code from a module that `looks_into` rejects is only named."""

    def __init__(self, value: Any, looks_into: Callable[[str], bool]) -> None:
        self.functions: list[FunctionType] = []  # all that were looked into, in the order met
        self.drawing: list[FunctionType] = []  # those that use a global random generator
        self._looks_into = looks_into
        self._numbers: dict[int, tuple[int, Any]] = {}  # by id; the value is kept, so that its id is not reused
        self._waiting: deque[Iterator[str]] = deque([self._value(value, ())])
        self._complete, lines = True, list[str]()
        while self._waiting:
            lines += self._waiting.popleft()
        self.visible = self.digest = digest("\n".join(lines).encode(errors="backslashreplace"))[:32]
        # Numba's decorators and extensions hide code from this walk, as does any object of an unknown kind.
        theirs = any(not _home(function).startswith("mcexp.") for function in self.functions)
        if theirs and (files := active()) and (files.uses_numba or not self._complete):
            self.digest = digest_json([self.visible, files.digest()])

    def _value(self, value: Any, names: Sequence[str], within: Sequence[ModuleType] = ()) -> Iterator[str]:
        """`names` are the attributes that the code at hand may ask of a module."""
        if isinstance(value, Enum):
            yield from self._value((type(value).__name__, value.name, value.value), names)
        elif isinstance(value, _PLAIN):
            yield repr(value)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield f"{value.dtype} {value.shape} {digest(value.tobytes())}"
        elif isinstance(value, tuple):
            yield f"{getattr(value, '_fields', '')} {len(value)}"
            for member in value:
                yield from self._value(member, names)
        elif isinstance(value, set | frozenset):
            yield str(sorted(list(self._value(member, names)) for member in value))
        elif isinstance(value, ModuleType):
            yield value.__name__
            if self._looks_into(value.__name__) and value not in within:
                self._complete &= value.__name__.startswith("mcexp")  # `getattr`, or a helper, may ask it for more
                for name in filter(vars(value).__contains__, names):
                    yield from self._value(vars(value)[name], names, [*within, value])
        elif isinstance(value, FunctionType | BuiltinFunctionType | type) and not self._looks_into(_home(value)):
            yield f"{_home(value).partition('.')[0]} {value.__name__}"  # not the file, which may move
        else:
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self._numbers), value
                self._waiting.append(self._contents(value, names))
            yield f"#{self._numbers[id(value)][0]}"

    def _contents(self, value: Any, names: Sequence[str]) -> Iterator[str]:
        """Of what may contain itself."""
        inner: Any
        if isinstance(value, FunctionType):
            self.functions.append(value)
            instructions, names = _instructions(value.__code__)
            used = [value.__globals__[name] for name in names if name in value.__globals__]
            used += [cell.cell_contents for cell in value.__closure__ or ()]
            if any(_draws_globally(one, names) for one in used):
                self.drawing.append(value)
            inner = value.__name__, instructions, value.__defaults__, value.__kwdefaults__, *used
        elif isinstance(value, type) and issubclass(value, tuple | Enum):
            inner = [getattr(value, key, None) for key in ("__name__", "_fields", "_field_defaults", "__members__")]
        elif isinstance(value, type):
            members = [(key, member) for key, member in vars(value).items() if callable(member) or key[:2] != "__"]
            inner = value.__name__, value.__bases__, *members
        elif isinstance(value, Mapping | list | deque | np.ndarray):
            inner = tuple(value.items() if isinstance(value, Mapping) else value)
        elif isinstance(value, partial):
            inner = value.func, value.args, value.keywords
        elif isinstance(value, property):
            inner = value.fget
        elif hasattr(type(value), "__array__"):  # such as a DataFrame
            inner = np.asarray(value), [list(axis) for axis in getattr(value, "axes", ())]
        elif hasattr(value, "__wrapped__"):
            inner = type(value).__name__, value.__wrapped__, getattr(value, "targetoptions", None)
        elif isinstance(value, np.ufunc) and _home(value):
            inner = _home(value), value.__name__
        elif self._looks_into(_home(type(value))) and hasattr(value, "__dict__"):
            inner = type(value), vars(value)
        else:
            inner, self._complete = (type(value).__name__, str(getattr(value, "__name__", ""))), False
        yield from self._value(inner, names)


def _home(value: Any) -> str:
    return getattr(value, "__module__", None) or ""


def _draws_globally(value: Any, names: Sequence[str]) -> bool:
    if value is np:
        return "random" in names
    generator = getattr(value, "__self__", None)
    return value is np.random or value is random or isinstance(generator, random.Random | np.random.RandomState)


@lru_cache(maxsize=1024)
def _instructions(code: CodeType) -> tuple[str, list[str]]:
    """As text, with the global and attribute names in use. A docstring renumbers constants, so none is numbered."""
    listing: Any = dis.Bytecode(code)
    steps = [step for step in listing if step.opname not in _PADDING]
    offsets, names = [step.offset for step in steps], list(code.co_names)

    def place(offset: int) -> int:
        return int(np.searchsorted(offsets, offset))

    lines = [str(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])]
    for step in steps:
        argument: Any = step.argrepr or step.arg
        if step.opcode in dis.hasjrel:
            argument = place(step.argval)
        elif step.opcode in dis.hasconst:
            constant = code.co_consts[step.arg]
            argument = sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)
            if isinstance(constant, CodeType):
                argument, inner_names = _instructions(constant)
                names += inner_names
        lines.append(f"{step.opname} {argument}")
    lines += [str([place(offset) for offset in entry[:3]]) for entry in listing.exception_entries]
    return "\n".join(lines), names
