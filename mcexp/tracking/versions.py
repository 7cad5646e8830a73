"""Which of a configuration's runs stand for it, when its code or data have changed or a run was forced."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from mcexp.record.identity import LateFiles
from mcexp.tracking.mlflow_store import now
from mcexp.tracking.params import LONGEST_PARAM
from mcexp.tracking.run import CONFIRMS, FITTED, FORCED, LATE, REUSED, StoredRun


def newest(chosen: Sequence[StoredRun], stored: Iterable[StoredRun], all_versions: bool = False) -> list[StoredRun]:
    """`chosen`, with each outdated run giving its place to those of `stored` that have superseded it."""
    ids = {run.run_id for run in chosen}
    standing: dict[str, list[StoredRun]] = {}
    for rivals in _by_configuration([*chosen, *stored]).values():
        if not (runs := [run for run in rivals if run.run_id in ids]):
            continue
        experiments = {run.experiment for run in runs}
        current, *outdated = _versions([run for run in rivals if run.experiment in experiments])
        for version in [current, *outdated] if all_versions else [current]:
            standing |= {run_id: [heir] for run_id, heir in _heirs(version).items()}
        by_seed = _by_seed(standing[run.run_id][0] for run in current)
        for run in runs:
            standing.setdefault(run.run_id, by_seed.get(run.params.get("seed"), []))
        if not any(standing[run.run_id] for run in runs):  # the newest version was run on other seeds alone
            standing[runs[0].run_id] = [run for found in by_seed.values() for run in found if CONFIRMS not in run.tags]
    return list({heir.run_id: heir for run in chosen for heir in standing[run.run_id]}.values())


def replaces(forced: StoredRun, run: StoredRun) -> bool:
    """Whether `forced`, a run of the same version and configuration, was made to stand in place of `run`."""
    same_seed = forced.params.get("seed") == run.params.get("seed")
    is_later = forced.started > run.started if forced.identity == run.identity else forced.made > run.made
    return FORCED in forced.tags and same_seed and is_later


def reuse_tag(paths: Mapping[str, str]) -> dict[str, str]:
    """Makes a run the newest again, as when an edit is undone. `paths` are the job's names for its input files."""
    return {REUSED: json.dumps([now(), paths])}


def _by_configuration(runs: Iterable[StoredRun]) -> dict[Hashable, list[StoredRun]]:
    """Each list ends with the run that a job wanted last."""
    finished = sorted({run.run_id: run for run in runs if run.has_result}.values(), key=lambda run: run.wanted)
    # An edit may move the defaults that are fitted to the task, and yet it is the same job that is run again.
    asked = {_settings(run): _settings(run, keys) for run in finished if isinstance(keys := run.json_tag(FITTED), list)}
    found: dict[Hashable, list[StoredRun]] = defaultdict(list)
    for run in finished:
        found[asked.get(settings := _settings(run), settings)].append(run)
    return found


def _settings(run: StoredRun, fitted: Sequence[str] = ()) -> Hashable:
    params = dict(run.params)
    match run.json_tag(REUSED):
        case [_, dict(paths)]:
            params |= {key: str(path) for key, path in paths.items()}
    if not params or max(map(len, params.values())) >= LONGEST_PARAM:
        return run.family
    left_out = ("seed", "trials", *fitted)
    return frozenset(
        item for item in params.items() if item[0] not in left_out and item[0].partition(".")[0] not in left_out
    )


def _versions(runs: list[StoredRun]) -> list[list[StoredRun]]:
    """One configuration's runs by their version, the newest first. Record 1 tells its version only by its family."""
    known = {run.family: run.version for run in runs if run.version}
    found, late_files = defaultdict(list), LateFiles()
    for run in reversed(runs):
        late = run.read()[1].late if LATE in run.tags else {}
        found[known.get(run.family, run.family), late_files.kind(late)].append(run)
    return list(found.values())


def _heirs(version: list[StoredRun]) -> dict[str, StoredRun]:
    """For each run's id: that run, or the latest that repeats or replaces it."""
    heirs: dict[str, StoredRun] = {}
    for runs in _by_seed(sorted(version, key=lambda run: run.started)).values():
        latest = {run.identity: run for run in runs}  # a copy is stored again only if the first was damaged
        forced = max(runs, key=lambda run: (FORCED in run.tags, run.made))
        heirs |= {run.run_id: latest[(forced if replaces(forced, run) else run).identity] for run in runs}
    return heirs


def _by_seed(runs: Iterable[StoredRun]) -> dict[str | None, list[StoredRun]]:
    found = defaultdict(list)
    for run in runs:
        found[run.params.get("seed")].append(run)
    return found
