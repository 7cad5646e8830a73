"""From a command's words to its checked jobs: the grid, crossed with an experiment file's cases."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from mcexp.config.composing import composing
from mcexp.config.composition import Composer, composer_for
from mcexp.config.given import command_of
from mcexp.config.idle import AN_AVERAGE, idle_keys
from mcexp.config.merging import Merged
from mcexp.config.open_keys import open_keys
from mcexp.config.overrides import MAX_JOBS, Grid, grid_in_file, grid_of, is_hydra, key_of, words_of
from mcexp.config.settings import Settings, Tracking
from mcexp.config.stated import stated_by_environment
from mcexp.config.validate import validated
from mcexp.errors import McexpError
from mcexp.keys import PARTS, unstored, with_values, without
from mcexp.schema import suggestion
from mcexp.tracking.habits import ambient

_ALWAYS_APPLY = ("workers", "force", "debug", "tracking", "experiment", "report", "metrics", "snapshots")


@dataclass(frozen=True)
class Job:
    overrides: dict[str, Any]  # those that apply to it
    number: int  # its place in the grid
    raw: dict[str, Any]  # the composed config
    helpers: list[str]  # the keys of `raw` that are there for interpolations alone
    settings: Settings
    asked: frozenset[str]  # every key that the command or an experiment file sets for it
    unused: frozenset[str]  # those that do not apply to it
    reasons: dict[str, str]  # why not, for those that its config holds all the same


def settings_from(overrides: Sequence[Any], config_dir: str | Path | None = None, **keywords: Any) -> Settings:
    """One job from command-line overrides. Safe in notebooks, on threads and inside another Hydra app."""
    with composing():
        command = command_of(overrides, keywords, is_sweep=False)
        jobs = jobs_of(command.words, composer_for(config_dir, *command))
    if len(jobs) > 1:
        raise McexpError(f"these settings describe {len(jobs)} jobs; give one value a key, or use mcexp.multirun")
    return jobs[0].settings


def jobs_of(words: Sequence[str], composer: Composer, with_files_grid: bool = True) -> list[Job]:
    """Every distinct job of a command, checked. A key that applies to none of them is refused."""
    command = grid_of([word for word in words if not is_hydra(word)], composer.library.options)
    points: list[dict[str, Any]] = []
    for experiment in _points({key: command[key] for key in ["experiment"] if key in command}):
        one = command | {key: [name] for key, name in experiment.items()}
        points += _study(one, composer) if with_files_grid else _points(one)
    resolver_cache: dict[str, Any] = {}
    jobs = []
    for number, point in enumerate(points):
        try:
            jobs.append(job_at(point, composer, number, resolver_cache))
        except McexpError as error:
            varying = {key: point[key] for key in point if any(other.get(key) != point[key] for other in points)}
            raise McexpError(f"in the job {' '.join(words_of(varying))}: {error}" if varying else error) from None
    refuse_unused(jobs, command, composer)
    distinct: dict[str, Job] = {}
    for job in jobs:
        place = (job.raw.get("tracking") or {}) | {"tags": None}
        telling = [job.settings.config, sorted(job.settings.open_keys), place]
        if _tags(distinct.setdefault(json.dumps(telling, default=str), job)) != _tags(job):
            raise McexpError("two jobs differ only in tracking.tags, and so are one run; give each tag one value")
    return list(distinct.values())


def _tags(job: Job) -> dict[str, str]:
    return job.settings.tracking.tags if job.settings.tracking else {}


def job_at(overrides: Mapping[str, Any], composer: Composer, number: int, resolver_cache: dict[str, Any]) -> Job:
    composed = composer.compose(overrides, number, resolver_cache)
    given = {key for key, value in overrides.items() if value is not None or key in composed.dropped}
    given = {key for key in given if key in PARTS or not composer.library.is_group(key)}
    asked = frozenset(given | composed.experiment_keys | composed.dropped)
    idle = idle_keys(composed.raw, composer.code_folders)
    reasons = {key: why for key in asked if (why := idle.get(key) or idle.get(key.partition(".")[0]))}
    if overrides.get("step_size") == "sample_average" and reasons.get("step_size") == AN_AVERAGE:
        asked -= {"step_size"}  # true, if needless
    if reasons.keys() & overrides.keys():  # back to their defaults, so that jobs which differ only in them merge
        kept = {key: value for key, value in overrides.items() if key not in reasons}
        composed = composer.compose(kept, number, resolver_cache)
    if tracking := composed.raw.get("tracking"):
        composed.raw["tracking"] = _in_mlflows_surroundings(tracking, overrides, resolver_cache)
    settings = validated(without(composed.raw, composed.helpers), composer.code_folders)
    if stated := stated_by_environment(settings, composed.chosen_keys):
        composed.raw.update(with_values(composed.raw, stated))
        settings = replace(settings, config=with_values(settings.config, stated))
    settings = replace(settings, open_keys=open_keys(settings.config, composed.chosen_keys))
    unused = frozenset(key for key in asked - composed.helping if key in reasons or not _applies(key, settings))
    applied = {key: value for key, value in overrides.items() if key not in unused}
    return Job(applied, number, composed.raw, composed.helpers, settings, asked, unused, reasons)


def _in_mlflows_surroundings(tracking: Any, overrides: Mapping[str, Any], cache: dict[str, Any]) -> Any:
    """Settled here, since a launcher's processes have other surroundings."""
    if not isinstance(tracking, dict) or not isinstance(uri := tracking.get("uri"), str | None):
        return tracking  # to be refused
    is_open = "tracking.experiment" not in overrides and tracking.get("experiment") == Tracking.experiment
    if (question := f"mlflow at {uri} {is_open}") not in cache:
        cache[question] = ambient(uri, with_experiment=is_open)
    return tracking | cache[question]


