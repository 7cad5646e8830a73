"""What a command asks for, checked as far as that can be done without building anything."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf, open_dict

from mcexp.config.composition import Composer
from mcexp.config.jobs import Job, jobs_of, study_in_file
from mcexp.config.overrides import grid_of, is_hydra, key_of, parsed, words_of
from mcexp.errors import McexpError
from mcexp.keys import flattened
from mcexp.paper.options import ReportOptions, report_options
from mcexp.stats.headline import Objective
from mcexp.sweep.hydra_app import hydra_config
from mcexp.sweep.slurm import requeue_on_timeout

_SPACE = re.compile(r"^hydra\.sweeper\..*(param|space)")  # a sweeper's own way to be told what to search


@dataclass(frozen=True)
class Request:
    """The jobs of one experiment file, or of the command line alone."""

    jobs: list[Job]  # in a search, a sample of the space
    config: DictConfig  # Hydra's own
    composer: Composer
    words: list[str]
    is_sweep: bool
    report: dict[str, Any]  # the arguments of the report that ends it, if any
    options: ReportOptions  # those of its `report:` block, even if no report is written
    is_search: bool  # a sweeper of Hydra's chooses the jobs
    space: list[str]  # the words that it chooses from
    stated: set[str]  # the keys under `hydra` that the user has set

    @property
    def has_own_space(self) -> bool:
        """Whether the sweeper was told what to search in its own way too."""
        return any(_SPACE.search(key) for key in self.stated if not _is_among(key, self.words))

    @property
    def objective(self) -> Objective:
        """The first of the report's metrics that ranks anything. Failing that, a grid shows the first."""
        names, how = list(self.options.metrics), self.options.statistics
        ranking = [name for name in names if how.about(self.jobs[0].settings.config, name).direction]
        if self.is_search and names and not ranking and how.summary != "final":
            raise McexpError(f"nothing says which {names[0]} is best: add report.direction=lower or higher")
        return Objective(next(iter(ranking or ([] if self.is_search else names)), None), how)


def requests_of(words: Sequence[str], composer: Composer) -> list[Request]:
    """One for each experiment that the command names. Call it inside `composing()`."""
    rest = [word for word in words if key_of(word) != "experiment"]
    named = grid_of([word for word in words if key_of(word) == "experiment"], composer.library.options)
    if not named:
        return [_request(rest, {}, composer)]
    return [_request(rest, {"experiment": name}, composer) for name in named["experiment"]]


def _request(words: list[str], experiment: dict[str, Any], composer: Composer) -> Request:
    words = [*words_of(experiment), *words]
    first = composer.first(words)
    params, cases = study_in_file(first, composer)
    sweeper = first.choices["hydra/sweeper"]
    is_search, space = sweeper != "basic", []
    if is_search:
        if cases:
            raise McexpError(f"hydra/sweeper={sweeper} chooses its own jobs; list the algorithms in place of cases")
        in_file = [f"{key}={text}" for key, text in params.items() if not isinstance(text, dict)]
        words = list({key_of(word): word for word in [*in_file, *words]}.values())
        space = [word for word in words if _is_swept(word)]
    jobs = jobs_of(
        [_sample(word) if word in space else word for word in words], composer, with_files_grid=not is_search
    )
    if len({job.settings.tracking and job.settings.tracking.uri for job in jobs}) > 1:
        raise McexpError("the jobs of a sweep must share one tracking address; run a command for each")
    config = hydra_config(jobs[0], composer)
    stated = {
        *flattened(composer.merged(jobs[0].overrides).data["hydra"], "hydra."),
        *map(key_of, composer.hydra_words),
    }
    if "params" in config.hydra.sweeper:  # the rest are part of the jobs, or of the space
        config.hydra.sweeper.params = {
            key: own for key, own in params.items() if is_search and isinstance(own, dict)
        } or None
    for name in filter(_SPACE.search, (f"hydra.sweeper.{name}" for name in config.hydra.sweeper)):
        if OmegaConf.is_dict(own_space := OmegaConf.select(config, name)):
            with open_dict(own_space):
                for key in own_space.keys() & map(key_of, words):  # the command line wins
                    del own_space[key]
    if is_search and not space and not any(_SPACE.search(key) for key in stated):
        raise McexpError("there is nothing to search; give a range, as in 'schedule.c=interval(100,10000)'")
    requeue_on_timeout(config, stated)
    is_sweep = composer.is_sweep(first)
    if not is_sweep and (swept := next(filter(_is_swept, words), None)):
        raise McexpError(f"{swept} has several values; add -m to run them all")
    if not is_sweep and (launcher := config.hydra.runtime.choices["hydra/launcher"]) != "basic":
        raise McexpError(f"hydra/launcher={launcher} launches only sweeps; add -m")
    return Request(jobs, config, composer, words, is_sweep, *_report(jobs[0]), is_search, space, stated)


def _report(job: Job) -> tuple[dict[str, Any], ReportOptions]:
    given = job.raw.get("report") or {}
    if not isinstance(given, dict) or not isinstance(out := given.get("out"), str | None):
        raise McexpError("name the report's folder with report.out=DIR")
    options = report_options({key: value for key, value in given.items() if key != "out"})
    if out and job.settings.tracking is None and "report.out" in job.overrides:
        raise McexpError("a report is made from stored runs; drop report.out or tracking=none")
    if out and Path(out).is_file():
        raise McexpError(f"report.out={out} is a file; name a folder")
    return given if out else {}, options


def _is_among(stated: str, words: Sequence[str]) -> bool:
    return stated.removeprefix("hydra.sweeper.params.") in map(key_of, words)


def _is_swept(word: str) -> bool:
    override = None if is_hydra(word) or key_of(word) == "tracking.uri" else parsed(word)
    return override is not None and override.is_sweep_override()


def _sample(word: str) -> str:
    """The middle of a range stands for it when a search's keys are checked."""
    override = parsed(word)
    assert override is not None
    sweep: Any = override.value()
    if override.is_interval_sweep():
        return f"{key_of(word)}={type(sweep.start)((sweep.start + sweep.end) / 2)}"
    if override.is_range_sweep():
        return f"{key_of(word)}={sweep.start + (sweep.stop - sweep.start) // sweep.step // 2 * sweep.step}"
    return word
