"""The embedded store writes its rows itself. MLflow's client is the judge of what they should be."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from mcexp.tracking.address import locate
from mcexp.tracking.mlflow_store import Point, Store
from mcexp.tracking.store import open_store

OWN = {"run_uuid", "artifact_uri", "artifact_location"}
CLOCKS = {"start_time", "end_time", "timestamp", "creation_time", "last_update_time"}


def fill(store):
    run_id = store.create_run("Émile's lake", "a name", {"env.gamma": "0.9", "x": ""}, {"sweep": "one"})
    store.log_points(run_id, [Point("a/mean", 3.0, 2**40), Point("a/mean", 5.0, 1), Point("b", -0.5, 0)])
    store.set_tags([run_id], {"sweep": "two", "note": "'; --"})
    store.upload(run_id, Path("files"))
    store.end_run(run_id, "FINISHED")
    assert [file.path for file in store.client.list_artifacts(run_id, "deep")] == ["deep/file.txt"]


def contents(file):
    """Every table's rows, with only the type of what must differ between two stores."""
    with closing(sqlite3.connect(file)) as database:
        database.row_factory = sqlite3.Row
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {
            table: sorted(
                repr({key: type(value) if key in OWN | CLOCKS else value for key, value in dict(row).items()})
                for row in database.execute(f"SELECT * FROM {table}")
                if "mcexp.home" not in tuple(row)
            )
            for table in tables
        }


def test_every_table_is_as_mlflow_would_leave_it(empty_database):
    Path("files/deep").mkdir(parents=True)
    Path("files/deep/file.txt").write_text("kept")
    for name in ("ours.db", "theirs.db"):
        shutil.copy(empty_database, name)
    fill(open_store("sqlite:///ours.db"))
    fill(Store(locate("sqlite:///theirs.db")))
    assert contents("ours.db") == contents("theirs.db")
    assert len(contents("ours.db")["metrics"]) == 3
