"""One job from settings to a stored result. After any failure, running it again is the cure."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mcexp.config.settings import Settings, Tracking
from mcexp.interrupts import terminable
from mcexp.planning import Plan, as_asked, as_built, looked_up, origin_of, reuse
from mcexp.tracking.run import FORCED, SOLVED, StoredRun, sweep_tags
from mcexp.tracking.store import open_store
from mcexp.version import __version__

if TYPE_CHECKING:
    from mcexp.config.assembly import Assembly
    from mcexp.record.unfinished import Unfinished
    from mcexp.result import Batch, Result
    from mcexp.runner.experiment import Experiment

Progress = Callable[[float], None]


def run_job(
    settings: Settings,
    *,
    sweep: str | None = None,
    on_progress: Progress | None = None,
    on_skip: Callable[[StoredRun], None] | None = None,
    tags: Mapping[str, str] | None = None,
) -> Result:
    """Train and record one configuration, or load its run if that has already finished."""
    if settings.tracking is None:
        return _run_unrecorded(settings, on_progress)
    (planned,), labels = looked_up([as_asked(settings)]), {**(tags or {}), **sweep_tags(sweep)}
    outcome = planned.finished or _run_recorded(planned, settings.tracking, labels | planned.tags, on_progress)
    if not isinstance(outcome, StoredRun):
        return outcome
    reuse([replace(planned, finished=outcome)], labels)
    if on_skip:
        on_skip(outcome)
    return outcome.load()


def _run_unrecorded(settings: Settings, on_progress: Progress | None) -> Result:
    from mcexp.config.assembly import assemble
    from mcexp.config.build import experiment_of
    from mcexp.runner.trials import run_trials

    assembly = assemble(settings)
    result = run_trials(experiment_of(assembly), on_progress=on_progress)
    return replace(result, origin=replace(origin_of(assembly), provenance={"packages": {"mcexp": __version__}}))


def _run_recorded(
    planned: Plan, tracking: Tracking, tags: dict[str, str], on_progress: Progress | None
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
    if planned.needs_assembly and (earlier := looked_up([built])[0].finished):
        return earlier
    experiment, store, versions = experiment_of(assembly), open_store(tracking.uri), provenance(Path.cwd())
    origin = replace(origin, provenance=versions)
    if "env" in origin.own:
        refuse_unstorable([*assembly.task.states, *assembly.task.actions])
    unfinished = Unfinished(store.workspace, origin.identity(experiment.config).digest)
    with terminable(), unfinished.locked():
        if settings.force:
            if os.environ.get("SLURM_RESTART_COUNT", "0") == "0":  # a requeued job goes on with its own trials
                unfinished.discard()
            tags = tags | {FORCED: "true"}
        elif meanwhile := looked_up([built])[0].finished:
            unfinished.clear()
            return meanwhile
        result, origin = unfinished.saved_record() or (None, origin)
        attempt = Attempt(
            store, tracking.experiment, experiment.config, origin, unfinished.name, tags | {SOLVED: "true"}
        )
        with attempt.running() as run_id:
            if result is None:
                result = _train(experiment, assembly, unfinished, on_progress)
                origin = replace(origin_of(assembly), provenance=versions)
                unfinished.save_record(result, origin)
            result.run_id = attempt.finish(run_id, result, origin, unfinished.record)
        unfinished.clear()
        return replace(result, origin=origin)


def _train(experiment: Experiment, assembly: Assembly, unfinished: Unfinished, on_progress: Progress | None) -> Result:
    from mcexp.runner.trials import run_trials

    def progressed(share: float) -> None:
        unfinished.save_if_due()
        if on_progress:
            on_progress(share)

    def keep(batch: Batch) -> None:
        if not assembly.late():  # the next attempt could not tell whether those files had changed
            unfinished.keep(batch)

    done = unfinished.saved_trials()
    with unfinished.keeping_trials():
        return run_trials(experiment, done=done, on_batch=keep, on_progress=progressed)
