"""One job from settings to a stored result. After any failure, running it again is the cure."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mcexp.config.command import defined_in_cells, training_command
from mcexp.config.settings import Settings, Tracking
from mcexp.interrupts import terminable
from mcexp.planning import Plan, as_asked, as_built, looked_up, origin_of, reuse
from mcexp.tracking.mlflow_store import remembering_experiments
from mcexp.tracking.run import FORCED, PARENT, SOLVED, StoredRun, sweep_tags
from mcexp.tracking.store import open_store
from mcexp.version import __version__

if TYPE_CHECKING:
    from mcexp.config.assembly import Assembly
    from mcexp.record.unfinished import Unfinished
    from mcexp.result import Batch, Result
    from mcexp.runner.experiment import Experiment
    from mcexp.runner.trials import Progress
    from mcexp.tracking.series import Series


@remembering_experiments()
def run_job(
    settings: Settings,
    *,
    sweep: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_skip: Callable[[StoredRun], None] | None = None,
    tags: Mapping[str, str] | None = None,
    is_planned: bool = False,
    draws: bool = True,
) -> Result:
    """Train and record one configuration, or load its run if that has already finished.

    A job `is_planned` if a sweep has just found no run of it. Unless it `draws`, its run gets no pictures.
    """
    if settings.tracking is None:
        return _run_unrecorded(settings, on_progress)
    planned, labels = as_asked(settings), {**(tags or {}), **sweep_tags(sweep)}
    planned = planned if is_planned else looked_up([planned])[0]
    outcome = planned.finished or _run_recorded(
        planned, settings.tracking, labels | planned.tags, on_progress, is_planned, draws
    )
    if not isinstance(outcome, StoredRun):
        return outcome
    reuse([replace(planned, finished=outcome)], labels)
    if on_skip:
        on_skip(outcome)
    return outcome.load()


def _run_unrecorded(settings: Settings, on_progress: Callable[[Progress], None] | None) -> Result:
    from mcexp.config.assembly import assemble
    from mcexp.config.build import experiment_of
    from mcexp.runner.trials import run_trials

    assembly = assemble(settings)
    result = run_trials(experiment_of(assembly), on_progress=on_progress)
    return replace(result, origin=replace(origin_of(assembly), provenance={"packages": {"mcexp": __version__}}))


def _run_recorded(
    planned: Plan,
    tracking: Tracking,
    tags: dict[str, str],
    on_progress: Callable[[Progress], None] | None,
    is_planned: bool,
    draws: bool,
) -> Result | StoredRun:
    from mcexp.config.assembly import assemble
    from mcexp.config.build import experiment_of
    from mcexp.record.format import refuse_unstorable
    from mcexp.record.provenance import provenance
    from mcexp.record.unfinished import Unfinished
    from mcexp.tracking.attempt import Attempt

    settings, assembly = planned.job, assemble(planned.job)
    origin = origin_of(assembly)
    built = as_built(planned, origin, assembly.settings.config)
    if planned.needs_assembly and not is_planned and (earlier := looked_up([built])[0].finished):
        return earlier
    experiment, store = experiment_of(assembly), open_store(tracking.uri)
    versions = provenance(Path.cwd(), assembly.packages)
    origin = replace(origin, provenance=versions)
    if "env" in origin.own:
        refuse_unstorable([*assembly.task.states, *assembly.task.actions])
    identity = origin.identity(experiment.config).digest
    unfinished = Unfinished(store.workspace, identity)
    with terminable(), unfinished.locked():
        twins = store.runs(tracking.experiment, identities=[identity])
        if settings.force:
            if os.environ.get("SLURM_RESTART_COUNT", "0") == "0":  # a requeued job goes on with its own trials
                unfinished.discard()
            tags = tags | {FORCED: "true"}
        elif (twins or len(built.marks) > 1) and (meanwhile := looked_up([built])[0].finished):
            unfinished.clear()
            return meanwhile
        result, origin = unfinished.saved_record() or (None, origin)
        tags = tags | {SOLVED: "true"} | ({PARENT: tracking.parent} if tracking.parent else {})
        command = (
            ""
            if defined_in_cells(experiment.config)
            else training_command(experiment.config, settings.folders, tracking)
        )
        attempt = Attempt(store, tracking.experiment, experiment.config, origin, unfinished.name, tags, command, draws)
        with attempt.running(twins) as run_id:
            if result is None:
                result = _train(experiment, assembly, unfinished, attempt.series, on_progress)
                origin = replace(origin_of(assembly), provenance=versions)
                unfinished.save_record(result, origin)
            result.run_id = attempt.finish(run_id, result, origin, unfinished.record)
        unfinished.clear()
        return replace(result, origin=origin)


def _train(
    experiment: Experiment,
    assembly: Assembly,
    unfinished: Unfinished,
    series: Series,
    on_progress: Callable[[Progress], None] | None,
) -> Result:
    from mcexp.record.unfinished import PausedTrials
    from mcexp.runner.trials import run_trials

    def progressed(progress: Progress) -> None:
        unfinished.save_if_due()
        if progress.share < 1:
            series.follow(progress.curves.since)
        if on_progress:
            on_progress(progress)

    def may_keep() -> bool:
        return not assembly.late()  # the next attempt could not tell whether those files had changed

    def keep(batch: Batch) -> None:
        if may_keep():
            unfinished.keep(batch)

    done, shelf = unfinished.saved_trials(), PausedTrials(unfinished.folder, may_keep)
    with unfinished.keeping_trials():
        return run_trials(experiment, done=done, shelf=shelf, on_batch=keep, on_progress=progressed)
