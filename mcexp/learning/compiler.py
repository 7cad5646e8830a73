"""Plain functions in, one machine-code kernel out. Built-in parts and users' parts take this same road."""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.extending import register_jitable

from mcexp import jit
from mcexp.errors import McexpError
from mcexp.learning import native, pipeline, primitives

_KNOWN_TO_NUMBA = {*sys.stdlib_module_names, "numpy", "numba", "scipy"}
_kernels: dict[str, Any] = {}
_compiled_as: dict[FunctionType, list[str]] = {}
_lock = threading.Lock()


def compiled(entry: Callable[..., Any], constants: Mapping[str, Any], example: Sequence[Any]) -> Any:
    """`entry` and all it calls, compiled for arguments like `example`, with `constants` among its globals.

    Numba's disk cache would not notice an edit to a callee, so the kernel is named by a digest of them all.
    """
    assert isinstance(entry, FunctionType)
    function = FunctionType(entry.__code__, {**entry.__globals__, **constants}, entry.__name__)
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    signature = tuple(map(numba.typeof, example))
    reached: list[FunctionType] = []
    description = [_native_source(), *map(str, signature), *_describe(function, reached)]
    digest = hashlib.sha256("\n".join(description).encode()).hexdigest()[:24]
    with _lock:
        if digest not in _kernels:
            for callee in reached[1:]:
                _refuse_changed(callee)
                _make_callable(callee)
            function.__qualname__ = f"{entry.__name__}_{digest}"
            kernel: Any = jit.kernel(function, pipeline_class=pipeline.Pipeline)
            kernel.compile(signature)
            _kernels[digest] = kernel.overloads[signature].entry_point
    return _kernels[digest]


@cache
def _native_source() -> str:
    return "".join(
        Path(str(file)).read_text(encoding="utf-8") for file in (native.__file__, pipeline.__file__, __file__)
    )


def _refuse_changed(function: FunctionType) -> None:
    """Numba freezes a function's globals when it first compiles it, and would go on using their old values."""
    if not function.__module__.startswith("mcexp."):
        now = list(_describe(function, []))
        if _compiled_as.setdefault(function, now) != now:
            raise McexpError(
                f"a global that {function.__name__} reads has changed since it was compiled; make it a setting"
            )


@cache
def _make_callable(function: FunctionType) -> None:
    """Users' code may allocate arrays and has its indices checked. Ours needs neither."""
    theirs = not function.__module__.startswith("mcexp.")
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    returns_array = "ndarray" in str(function.__annotations__.get("return")).lower()  # Numba then insists on counts
    register_jitable(_nrt=theirs or returns_array, boundscheck=theirs, pipeline_class=pipeline.Pipeline, **options)(
        function
    )


def _describe(value: Any, reached: list[FunctionType], names: Sequence[str] = ()) -> Iterator[str]:
    """Everything about `value` that can change the machine code. Plain functions are added to `reached`."""
    if isinstance(value, Dispatcher):
        value = value.py_func
    if isinstance(value, FunctionType) and not _is_native(value.__module__):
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
