"""Carry out the main job's command, or `mcexp.multirun`: plan, check, run, and say how it went."""

import hashlib
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any

from hydra.types import HydraContext, RunMode

from mcexp.config.hydra_internals import app_context
from mcexp.config.overrides import key_of
from mcexp.interrupts import terminable
from mcexp.job import run_job
from mcexp.keys import PARTS
from mcexp.planning import Plan, plan
from mcexp.record.names import run_name
from mcexp.stats.headline import USUAL, headline
from mcexp.sweep.console import closing_table, command_for, progress_bar
from mcexp.sweep.direct import runs_here
from mcexp.sweep.hydra_app import JobLoader, address_in_environment, run_alone
from mcexp.sweep.launch import Sweep, check
from mcexp.sweep.outcome import Outcome
from mcexp.sweep.request import Request
from mcexp.sweep.search import search, searches
from mcexp.sweep.slurm import as_on_the_nodes
from mcexp.sweep.warming import compiling_ahead
from mcexp.sweep.worker import Worker
from mcexp.tracking.mlflow_store import remembering_experiments

MOST_DRAWN = 32  # jobs. In a larger sweep, pictures are drawn only on demand


def run_requests(requests: Sequence[Request], keeps_results: bool = False) -> list[Outcome]:
    """How each job of each sweep ended."""
    here = [job.settings for request in requests if runs_here(request.config) for job in request.jobs]
    with compiling_ahead(here) if here else nullcontext(), remembering_experiments():
        return _run_all(requests, keeps_results)


def _run_all(requests: Sequence[Request], keeps_results: bool) -> list[Outcome]:
    plans = [plan([job.settings for job in request.jobs]) for request in requests]
    for request, planned in zip(requests, plans, strict=True):
        if len(planned) <= MOST_DRAWN and any(one.job.tracking and not one.finished for one in planned):
            import_module("mcexp.paper.figures.run_figures")  # now, while another core may still be compiling
            import_module("pandas")
        if request.is_sweep:
            with as_on_the_nodes(request.jobs, request.config) as jobs:
                check(jobs, planned)
    with terminable():
        return [one for work in zip(requests, plans, strict=True) for one in _run(*work, keeps_results)]


def _run(request: Request, plans: list[Plan], keeps_results: bool) -> list[Outcome]:
    name, tracking = _sweep_id(request, plans), request.jobs[0].settings.tracking
    loader, outcomes = JobLoader(request.composer.library.loader), []
    with address_in_environment(tracking.uri if tracking else None), app_context(request.config, loader) as context:
        if request.is_sweep:
            draws = len(request.jobs) <= MOST_DRAWN
            worker = Worker(name, request.composer.code_folders, request.objective, keeps_results, draws)
            outcomes = _many(request, plans, worker, context)
        else:
            _one(request, name, context)
    if failures := sum(outcome.error is not None for outcome in outcomes):
        again = "; the same command runs only those again" if tracking else ""
        print(f"mcexp: {failures} of the jobs failed{again}", file=sys.stderr)
        return outcomes
    if request.report and tracking:
        from mcexp.studies import write

        narrowed = any(key_of(word).partition(".")[0] in PARTS for word in request.words)
        options: dict[str, Any] = {"spare_labels": narrowed} | request.report
        print(f"\nWrote {write(selectors=[name], uri=tracking.uri, **options)}")
    elif request.report:
        print("\nNo report is written under tracking=none, since it is made from stored runs.")
    return outcomes


def _one(request: Request, sweep: str, context: HydraContext) -> None:
    settings = request.jobs[0].settings

    def work() -> float:
        skipped: list[object] = []
        with progress_bar(run_name(settings.config), shown=not settings.debug) as on_progress:
            result = run_job(settings, sweep=sweep, on_progress=on_progress, on_skip=skipped.append)
        from mcexp.paper.summary import summary

        print(summary(result, request.options.statistics.interval))
        if settings.tracking and result.run_id:
            print(f"\nRun {result.run_id}" + (" had already finished; force=true repeats it." if skipped else ""))
            print(f"  its tables:  {command_for(settings.tracking, 'show', result.run_id[:8])}")
            print(f"  its charts:  {command_for(settings.tracking, 'ui')}")
        return headline(result).mean

    run_alone(work, request.config, context)


def _many(request: Request, plans: list[Plan], worker: Worker, context: HydraContext) -> list[Outcome]:
    name, hydra, tracking = worker.sweep, request.config.hydra, request.jobs[0].settings.tracking
    hydra.mode = RunMode.MULTIRUN
    if hydra.sweep.dir == "." and (request.is_search or "submitit_folder" in hydra.launcher):
        hydra.sweep.dir = str(Path("multirun", name).absolute())  # these plugins write files of their own
    sweep = Sweep(worker, request.config, context)
    context.callbacks.on_multirun_start(config=request.config, config_name=hydra.job.config_name)
    winners = []
    try:
        if request.is_search:
            for one in searches(request):
                print(
                    f"Sweep {name}: searching {' '.join(one.space)}".rstrip() + f" for {one.name}" * bool(one.name),
                    flush=True,
                )
                winners.append(search(request, sweep, one))
            outcomes = list(sweep.outcomes.values())
        else:
            finished = {(one.identity, one.job.tracking): bool(one.finished) for one in plans}.values()
            print(f"Sweep {name}: {sum(finished)} done, {len(finished) - sum(finished)} to run", flush=True)
            outcomes = list(dict.fromkeys(sweep.run(request.jobs, plans)))
    except KeyboardInterrupt:
        if tracking:
            print("\nFinished jobs are kept: the same command runs the rest.", file=sys.stderr)
        raise
    context.callbacks.on_multirun_end(config=request.config, config_name=hydra.job.config_name)

    print(f"\n{closing_table(outcomes)}")
    if best := [f"Best: {winner.name}" for winner in winners if winner]:
        mend = ": a report's --confirm runs it again on fresh seeds" if tracking else ""
        print("", *best, f"The best of many is biased upward{mend}.", sep="\n")
    if tracking:
        print(f"\nCompare them:  {command_for(tracking, 'ui')}")
        if not worker.draws:
            print(f"Add pictures:  {command_for(tracking, 'draw', name)}")
        if not request.report:
            print(f"Write them up: {command_for(tracking, 'report', name, '--out', 'report')}")
    return outcomes


def _sweep_id(request: Request, plans: list[Plan]) -> str:
    """The same jobs make the same id, so a sweep keeps its name when it is resumed."""
    parts = {planned.identity for planned in plans} | {str(job.settings.tracking) for job in request.jobs}
    searched = [*request.space, *[str(request.objective)] * (request.is_search and request.objective != USUAL)]
    digest = hashlib.sha256(" ".join(sorted(parts) + searched).encode()).hexdigest()
    experiment = request.config.hydra.runtime.choices.get("experiment") or "sweep"
    return f"{re.sub(r'[^A-Za-z0-9_]', '_', experiment)}-{digest[:8]}"
