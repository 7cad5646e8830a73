"""Stored runs as a study: for DataFrames, for reports, and to confirm a sweep's winners."""

from __future__ import annotations

import warnings
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mcexp.errors import McexpError
from mcexp.files.digests import digest_json
from mcexp.paper.options import ReportOptions, report_options
from mcexp.record.identity import LateFiles
from mcexp.stats.frames import standings_frame, trials_frame
from mcexp.stats.standings import standings
from mcexp.stats.study import Arm, Problem, Run, Study, study_of
from mcexp.tracking.reading import Selection, select, select_newest
from mcexp.tracking.run import BUILT, CONFIRMS, LATE, StoredRun

if TYPE_CHECKING:
    import pandas as pd

    from mcexp.config.settings import Settings


def results(*selectors: str, uri: str | None = None, final: bool = False, all_versions: bool = False) -> pd.DataFrame:
    """The curves of experiments, sweeps or runs: a row per trial and checkpoint (`final`: per trial)."""
    return trials_frame(stored_study(_announced(selected(selectors, uri, all_versions)), ReportOptions()), final)


def compare(
    *selectors: str,
    uri: str | None = None,
    metric: str | Sequence[str] | None = None,
    baseline: str | None = None,
    all_versions: bool = False,
) -> pd.DataFrame:
    """A report's statistics, unrounded: a row per configuration and metric."""
    options = report_options({"metric": metric, "baseline": baseline})
    study = stored_study(_announced(selected(selectors, uri, all_versions)), options)
    return standings_frame(study, standings(study, list(options.metrics), options.baseline))


def selected(selectors: Sequence[str], uri: str | None, all_versions: bool) -> Selection:
    if not selectors or not all(isinstance(selector, str) for selector in selectors):
        raise McexpError("name one or more experiments, sweeps or runs, each as text: `mcexp runs` lists them")
    return select_newest(selectors, uri, all_versions)


def _announced(selection: Selection) -> list[StoredRun]:
    for note in selection.notes:
        warnings.warn(note.replace("--all-versions", "all_versions=True"), stacklevel=3)
    return selection.runs


def stored_study(runs: Sequence[StoredRun], options: ReportOptions) -> Study:
    late_files = LateFiles()
    return study_of((_as_run(run, late_files) for run in runs), options.labels, options.spare_labels)


def _as_run(stored: StoredRun, late_files: LateFiles) -> Run:
    result, origin = stored.read()
    code, task = origin.method(result.config), origin.task(result.config)
    if kind := late_files.kind(origin.late):
        task = digest_json([task, kind])
    return Run(result, code, task, origin.contents, origin.digests, CONFIRMS in stored.tags)


def confirmed(runs: Sequence[StoredRun], uri: str | None, options: ReportOptions) -> list[StoredRun]:
    """`runs`, and a run on fresh seeds for the best mean of each problem that has more than one arm."""
    from mcexp.job import run_job

    choosing = [run for run in runs if CONFIRMS not in run.tags]
    winners = _winners(stored_study(choosing, options), options) if choosing else []
    if not winners:
        raise McexpError("there is no winner to confirm: select a sweep that ranks settings by a return or an error")
    by_id = {run.run_id: run for run in choosing}
    jobs = [(_fresh_settings(arm, by_id[arm.sources[0]], uri, options.trust), arm.sources[0]) for arm in winners]
    fresh = [run_job(settings, tags={CONFIRMS: source}).run_id for settings, source in jobs]
    known = {run.run_id for run in runs}
    return [*runs, *select([run_id for run_id in fresh if run_id and run_id not in known], uri)]


def _winners(study: Study, options: ReportOptions) -> list[Arm]:
    winners: dict[Problem, Arm] = {}
    for found in standings(study, list(options.metrics), options.baseline).values():
        for standing in found:
            if standing.about.direction and len(standing.rows) > 1:
                winners.setdefault(standing.problem, standing.ranked[0].arm)
    return list(winners.values())


def _fresh_settings(arm: Arm, run: StoredRun, uri: str | None, trust: bool) -> Settings:
    from mcexp.config.composition import composer_for
    from mcexp.config.validate import validated
    from mcexp.planning import plan
    from mcexp.record.trust import foreign_code
    from mcexp.reproducing import HOW_TO_RUN

    config = arm.example.config
    if not trust and (setting := next(foreign_code(config), None)):
        raise McexpError(f"confirming would run {setting}, which is not mcexp's own code: add --trust")
    tracking = {"tracking": {"uri": uri, "experiment": run.experiment}}
    settings = validated(config | HOW_TO_RUN | tracking, composer_for(None).code_folders if trust else [])
    (planned,) = plan([settings])
    if LATE in run.tags:  # such a run is never found again, so its code alone is compared
        is_unchanged = planned.identity == run.tags.get(BUILT)
    else:
        is_unchanged = planned.finished is not None and planned.finished.identity == run.identity
    if not is_unchanged:
        raise McexpError(
            f"the code or input files of run {run.run_id[:8]} have changed, so it cannot be confirmed: "
            "go to its study's folder, or run the sweep again"
        )
    # Far from any seed that people type, and always the same, so that no one retries until it pleases.
    seed = 2**30 + zlib.crc32(run.family.encode()) % 2**30
    return replace(settings, config=settings.config | {"seed": seed, "trials": len(arm.trials)})
