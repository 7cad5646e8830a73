"""Adding a supplement's runs to a store. This runs none of its code."""

from pathlib import Path

from mcexp.errors import McexpError
from mcexp.supplement.manifest import read_manifest
from mcexp.tracking.attempt import Attempt
from mcexp.tracking.files import inside
from mcexp.tracking.interrupts import terminable
from mcexp.tracking.mlflow_store import Store
from mcexp.tracking.record import read_origin, read_record
from mcexp.tracking.run import IMPORTED_FROM, portable
from mcexp.tracking.soundness import is_sound
from mcexp.tracking.workbench import Workbench


def import_runs(folder: Path, store: Store, experiment: str | None = None) -> list[tuple[str, bool]]:
    """For each run: the experiment it is now in, and whether it had to be added."""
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
        workbench = Workbench(store.workspace, identity)
        with terminable(), workbench.locked():  # as in training, so that the next attempt clears up after a kill
            finished = [run for run in store.runs(name, identities=[identity]) if run.has_result]
            present = bool(finished) and is_sound(finished[-1])
            if present:
                store.set_tags([finished[-1].run_id], tags)
            else:
                workbench.discard()
                workbench.save_record(result, origin)  # written afresh, so nothing else comes along
                tags[IMPORTED_FROM] = entry.run_id
                attempt = Attempt(store, name, result.config, origin, workbench.name, tags)
                with attempt.running() as run_id:
                    attempt.finish(run_id, result, origin, workbench.record)
            workbench.clear()
        outcomes.append((name, not present))
    return outcomes
