"""Seeded, compiled, exactly scored experiments in tabular Monte Carlo reinforcement learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mcexp.version import __version__ as __version__

if TYPE_CHECKING:
    from mcexp.api import load as load
    from mcexp.api import multirun as multirun
    from mcexp.api import run as run
    from mcexp.api import solve as solve
    from mcexp.errors import McexpError as McexpError
    from mcexp.logs.api import estimate as estimate
    from mcexp.mdp.changing import changing_task as changing_task
    from mcexp.mdp.evaluation import greedy_policy as greedy_policy
    from mcexp.mdp.occupancy import exact_return as exact_return
    from mcexp.mdp.rules import Normal as Normal
    from mcexp.mdp.rules import finite_task as finite_task
    from mcexp.mdp.task import Simulator as Simulator
    from mcexp.mdp.task import Task as Task
    from mcexp.result import Result as Result
    from mcexp.studies import compare as compare
    from mcexp.studies import plot as plot
    from mcexp.studies import results as results


# Imported on first use, so that `mcexp --help` waits for neither Numba nor MLflow.
_HOMES = {
    "compare": "mcexp.studies",
    "results": "mcexp.studies",
    "estimate": "mcexp.logs.api",
    "load": "mcexp.api",
    "multirun": "mcexp.api",
    "plot": "mcexp.studies",
    "McexpError": "mcexp.errors",
    "Simulator": "mcexp.mdp.task",
    "Task": "mcexp.mdp.task",
    "finite_task": "mcexp.mdp.rules",
    "Normal": "mcexp.mdp.rules",
    "changing_task": "mcexp.mdp.changing",
    "exact_return": "mcexp.mdp.occupancy",
    "greedy_policy": "mcexp.mdp.evaluation",
    "Result": "mcexp.result",
    "run": "mcexp.api",
    "solve": "mcexp.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mcexp' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
