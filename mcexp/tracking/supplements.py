"""From a store to a supplement, and back. Neither way runs any of its code."""

import json
from collections.abc import Iterable
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.files.saving import inside
from mcexp.interrupts import terminable
from mcexp.record.exporting import Export, export
from mcexp.record.format import read_origin, read_record
from mcexp.record.manifest import Entry, as_exported, read_manifest
from mcexp.record.unfinished import Unfinished
from mcexp.tracking.attempt import Attempt
from mcexp.tracking.mlflow_store import Store
from mcexp.tracking.run import FORCED, IMPORTED_FROM, TIMES, StoredRun, portable
from mcexp.tracking.soundness import is_sound


def export_runs(runs: Iterable[StoredRun], out: Path) -> Export:
    def entry(run: StoredRun) -> Entry:
        return Entry("", run.run_id, run.experiment, portable(run.tags) | {TIMES: json.dumps([run.made, run.wanted])})

    return export(((entry(run), *run.read()) for run in runs), out)


def import_runs(folder: Path, store: Store, experiment: str | None = None) -> list[tuple[str, bool]]:
    """For each run: the experiment it is now in, and whether it had to be added."""
    with as_exported(folder) as exact:
        return _import(exact, store, experiment)


def _import(folder: Path, store: Store, experiment: str | None) -> list[tuple[str, bool]]:
    manifest = read_manifest(folder)
    if altered := manifest.altered(folder):
        raise McexpError(f"{altered[0]!r} in {folder} is not as exported: ask its author for a fresh copy")
    for entry in manifest.runs:  # a bad record stops the import before anything is stored
        read_record(inside(folder, entry.folder))
        read_origin(inside(folder, entry.folder))

    outcomes = []
    for entry in manifest.runs:
        record, name = inside(folder, entry.folder), experiment or entry.experiment
        result, origin = read_record(record), read_origin(record)
        identity, tags = origin.identity(result.config).digest, portable(entry.tags)
        store.prepare()
        unfinished = Unfinished(store.workspace, identity)
        with terminable(), unfinished.locked():  # as in training, so that the next attempt clears up after a kill
            twins = store.runs(name, identities=[identity])
            finished = [run for run in twins if run.has_result]
            present = bool(finished) and is_sound(finished[-1])
            if present:
                store.set_tags([finished[-1].run_id], {key: tags[key] for key in tags.keys() - {FORCED, TIMES}})
            else:
                unfinished.discard()
                unfinished.save_record(result, origin)  # written afresh, so nothing else comes along
                tags[IMPORTED_FROM] = entry.run_id
                attempt = Attempt(store, name, result.config, origin, unfinished.name, tags)
                with attempt.running(twins) as run_id:
                    attempt.finish(run_id, result, origin, unfinished.record)
            unfinished.clear()
        outcomes.append((name, not present))
    return outcomes
