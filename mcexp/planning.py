"""Which jobs have a finished run that training now would only repeat."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from mcexp.config.files import input_files, own_groups
from mcexp.config.settings import Settings, Tracking
from mcexp.errors import McexpError
from mcexp.files.digests import digest_json
from mcexp.keys import value_at, with_values
from mcexp.record.identity import Origin, engine
from mcexp.record.names import run_name
from mcexp.result import Reference
from mcexp.tracking.mlflow_store import StoreError
from mcexp.tracking.run import ASKED, BUILT, FITTED, FORCED, IDENTITY, SOLVED, StoredRun
from mcexp.tracking.soundness import is_sound
from mcexp.tracking.store import open_store
from mcexp.tracking.versions import replaces, reuse_tag

if TYPE_CHECKING:
    from mcexp.config.assembly import Assembly


@dataclass(frozen=True)
class Plan:
    job: Settings
    identity: str = ""  # the same before and after the job has run
    marks: dict[str, str] = field(default_factory=dict)  # tags, any one of which shows a run to be this job's
    tags: dict[str, str] = field(default_factory=dict)  # to put on its run, whether new or reused
    finished: StoredRun | None = None

    @property
    def has_versions(self) -> bool:
        """Whether its config may mean something else tomorrow."""
        return bool(own_groups(self.job.config) or input_files(self.job))

    @property
    def needs_assembly(self) -> bool:
        return not self.finished and (bool(self.job.open_keys) or self.has_versions)


def plan(jobs: Sequence[Settings]) -> list[Plan]:
    """Jobs are looked for as they stand, which is quick, and failing that by what their assembled parts do."""
    made: dict[str, tuple[Origin, dict[str, Any]]] = {}

    def assembled(planned: Plan) -> Plan:
        from mcexp.config.assembly import assemble

        job = planned.job
        if (kind := what_is_assembled(job)) not in made:
            try:
                assembly = assemble(job)
            except McexpError as error:
                raise McexpError(f"in the job {run_name(job.config)}: {error}" if len(jobs) > 1 else error) from None
            made[kind] = origin_of(assembly), {key: value_at(assembly.settings.config, key) for key in job.open_keys}
        origin, fitted = made[kind]
        return as_built(planned, origin, with_values(job.config, fitted))

    plans = looked_up([as_asked(job) for job in jobs])
    return looked_up([assembled(one) if one.needs_assembly else replace(one, marks={}) for one in plans])


def as_asked(job: Settings) -> Plan:
    """The user's own code has no identity until it has been run."""
    fitted = {FITTED: json.dumps(sorted(job.open_keys))} if job.open_keys else {}
    tags = fitted | (job.tracking.tags if job.tracking else {})
    if own_groups(job.config):
        return Plan(job, tags=tags)
    origin = Origin(engine(), {key: file.read_bytes() for key, file in input_files(job).items()})
    if not job.open_keys:
        identity = origin.identity(job.config).digest
        return Plan(job, identity, {IDENTITY: identity}, tags)
    identity = origin.identity(job.config | {"open": sorted(job.open_keys)}).digest
    mark = {f"{ASKED}.{digest_json(fitted)[:8]}": identity}  # jobs that leave different keys open may share a run
    return Plan(job, identity, mark, mark | tags)


def as_built(planned: Plan, origin: Origin, config: Mapping[str, Any]) -> Plan:
    identity = origin.identity(config)
    marks = {IDENTITY: identity.digest} | ({BUILT: identity.built} if identity.built and not origin.own else {})
    return replace(planned, identity=planned.identity or identity.digest, marks=marks)


def origin_of(assembly: Assembly) -> Origin:
    config, digests = assembly.settings.config, assembly.digests
    own = [group for group in digests if group in own_groups(config) or group not in config]
    policies: dict[str, Any] = {g: getattr(assembly.method, g) for g in ("policy", "behaviour") if g in config}
    files = assembly.inputs, assembly.sources()
    return Origin(engine(), *files, policies, {}, digests, own, assembly.late(), assembly.unstored())


def looked_up(plans: Sequence[Plan]) -> list[Plan]:
    """Each with the latest run that bears one of its marks, unless that is damaged or a forced run has replaced it."""
    places: dict[Tracking, list[int]] = defaultdict(list)
    for number, planned in enumerate(plans):
        if planned.job.tracking and planned.marks and not planned.job.force:
            places[planned.job.tracking].append(number)
    found, answers = list(plans), dict[str, Reference]()
    for place, numbers in places.items():
        for number, run in zip(numbers, _latest(place, [plans[n].marks for n in numbers]), strict=True):
            stands = run and is_sound(run) and _was_scored_right(run, plans[number].job, answers)
            found[number] = replace(plans[number], finished=run if stands else None)
    return found


def _was_scored_right(run: StoredRun, job: Settings, answers: dict[str, Reference]) -> bool:
    """0.1.0 solved badly scaled models wrongly. A run from elsewhere has its task solved again, once."""
    if SOLVED in run.tags or (stored := (result := run.load()).reference).v is None or result.varies:
        return True
    from mcexp.config.assembly import assemble
    from mcexp.record.comparing import altered_reference
    from mcexp.runner.truth import truth_for

    if (kind := what_is_assembled(job)) not in answers:
        assembly = assemble(job)
        answers[kind] = truth_for(assembly.method, assembly.task).reference
    if altered_reference(stored, answers[kind]):
        return False
    with suppress(StoreError):  # a store that may only be read
        run.store.set_tags([run.run_id], {SOLVED: "true"})
    return True


def _latest(place: Tracking, marks: Sequence[Mapping[str, str]]) -> list[StoredRun | None]:
    store, marked = open_store(place.uri), {}
    for tag in {tag for one in marks for tag in one}:
        runs = store.runs(place.experiment, identities={one[tag] for one in marks if tag in one}, key=tag)
        marked.update({(tag, run.tags[tag]): run for run in runs if run.has_result})
    forced = [run for run in store.runs(place.experiment, tagged=FORCED) if run.has_result] if marked else []

    def latest(own: Mapping[str, str]) -> StoredRun | None:
        run = max(filter(None, map(marked.get, own.items())), key=lambda run: run.started, default=None)
        return None if not run or any(new.family == run.family and replaces(new, run) for new in forced) else run

    return list(map(latest, marks))


def reuse(plans: Iterable[Plan], tags: Mapping[str, str]) -> None:
    """Tag finished runs as their jobs' own, so that selecting a later sweep finds them, and reports prefer them."""
    for planned in plans:
        if run := planned.finished:
            needed = {**tags, **planned.tags}
            paths = {key: value_at(planned.job.config, key) for key in input_files(planned.job)}
            newest = reuse_tag(paths) if planned.has_versions else {}
            if not tags.items() <= run.tags.items():
                run.store.set_tags([run.run_id], needed | newest)
            elif newest or not needed.items() <= run.tags.items():
                with suppress(StoreError):  # a store that may only be read
                    run.store.set_tags([run.run_id], needed | newest)


def what_is_assembled(job: Settings) -> str:
    """The budget, and the numbers that a built-in schedule or step size is given, change no digest."""
    groups = {group: part for group, part in job.config.items() if isinstance(part, dict)}
    for group in {"schedule", "step_size"} & groups.keys() - {*own_groups(job.config)}:
        groups[group] = groups[group]["_target_"]
    return json.dumps([groups, sorted(job.open_keys), job.folders], default=str)
