"""One job of a sweep, in whichever process the launcher puts it."""

import os
import sys
import traceback
from collections.abc import Mapping
from contextlib import chdir
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn
from omegaconf import DictConfig, OmegaConf

from mcexp.config.settings import Settings
from mcexp.config.validate import validated
from mcexp.errors import McexpError
from mcexp.interrupts import terminable
from mcexp.job import run_job
from mcexp.keys import without
from mcexp.record.names import run_name
from mcexp.secrecy import scrubbed
from mcexp.stats.headline import Objective, headline
from mcexp.sweep.console import progress_bar
from mcexp.sweep.hydra_app import value_of
from mcexp.sweep.outcome import Outcome


@dataclass(frozen=True)
class Worker:
    """Hydra's task function. Launchers copy it to their processes."""

    sweep: str
    folders: tuple[Path, ...]
    objective: Objective
    keeps_results: bool
    draws: bool  # each run's pictures
    working_folder: Path = field(default_factory=Path.cwd)
    parent: int = field(default_factory=os.getpid)

    def __call__(self, config: DictConfig) -> Outcome:
        raw: Any = OmegaConf.to_container(config)
        hydra: Any = HydraConfig.get()
        name, notes = " ".join(OmegaConf.to_container(hydra.overrides.task)), hydra.runtime.mcexp  # type: ignore[arg-type]
        try:
            with terminable(), chdir(self.working_folder):
                settings = validated(without(raw, notes.helpers), self.folders)
                outcome = self.run(replace(settings, open_keys=frozenset(notes.open_keys)))
        except Exception as error:
            outcome = Outcome(name, error=reason(error)).announced()
        if outcome.error:  # Hydra notes the failure and goes on. Launchers may store it, so it holds no secret
            raise McexpError(outcome.error)
        return outcome

    def run(self, settings: Settings, tags: Mapping[str, str] | None = None) -> Outcome:
        name = run_name(settings.config)
        try:
            with terminable(), progress_bar(name, os.getpid() == self.parent and not settings.debug) as on_progress:
                result = run_job(
                    settings, sweep=self.sweep, on_progress=on_progress, tags=tags, is_planned=True, draws=self.draws
                )
        except Exception as error:
            return Outcome(name, error=reason(error)).announced()
        kept = result if self.keeps_results and not result.run_id else None
        judged = headline(result, self.objective)
        return Outcome(name, result.run_id, judged, tuple(result.notes), result=kept).announced()


def outcome_of(returned: JobReturn, name: str) -> Outcome:
    try:
        return value_of(returned)
    except Exception as error:
        return Outcome(name, error=reason(error, traced=False))


def reason(error: Exception, traced: bool = True) -> str:
    """One line without secrets. An error that nobody foresaw also prints where it came from."""
    if isinstance(error, McexpError):
        return scrubbed(str(error))
    if traced:
        print(scrubbed("".join(traceback.format_exception(error))), file=sys.stderr)
    return scrubbed(f"{type(error).__name__}: {error}").splitlines()[0]