def refuse_unused(jobs: Sequence[Job], command: Mapping[str, Any], composer: Composer) -> None:
    """A file's setting may lapse when the command line changes the study, but never through a typo."""
    used = {key for job in jobs for key in job.asked - job.unused}
    changed = any(key in PARTS or key == "steps" for key in command)
    for job in jobs:
        for key in composer.merged(job.overrides).switched_off:
            _owners(key, composer)
        for key in sorted(job.unused - used):
            owners = [] if key in job.reasons else _owners(key, composer)
            if key in command or not changed:
                raise McexpError(_why_unused(key, owners, job))


def _owners(key: str, composer: Composer) -> list[str]:
    """The options that have a part's setting. One that none has is a typo."""
    group, name, *_ = (*key.split("."), "")
    if group not in PARTS or not name:
        return []
    options = composer.settings_by_option(group)
    if owners := [option for option, names in options.items() if name in names]:
        return owners
    known = sorted({setting for names in options.values() for setting in names} - {"name", "_target_"})
    raise McexpError(f"{key} is not a setting; {suggestion(name, known, f'{group}.')}")


def _why_unused(key: str, owners: list[str], job: Job) -> str:
    group, config = key.partition(".")[0], job.settings.config
    if key in job.reasons:
        return f"{key} does not apply to {job.reasons[key]}"
    if group in job.helpers:
        return f"{key} is not a setting, and no file of this job uses it as ${{{key}}}; remove it"
    if group == "episodes":
        return "episodes does not apply under a budget of steps; give one of the two"
    if group in config and owners and config[group]["name"] not in owners:
        others = f"{group}={' or '.join(owners)}"
        return f"{key} does not apply to {group}={config[group]['name']}; remove it, or choose {others}"
    chosen = " ".join(f"{part}={config[part]['name']}" for part in ("env", "algorithm"))
    return f"{key} does not apply to {chosen}; remove it"


def _applies(key: str, settings: Settings) -> bool:
    group, _, rest = key.partition(".")
    if group in _ALWAYS_APPLY:
        return True
    node = settings.config.get(group)
    return node is not None and (not rest or rest.partition(".")[0] in (*node, *unstored(node)))


def study_in_file(first: Merged, composer: Composer) -> tuple[dict[str, Any], list[Any]]:
    """The `hydra.sweeper.params` and `cases` in the files of a command's first job."""
    data = first.data
    params, cases = (((data.get("hydra") or {}).get("sweeper") or {}).get("params") or {}, data.get("cases") or [])
    if not isinstance(params, dict):
        raise McexpError("hydra.sweeper.params must map keys to values, as in `env: taxi,cliff`")
    if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
        raise McexpError("cases must be a list of mappings, as in `- {env: cliff, algorithm: sarsa}`")
    if any(key_of(word).startswith("hydra.sweeper.params") for word in composer.hydra_words):
        raise McexpError("give the sweep's keys directly, as in -m env=taxi,cliff, not through hydra.sweeper.params")
    return params, cases


def _study(command: Grid, composer: Composer) -> Iterator[dict[str, Any]]:
    """The command line wins over a case, and a case over the file's grid."""
    first = composer.merged({key: values[0] for key, values in command.items()})
    params, listed = study_in_file(first, composer)
    grid = grid_in_file(params, composer.library.options)
    cases = [point for case in listed for point in _points(grid_in_file(case, composer.library.options))] or [{}]
    _refuse_huge(len(cases) * prod(map(len, (grid | command).values())))
    for typed in _points(command):
        for case in _selected(cases, typed):
            fixed = case | typed
            yield from _points(grid | {key: [value] for key, value in fixed.items()})


def _selected(cases: list[dict[str, Any]], typed: dict[str, Any]) -> list[dict[str, Any]]:
    """`env=cliff` picks the cases written for the cliff, if there are any."""
    for part in (part for part in PARTS if part in typed):
        if any(case.get(part) == typed[part] for case in cases):
            cases = [case for case in cases if case.get(part, typed[part]) == typed[part]]
    return cases


def _points(grid: Grid) -> list[dict[str, Any]]:
    _refuse_huge(prod(map(len, grid.values())))
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _refuse_huge(count: int) -> None:
    if count > MAX_JOBS:
        raise McexpError(f"this sweep has more than {MAX_JOBS:,} jobs; split it, or use hydra/sweeper=search")
