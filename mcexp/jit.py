"""Numba, set up the same way for every kernel."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys

from mcexp.garbage import collecting_later

MOST_WAIT = 30  # seconds


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile `function` to run without the GIL, cached on disk wherever a folder is writable.

    The cache only notices edits to the kernel's own file, so keep its callees there, or put their digest in
    its `__qualname__`.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    assert isinstance(function, FunctionType)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(function, **options)
    with suppress(OSError):  # the function has no file
        dispatcher._cache = _Cache(function)  # as `cache=True` does, which takes no class of ours
        dispatcher.compile = partial(_in_turn, function, dispatcher.compile)
    return dispatcher


def _in_turn(function: FunctionType, compile: Callable[[Any], Any], signature: Any) -> Any:
    """A process waits for a kernel that another is compiling, and then finds it in the cache."""
    from filelock import FileLock

    with ExitStack() as stack, collecting_later():
        with suppress(Exception):  # no folder can be written or locked, or the other process has been stopped
            lock = Path(FunctionCache(function).cache_path, f"{function.__qualname__}.lock")
            stack.enter_context(FileLock(lock).acquire(MOST_WAIT, poll_interval=0.01))
        return compile(signature)


class _Cache(NullCache):
    """Numba's disk cache, made unable to stop a run or to hand out the wrong machine code.

    Numba numbers a function's entries in the order they come, so two writers can take one number, and it runs
    whatever bytes it finds. Here an entry is named by all that decides it, and is read only if its seal fits.
    """

    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self._source = Path(function.__code__.co_filename).read_bytes()  # now, since it may be edited later

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            entry, seal = self._entry(signature, context)
            if seal.read_bytes() == _checksum(seal):
                rtsys.initialize(context)  # `load_overload` would also set the compiler up, for a third of a second
                return entry._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            entry, seal = self._entry(signature, compiled.target_context)
            entry.flush()  # its index may be damaged
            entry.save_overload(signature, compiled)
            seal.write_bytes(_checksum(seal))

    def _entry(self, signature: Any, context: Any) -> tuple[FunctionCache, Path]:
        function, processor = self._function, context.codegen().magic_tuple()
        decisive = (function.__qualname__, self._source, str(signature), processor, numba.__version__, sys.version)
        namesake = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
        namesake.__qualname__ = f"{function.__name__}_{hashlib.sha256(repr(decisive).encode()).hexdigest()[:24]}"
        entry = FunctionCache(namesake)
        return entry, Path(entry.cache_path, f"{namesake.__qualname__}.seal")


def _checksum(seal: Path) -> bytes:
    """Of the index and the machine code that share the seal's name."""
    files = sorted(seal.parent.glob(f"*.{seal.stem}-*.nb[ic]"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest().encode()
