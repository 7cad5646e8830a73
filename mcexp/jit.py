"""Numba, set up the same way for every kernel."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile `function` to run without the GIL, cached on disk wherever a folder is writable.

    Numba only notices edits to the kernel's own file, so keep its callees there, or put their digest in
    its `__qualname__`.
    """
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True, **options)
    except RuntimeError:
        return numba.njit(function, nogil=True, error_model="numpy", **options)
