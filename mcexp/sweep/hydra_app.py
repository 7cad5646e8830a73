"""Hydra's side of a command: its own config, callbacks and plugins, fed with ready-composed jobs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.utils import env_override, run_job
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from mcexp.config.composition import Composer
from mcexp.config.jobs import Job
from mcexp.config.library import PRIMARY
from mcexp.config.overrides import is_hydra, words_of

_TICKET = "hydra.mcexp_job="  # launchers leave words that begin with `hydra.` out of their logs


def hydra_loader(composer: Composer) -> ConfigLoaderImpl:
    loader = ConfigLoaderImpl(composer.library.search_path)
    loader.repository = composer.library
    return loader


def hydra_config(words: Sequence[str], job: Job, composer: Composer) -> DictConfig:
    """The `hydra` node that the command's words and files ask for, beside one job's settings."""
    groups = [key for key in job.overrides if key in ("experiment", "algorithm", "env") and job.overrides[key]]
    overrides = words_of({key: job.overrides[key] for key in groups}) + [w for w in words if is_hydra(w)]
    composed = hydra_loader(composer).load_configuration(PRIMARY, overrides, RunMode.MULTIRUN)
    for text in ("help", "hydra_help"):  # Hydra copies this node several times a job
        composed.hydra[text].template = ""
    if "params" in composed.hydra.sweeper:
        composed.hydra.sweeper.params = None  # already part of the jobs, or of a search's space
    return _with_hydra(_without_address(job.raw), composed, words_of(job.overrides))


def ticket(job: Job) -> list[str]:
    """A job in the form that launchers carry: its overrides, and its composed config as one more."""
    return [*words_of(job.overrides), _TICKET + yaml.safe_dump(_without_address(job.raw), sort_keys=False)]


class TicketLoader(ConfigLoaderImpl):
    """Gives a launcher each job's config from its ticket, so that no job is composed twice."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        *words, last = sweep_overrides
        return _with_hydra(yaml.safe_load(last.removeprefix(_TICKET)), master_config, words)


def context_of(config: DictConfig, composer: Composer) -> HydraContext:
    return HydraContext(config_loader=TicketLoader(composer.library.search_path), callbacks=Callbacks(config))


def run_alone(work: Callable[[], float], config: DictConfig, composer: Composer) -> None:
    """Do `work` as Hydra's single job, with the logging, output folder and callbacks that the user set up."""
    context, here = context_of(config, composer), Path.cwd()
    config.hydra.mode = RunMode.RUN
    context.callbacks.on_run_start(config=config, config_name=PRIMARY)

    def task(_: DictConfig) -> float:
        with chdir(here):
            return work()

    returned = run_job(task, config, "hydra.run.dir", None, context)
    context.callbacks.on_run_end(config=config, config_name=PRIMARY, job_return=returned)
    if isinstance(error := returned._return_value, Exception):
        raise error


@contextmanager
def address_in_environment(uri: str | None) -> Iterator[None]:
    """Launchers write a job's config to files, so its tracking address travels in the environment instead."""
    with env_override({"MLFLOW_TRACKING_URI": uri} if uri else {}):
        yield


def _without_address(raw: dict[str, Any]) -> dict[str, Any]:
    return {**raw, "tracking": {**raw["tracking"], "uri": None}} if raw.get("tracking") else raw


def _with_hydra(raw: dict[str, Any], master: DictConfig, words: list[str]) -> DictConfig:
    config = OmegaConf.create(raw, flags={"no_deepcopy_set_nodes": True})
    config.hydra = deepcopy(master.hydra)
    config._set_flag("no_deepcopy_set_nodes", None)
    with open_dict(config.hydra):
        config.hydra.overrides.task = words
        config.hydra.job.override_dirname = ",".join(sorted(words))
        chosen = {group: part["name"] for group, part in raw.items() if isinstance(part, dict) and "name" in part}
        config.hydra.runtime.choices.update(chosen)
    OmegaConf.copy_cache(master, config)
    OmegaConf.set_struct(config, True)
    return config
