"""One job of a sweep, in whichever process the launcher puts it."""

import os
import sys
import traceback
from contextlib import chdir
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from mcexp.config.validate import validated
from mcexp.errors import McexpError
from mcexp.job import run_job
from mcexp.record.names import run_name
from mcexp.secrecy import scrubbed
from mcexp.stats.headline import headline
from mcexp.sweep.console import progress_bar
from mcexp.sweep.outcome import Outcome

OPEN_KEYS = "open_keys"


@dataclass(frozen=True)
class Worker:
    """Hydra's task function. Launchers copy it to their processes."""

    sweep: str
    folders: tuple[Path, ...]
    working_folder: Path = field(default_factory=Path.cwd)
    parent: int = field(default_factory=os.getpid)

    def __call__(self, config: DictConfig) -> Outcome:
        raw: Any = OmegaConf.to_container(config)
        name = " ".join(HydraConfig.get().overrides.task)
        try:
            with chdir(self.working_folder):
                open_keys = frozenset(raw.pop(OPEN_KEYS))
                settings = replace(validated(raw, self.folders), open_keys=open_keys)
                name = run_name(settings.config)
                with progress_bar(name, os.getpid() == self.parent and not settings.debug) as on_progress:
                    result = run_job(settings, sweep=self.sweep, on_progress=on_progress)
            outcome = Outcome(name, result.run_id, headline(result), tuple(result.notes))
        except Exception as error:  # one job's failure must not stop the rest
            outcome = Outcome(name, error=reason(error))
        return outcome.announced()


def reason(error: Exception, traced: bool = True) -> str:
    """One line without secrets. An error that nobody foresaw also prints where it came from."""
    if isinstance(error, McexpError):
        return scrubbed(str(error))
    if traced:
        print(scrubbed("".join(traceback.format_exception(error))), file=sys.stderr)
    return scrubbed(f"{type(error).__name__}: {error}").splitlines()[0]
