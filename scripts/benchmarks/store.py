"""Listing, planning and loading in a store of 5,000 runs, against MLflow's own client."""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import mcexp
from benchmarks.measure import Row, wall_seconds
from benchmarks.whole import empty_folder, slowdown
from mcexp.config.jobs import settings_from
from mcexp.planning import plan
from mcexp.tracking.reading import select
from mcexp.tracking.run import IDENTITY
from mcexp.tracking.store import open_store

RUNS = 5000


def rows() -> Iterator[Row]:
    with empty_folder() as folder:
        uri = f"sqlite:///{folder / 'mlflow.db'}"
        words = [f"tracking.uri='{uri}'", "episodes=1000"]
        run_id = str(mcexp.run(*words).run_id)
        job = settings_from(words)
        small = {"Loading one run": lambda: mcexp.load(run_id, uri), "Skipping one job": lambda: plan([job])}
        alone = {what: min(wall_seconds(work) for _ in range(5)) for what, work in small.items()}
        _multiply(folder / "mlflow.db", RUNS - 1)
        for what, work in small.items():
            among = min(wall_seconds(work) for _ in range(5))
            yield slowdown(f"{what} among {RUNS:,}, against a store of one", among, alone[what], at_most=10)

        store, found = open_store(uri), []
        ours = wall_seconds(lambda: found.extend(select(["mcexp"], uri)))
        if len(found) != RUNS:
            raise RuntimeError(f"listed {len(found)} runs of {RUNS}")
        theirs = wall_seconds(lambda: store.client.search_runs([store.experiment_id("mcexp")], max_results=RUNS))
        yield slowdown(f"Listing {RUNS:,} runs, against one MLflow search", ours, theirs, at_most=1.5)
        yield Row("Loading 100 runs of 50 trials", wall_seconds(lambda: [run.load() for run in found[:100]]), "s")


def _multiply(file: Path, copies: int) -> None:
    """Copy the store's one run under new ids and identities. The copies share its artifacts."""
    ids = [uuid.uuid4().hex for _ in range(copies)]
    with closing(sqlite3.connect(file)) as database, database:
        database.row_factory = sqlite3.Row
        for table in ("runs", "params", "tags", "latest_metrics"):
            for row in map(dict, database.execute(f"SELECT * FROM {table}").fetchall()):
                changed = ["run_uuid", "value"] if row.get("key") == IDENTITY else ["run_uuid"]
                database.executemany(
                    f"INSERT INTO {table} VALUES ({', '.join(f':{column}' for column in row)})",
                    (row | dict.fromkeys(changed, new) for new in ids),
                )
