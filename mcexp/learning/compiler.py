"""Plain functions in, one machine-code kernel out. Built-in parts and users' parts take this same road."""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.extending import register_jitable

from mcexp import jit
from mcexp.learning import native, primitives
from mcexp.learning.recipe import OFFERS, Part, arguments

_KNOWN_TO_NUMBA = {*sys.stdlib_module_names, "numpy", "numba", "scipy"}
_kernels: dict[str, Any] = {}
_lock = threading.Lock()


def adapter(part: Part, kind: str, tables: Sequence[str] = ()) -> Callable[..., Any]:
    """`part` behind the one signature that the loop calls: `(settings, own, *OFFERS[kind])`.

    `settings` is `settings_of(part)`, and `own` holds the tables named by `tables`.
    """
    sources = {name: name for name in OFFERS[kind]}
    sources |= {name: f"settings[{i}]" for i, name in enumerate(_setting_names(part))}
    sources |= {name: f"own[{tables.index(name)}]" for name in part.tables}
    passed = ", ".join(f"{name}={sources[name]}" for name in arguments(part.function) if name in sources)
    offers = ", ".join(OFFERS[kind])
    return _defined(f"def {kind}(settings, own, {offers}): return part({passed})", part=part.function)


def giving(functions: NamedTuple) -> Callable[[], Any]:
    """A function that returns `functions`. Numba can build a tuple of functions, but cannot be handed one."""
    fields = ", ".join(functions._fields)
    return _defined(f"def giving(): return Kind({fields})", Kind=type(functions), **functions._asdict())


def settings_of(part: Part) -> tuple[Any, ...]:
    """Settings are arguments, not constants, so that sweeping one compiles nothing."""
    return tuple(part.settings[name] for name in _setting_names(part))


def compiled(entry: Callable[..., Any], constants: Mapping[str, Any], example: Sequence[Any]) -> Any:
    """`entry` and all it calls, compiled for arguments like `example`, with `constants` among its globals.

    Numba's disk cache would not notice an edit to a callee, so the kernel is named by a digest of them all.
    """
    assert isinstance(entry, FunctionType)
    function = FunctionType(entry.__code__, {**entry.__globals__, **constants}, entry.__name__)
    signature = tuple(map(numba.typeof, example))
    reached: list[FunctionType] = []
    description = [_native_source(), *map(str, signature), *_describe(function, reached)]
    digest = hashlib.sha256("\n".join(description).encode()).hexdigest()[:24]
    with _lock:
        if digest not in _kernels:
            for callee in reached[1:]:
                _make_callable(callee)
            function.__qualname__ = f"{entry.__name__}_{digest}"
            kernel: Any = jit.kernel(function)
            kernel.compile(signature)
            _kernels[digest] = kernel.overloads[signature].entry_point
    return _kernels[digest]


def _setting_names(part: Part) -> list[str]:
    return [name for name in arguments(part.function) if name in part.settings]


@cache
def _defined(source: str, **names: Any) -> Callable[..., Any]:
    namespace = {"__name__": __name__, **names}
    exec(source, namespace)
    return namespace.popitem()[1]


@cache
def _native_source() -> str:
    return Path(native.__file__).read_text(encoding="utf-8") + Path(__file__).read_text(encoding="utf-8")


@cache
def _make_callable(function: FunctionType) -> None:
    """Users' code may allocate arrays and has its indices checked. Ours needs neither."""
    theirs = not function.__module__.startswith("mcexp.")
    options = {
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "error_model": "numpy",
    }
    returns_array = (
        "ndarray" in str(function.__annotations__.get("return")).lower()
    )  # Numba then insists on counts
    register_jitable(_nrt=theirs or returns_array, boundscheck=theirs, **options)(function)


def _describe(value: Any, reached: list[FunctionType], names: Sequence[str] = ()) -> Iterator[str]:
    """Everything about `value` that can change the machine code. Plain functions are added to `reached`."""
    if isinstance(value, Dispatcher):
        yield from _describe_function(value.py_func, reached)
    elif isinstance(value, FunctionType) and not _is_native(value.__module__):
        yield value.__qualname__
        if value in reached:
            yield str(reached.index(value))
        else:
            reached.append(value)
            yield from _describe_function(value, reached)
    elif isinstance(value, ModuleType) and not _is_native(value.__name__):
        for name in names:
            if name in vars(value):
                yield from _describe(vars(value)[name], reached, [other for other in names if other != name])
    elif isinstance(value, tuple):
        for member in value:
            yield from _describe(member, reached)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, type):
        yield f"{value.__qualname__} {getattr(value, '_fields', '')} {getattr(value, '__members__', '')}"
    else:
        yield getattr(value, "__name__", None) or repr(value)


def _describe_function(function: FunctionType, reached: list[FunctionType]) -> Iterator[str]:
    names: list[str] = []
    for code in _nested(function.__code__):
        literals = [literal for literal in code.co_consts if not isinstance(literal, CodeType)]
        yield f"{code.co_code.hex()} {literals} {code.co_names} {code.co_varnames}"
        names += code.co_names
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for value in (*used, *(cell.cell_contents for cell in function.__closure__ or ()), function.__defaults__):
        yield from _describe(value, reached, names)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for literal in code.co_consts:
        if isinstance(literal, CodeType):
            yield from _nested(literal)


def _is_native(module: str) -> bool:
    return module == primitives.__name__ or module.partition(".")[0] in _KNOWN_TO_NUMBA
