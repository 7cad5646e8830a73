"""One job from settings to a stored result. After any failure, running it again is the cure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mcexp.config.files import input_files, source_files
from mcexp.config.settings import Settings, Tracking
from mcexp.tracking.identity import engine_digest, identify
from mcexp.tracking.interrupts import terminable
from mcexp.tracking.reading import latest_results
from mcexp.tracking.run import StoredRun, sweep_tags
from mcexp.tracking.store import open_store

if TYPE_CHECKING:
    from mcexp.result import Result
    from mcexp.runner.experiment import Experiment
    from mcexp.tracking.record import Origin
    from mcexp.tracking.workbench import Workbench

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Plan:
    identity: str
    finished: StoredRun | None  # None if the job has to run


def plan(jobs: Sequence[Settings]) -> list[Plan]:
    """Which jobs are already done. This builds no task."""
    identities = [_identity(job) for job in jobs]
    wanted: dict[Tracking | None, set[str]] = defaultdict(set)
    for job, identity in zip(jobs, identities, strict=True):
        wanted[job.tracking].add(identity)
    done = {place: _finished(place, digests) if place else {} for place, digests in wanted.items()}
    return [
        Plan(identity, None if job.force else done[job.tracking].get(identity))
        for job, identity in zip(jobs, identities, strict=True)
    ]


def join_sweep(runs: Iterable[StoredRun], sweep: str) -> None:
    """Make finished runs part of a later sweep, so that selecting it finds them."""
    _tag(runs, sweep_tags(sweep))


def run_job(
    settings: Settings,
    *,
    sweep: str | None = None,
    on_progress: Progress | None = None,
    on_skip: Callable[[StoredRun], None] | None = None,
    tags: Mapping[str, str] | None = None,
) -> Result:
    """Train and record one configuration, or load its run if that has already finished."""
    labels = {**(tags or {}), **sweep_tags(sweep)}
    if settings.tracking is None:
        from mcexp.config.build import build
        from mcexp.runner.trials import run_trials

        return run_trials(build(settings), on_progress=on_progress)

    outcome = plan([settings])[0].finished or _run_recorded(settings, settings.tracking, labels, on_progress)
    if not isinstance(outcome, StoredRun):
        return outcome
    _tag([outcome], labels)
    if on_skip:
        on_skip(outcome)
    return outcome.load()


def _run_recorded(
    settings: Settings, tracking: Tracking, tags: Mapping[str, str], on_progress: Progress | None
) -> Result | StoredRun:
    from mcexp.config.build import build
    from mcexp.tracking.attempt import Attempt
    from mcexp.tracking.workbench import Workbench

    experiment = build(settings)
    store, origin = open_store(tracking.uri), origin_of(experiment)
    identity = origin.identity(settings.config).digest
    workbench = Workbench(store.workspace, identity)
    with terminable(), workbench.locked():
        if not settings.force and (meanwhile := _finished(tracking, {identity}).get(identity)):
            workbench.clear()
            return meanwhile
        result, origin = workbench.saved_record() or (None, origin)
        attempt = Attempt(store, tracking.experiment, settings.config, origin, workbench.name, tags)
        with attempt.running() as run_id:
            if result is None:
                result = _train(experiment, workbench, on_progress)
                workbench.save_record(result, origin)
            result.run_id = attempt.finish(run_id, result, workbench.record, repeat=settings.force)
        workbench.clear()
        return result


def _train(experiment: Experiment, workbench: Workbench, on_progress: Progress | None) -> Result:
    from mcexp.runner.trials import run_trials

    def progressed(share: float) -> None:
        workbench.save_if_due()
        if on_progress:
            on_progress(share)

    done = workbench.saved_trials()
    with workbench.keeping_trials():
        return run_trials(experiment, done=done, on_batch=workbench.keep, on_progress=progressed)


def origin_of(experiment: Experiment) -> Origin:
    from mcexp.tracking.provenance import provenance
    from mcexp.tracking.record import Origin

    policies = {"policy": experiment.policy, "behaviour": experiment.behaviour}
    return Origin(
        engine=engine_digest(),
        inputs=experiment.inputs,
        sources=experiment.sources,
        policies={group: policy for group, policy in policies.items() if policy is not None},
        provenance=provenance(Path.cwd()),
    )


def _identity(settings: Settings) -> str:
    inputs = {key: path.read_bytes() for key, path in input_files(settings).items()}
    return identify(settings.config, inputs, source_files(settings), engine_digest()).digest


def _finished(tracking: Tracking, identities: set[str]) -> dict[str, StoredRun]:
    return latest_results(open_store(tracking.uri).runs(tracking.experiment, identities=identities))


def _tag(runs: Iterable[StoredRun], tags: Mapping[str, str]) -> None:
    lacking = defaultdict(list)
    for run in runs:
        if not tags.items() <= run.tags.items():
            lacking[run.store].append(run.run_id)
    for store, run_ids in lacking.items():
        store.set_tags(run_ids, tags)
