"""Seeded, compiled, exactly scored experiments in tabular Monte Carlo reinforcement learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcexp.errors import McexpError as McexpError

__version__ = "0.1.0"

# Imported on first use, so that `mcexp --help` waits for neither Numba nor MLflow.
_HOMES = {
    "McexpError": "mcexp.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mcexp' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
