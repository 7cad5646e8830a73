"""Plain functions in, one machine-code kernel out. Built-in parts and users' parts take this same road."""

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from mcexp import jit
from mcexp.engine.compile import native, pipeline, primitives, references
from mcexp.engine.compile.description import KNOWN_TO_NUMBA, Description
from mcexp.errors import McexpError

_kernels: dict[str, Any] = {}
_compiled_as: dict[FunctionType, str] = {}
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
    description = Description((function, _native_source(), *map(str, signature)), _is_ours_to_compile)
    digest = description.digest[:24]
    with _lock:
        if digest not in _kernels:
            for callee in description.functions[1:]:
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
        Path(str(file)).read_text(encoding="utf-8")
        for file in (native.__file__, pipeline.__file__, references.__file__, __file__)
    )


def _refuse_changed(function: FunctionType) -> None:
    """Numba freezes a function's globals when it first compiles it, and would go on using their old values."""
    if not function.__module__.startswith("mcexp."):
        now = Description(function, _is_ours_to_compile).visible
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


def _is_ours_to_compile(module: str) -> bool:
    return module != primitives.__name__ and module.partition(".")[0] not in KNOWN_TO_NUMBA
