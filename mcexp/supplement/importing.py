"""Adding a supplement's runs to a store. This runs none of its code."""

import tempfile
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.supplement.manifest import read_manifest
from mcexp.tracking.files import inside, writing
from mcexp.tracking.logging import finish_run, noting_stop, start_run
from mcexp.tracking.mlflow_store import Store
from mcexp.tracking.reading import latest_results
from mcexp.tracking.record import read_origin, read_record, write_record
from mcexp.tracking.run import IMPORTED_FROM, portable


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
        tags = portable(entry.tags)
        if present := latest_results(store.runs(name, identities=[origin.identity(result.config).digest])):
            store.set_tags([run.run_id for run in present.values()], tags)
        else:
            run_id = start_run(store, name, result.config, origin, tags | {IMPORTED_FROM: entry.run_id})
            with noting_stop(store, run_id), tempfile.TemporaryDirectory(prefix="mcexp-") as copy:
                with writing(Path(copy)):
                    write_record(result, Path(copy), origin)  # written afresh, so nothing else comes along
                finish_run(store, run_id, result, Path(copy))
        outcomes.append((name, not present))
    return outcomes
