"""Hydra's own part of a config, the node `hydra`, as it stands for one job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf, flag_override, open_dict

from mcexp.config.overrides import key_of


def with_hydra(data: dict[str, Any], master: DictConfig, words: Sequence[str], number: int) -> DictConfig:
    """`data` beside a copy of `master.hydra`, for the job that has these overrides and this place in its sweep."""
    config = OmegaConf.create(data)
    with flag_override(config, "no_deepcopy_set_nodes", True):  # one copy of so large a node is enough
        config.hydra = deepcopy(master.hydra)
    hydra, style = config.hydra, config.hydra.job.config.override_dirname
    OmegaConf.set_readonly(hydra, False)
    with open_dict(hydra):
        hydra.overrides.task = list(words)
        shown = sorted(word for word in words if key_of(word) not in style.exclude_keys)
        hydra.job.override_dirname = style.item_sep.join(shown).replace("=", style.kv_sep)
        hydra.job.num, hydra.job.id = number, str(number)
        parts = {group: part for group, part in data.items() if isinstance(part, dict) and "_target_" in part}
        hydra.runtime.choices.update({group: part["name"] for group, part in parts.items() if "name" in part})
    OmegaConf.copy_cache(master, config)
    return config


@contextmanager
def as_running(config: DictConfig, is_sweep: bool) -> Iterator[None]:
    """Let `${hydra:...}` answer as it will when the job of `config` runs."""
    hydra, current = config.hydra, HydraConfig.instance()
    before = current.cfg
    current.set_config(config)
    try:
        folder = Path(hydra.sweep.dir, str(hydra.sweep.subdir)) if is_sweep else Path(hydra.run.dir)
        OmegaConf.set_readonly(hydra, False)
        hydra.runtime.output_dir = str(folder.absolute())
        current.set_config(config)
        yield
    finally:
        current.cfg = before
