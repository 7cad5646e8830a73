"""All that mcexp needs of Hydra and its plugins beyond their public interface. Look here first after an upgrade.

mcexp cannot be a `@hydra.main` app: that runs one config for each point of a full grid, whereas mcexp merges equal
jobs, skips finished ones, and also works inside a user's own app. So it does the app's few private steps itself.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import hydra
from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra.core.config_loader import ConfigLoader
from hydra.types import HydraContext
from omegaconf import DictConfig

# 1.3 must be told not to behave like 1.1. Later versions warn if they are told.
VERSION_BASE: dict[str, Any] = {"version_base": "1.3"} if hydra.__version__.startswith("1.3.") else {}


@contextmanager
def own_version_base() -> Iterator[None]:
    """Hydra can set this global, but has no way to put back that of the user's own app."""
    base = hydra.version.VersionBase.instance()
    before = base.version_base
    if VERSION_BASE:
        hydra.version.setbase(*VERSION_BASE.values())
    try:
        yield
    finally:
        base.version_base = before


@contextmanager
def app_context(config: DictConfig, loader: Any) -> Iterator[HydraContext]:
    """What launchers and sweepers are set up with. It holds the callbacks, whose class is not public."""
    # From 1.4 an app lists what its configs may call. mcexp's name the user's own functions in any case.
    utils: Any = hydra.utils
    anything = getattr(utils, "UNSAFE_DISABLE_EXECUTION_CHECKS", None)
    allowed = {} if anything is None else {"execution_whitelist": anything}
    with own_version_base(), utils.execution_whitelist(anything) if allowed else nullcontext():
        yield HydraContext(config_loader=loader, callbacks=Callbacks(config), **allowed)


def show_info(loader: ConfigLoader, topic: str, config_name: str, overrides: list[str]) -> None:
    """`--info` has no function of its own."""
    Hydra("mcexp", loader).show_info(topic, config_name, overrides)


def submit_without_waiting(launch: Callable[[], object], submitted: list[Any]) -> None:
    """Hydra's submitit launcher keeps its jobs to itself, and gives up at the first that dies. Take them from it."""
    from submitit import AutoExecutor

    def map_array(*arguments: Any) -> Sequence[Any]:
        submitted.extend(inherited(*arguments))
        return []

    executor: Any = AutoExecutor
    inherited, executor.map_array = executor.map_array, map_array
    try:
        launch()
    finally:
        executor.map_array = inherited
