"""Carry out the main job's command: plan, check, run, and say how it went."""

import hashlib
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra import version
from hydra.types import RunMode

from mcexp.config.library import PRIMARY
from mcexp.config.overrides import key_of
from mcexp.config.validate import PARTS
from mcexp.job import run_job
from mcexp.planning import Plan, plan
from mcexp.sweep.console import closing_table, command_for, progress_bar
from mcexp.sweep.hydra_app import address_in_environment, run_alone
from mcexp.sweep.launch import Sweep, check
from mcexp.sweep.search import search
from mcexp.sweep.slurm import as_on_the_nodes
from mcexp.sweep.study import Study
from mcexp.tracking.interrupts import terminable
from mcexp.tracking.names import run_name
from mcexp.tracking.series import headline


def run_studies(studies: Sequence[Study]) -> int:
    """The exit status: 1 if any job failed."""
    version.setbase("1.3")
    plans = [plan([job.settings for job in study.jobs]) for study in studies]
    for study, planned in zip(studies, plans, strict=True):
        if study.is_sweep:
            with as_on_the_nodes(study.jobs, study.config) as jobs:
                check(jobs, planned)
    with terminable():
        return max(_run(study, planned) for study, planned in zip(studies, plans, strict=True))


def _run(study: Study, plans: list[Plan]) -> int:
    name, tracking = _sweep_id(study, plans), study.jobs[0].settings.tracking
    with address_in_environment(tracking.uri if tracking else None):
        failures = _many(study, plans, name) if study.is_sweep else _one(study, name)
    if failures:
        print(f"mcexp: {failures} of the jobs failed; the same command runs only those again", file=sys.stderr)
        return 1
    if study.report and tracking:
        from mcexp.cli.report import write

        narrowed = any(key_of(word).partition(".")[0] in PARTS for word in study.words)
        options: dict[str, Any] = {"spare_labels": narrowed} | study.report
        print(f"\nWrote {write(selectors=[name], uri=tracking.uri, **options)}")
    elif study.report:
        print("\nNo report is written under tracking=none, since it is made from stored runs.")
    return 0


def _one(study: Study, sweep: str) -> int:
    settings = study.jobs[0].settings

    def work() -> float:
        skipped: list[object] = []
        with progress_bar(run_name(settings.config), shown=not settings.debug) as on_progress:
            result = run_job(settings, sweep=sweep, on_progress=on_progress, on_skip=skipped.append)
        from mcexp.analysis.summary import summary

        print(summary(result))
        if settings.tracking and result.run_id:
            print(f"\nRun {result.run_id}" + (" had already finished; force=true repeats it." if skipped else ""))
            print(f"  its tables:  {command_for(settings.tracking, 'show', result.run_id[:8])}")
            print(f"  its charts:  {command_for(settings.tracking, 'ui')}")
        return headline(result).mean

    run_alone(work, study.config, study.composer)
    return 0


def _many(study: Study, plans: list[Plan], name: str) -> int:
    hydra, tracking = study.config.hydra, study.jobs[0].settings.tracking
    hydra.mode = RunMode.MULTIRUN
    if hydra.sweep.dir == "." and (study.is_search or "submitit_folder" in hydra.launcher):
        hydra.sweep.dir = str(Path("multirun", name).absolute())  # these plugins write files of their own
    sweep = Sweep(name, study.config, study.composer)
    sweep.context.callbacks.on_multirun_start(config=study.config, config_name=PRIMARY)
    try:
        if study.is_search:
            print(f"Sweep {name}: searching {' '.join(study.space)}", flush=True)
            best = search(study, sweep)
            outcomes = list(sweep.outcomes.values())
        else:
            done = len({planned.identity for planned in plans if planned.finished})
            to_run = len({planned.identity for planned in plans if not planned.finished})
            print(f"Sweep {name}: {done} done, {to_run} to run", flush=True)
            best, outcomes = None, list(dict.fromkeys(sweep.run(study.jobs, plans)))
    except KeyboardInterrupt:
        if tracking:
            print("\nFinished jobs are kept: the same command runs the rest.", file=sys.stderr)
        raise
    sweep.context.callbacks.on_multirun_end(config=study.config, config_name=PRIMARY)

    print(f"\n{closing_table(outcomes)}")
    if best:
        print(f"\nBest: {best.name}\nThe best of many is biased upward: run it again with another seed.")
    if tracking:
        print(f"\nCompare them:  {command_for(tracking, 'ui')}")
        if not study.report:
            print(f"Write them up: {command_for(tracking, 'report', name, '--out', 'report')}")
    return sum(outcome.error is not None for outcome in outcomes)


def _sweep_id(study: Study, plans: list[Plan]) -> str:
    """The same jobs make the same id, so a sweep keeps its name when it is resumed."""
    parts = {planned.identity for planned in plans} | {str(job.settings.tracking) for job in study.jobs}
    digest = hashlib.sha256(" ".join(sorted(parts) + study.space).encode()).hexdigest()
    experiment = study.config.hydra.runtime.choices.get("experiment") or "sweep"
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', experiment)}-{digest[:8]}"
