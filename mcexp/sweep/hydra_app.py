"""Hydra's side of a command: its own config, callbacks and plugins, fed with ready-composed jobs."""

import io
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_loader import ConfigLoader
from hydra.core.utils import JobReturn, env_override, run_job
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from mcexp.config.composition import Composer
from mcexp.config.hydra_node import with_hydra
from mcexp.config.jobs import Job
from mcexp.config.overrides import words_of

_PACKED = "hydra.mcexp_job="  # launchers leave words that begin with `hydra.` out of their logs


def hydra_config(job: Job, composer: Composer) -> DictConfig:
    """The `hydra` node that the command's words and files ask for, beside one job's settings."""
    return with_hydra(_without_address(job.raw), composer.master(job.overrides), words_of(job.overrides), job.number)


def packed(job: Job) -> list[str]:
    """A job as launchers carry it: its overrides and, so that it is not composed twice, its config as one more."""
    notes = {"helpers": job.helpers, "open_keys": sorted(job.settings.open_keys)}
    contents = {"config": _without_address(job.raw), "number": job.number, "notes": notes}
    return [*words_of(job.overrides), _PACKED + yaml.safe_dump(contents, sort_keys=False)]


@dataclass
class JobLoader:
    """What launchers and sweepers ask of Hydra's config loader."""

    loader: ConfigLoader

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        if not sweep_overrides or not sweep_overrides[-1].startswith(_PACKED):
            return master_config  # a sweeper is trying a proposal out, which is checked when it is launched
        job = yaml.safe_load(sweep_overrides[-1].removeprefix(_PACKED))
        config = with_hydra(job["config"], master_config, sweep_overrides[:-1], job["number"])
        # A launcher numbers only the jobs that are left to run, so a resumed sweep would reuse its first folders.
        sweep: Any = OmegaConf.to_container(config.hydra.sweep)
        config.hydra.sweep.subdir = str(sweep["subdir"]).replace("${hydra.job.num}", str(job["number"]))
        with open_dict(config.hydra.runtime):
            config.hydra.runtime.mcexp = job["notes"]
        OmegaConf.set_struct(config, True)
        return config

    def get_group_options(self, *arguments: Any, **options: Any) -> list[str]:
        return self.loader.get_group_options(*arguments, **options)


def run_alone(work: Callable[[], float], config: DictConfig, context: HydraContext) -> None:
    """Do `work` as Hydra's single job, with the logging, output folder and callbacks that the user set up."""
    here, name = Path.cwd(), config.hydra.job.config_name
    config.hydra.mode = RunMode.RUN
    context.callbacks.on_run_start(config=config, config_name=name)

    def task(_: DictConfig) -> float:
        with chdir(here):
            return work()

    returned = run_job(task, config, "hydra.run.dir", None, context)
    context.callbacks.on_run_end(config=config, config_name=name, job_return=returned)
    value_of(returned)


def value_of(returned: JobReturn) -> Any:
    """Raises the job's error, without the line that Hydra prints beside it."""
    with redirect_stderr(io.StringIO()):
        return returned.return_value


@contextmanager
def address_in_environment(uri: str | None) -> Iterator[None]:
    """Launchers write a job's config to files, so its tracking address travels in the environment instead."""
    with env_override({"MLFLOW_TRACKING_URI": uri} if uri else {}):
        yield


def _without_address(raw: dict[str, Any]) -> dict[str, Any]:
    return raw | {"tracking": raw["tracking"] | {"uri": None}} if raw.get("tracking") else raw
