"""The embedded store. MLflow makes it, and its UI reads it; runs go in and out in plain SQL.

That takes milliseconds, where importing MLflow takes longer than the default run's training. The rows are
the ones that MLflow's client writes, and a test compares the two.
"""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mcexp.errors import McexpError
from mcexp.tracking.address import Address
from mcexp.tracking.database import HOME, Database
from mcexp.tracking.mlflow_store import Point, Store, now
from mcexp.tracking.run import IDENTITY, StoredRun

_RUNS = """
    SELECT run_uuid, name, experiment_id, status, start_time, end_time, artifact_uri,
        (SELECT json_group_object(key, value) FROM tags WHERE tags.run_uuid = runs.run_uuid)
    FROM runs
    WHERE lifecycle_stage = 'active'
        AND experiment_id IN (SELECT value FROM json_each(:experiments))
        AND run_uuid GLOB :pattern
        AND (:tagged IS NULL OR run_uuid IN (SELECT run_uuid FROM tags WHERE key = :tagged))
"""
_WITH_IDENTITY = f"""
    AND run_uuid IN (SELECT run_uuid FROM tags
        WHERE key = '{IDENTITY}' AND value IN (SELECT value FROM json_each(:identities)))
"""
_NEW_EXPERIMENT = """
    INSERT INTO experiments (name, artifact_location, lifecycle_stage, creation_time, last_update_time)
    SELECT :experiment, :location, 'active', :now, :now
    WHERE NOT EXISTS (SELECT 1 FROM experiments WHERE name = :experiment)
"""
_NOTE_HOME = f"""
    INSERT OR IGNORE INTO experiment_tags (experiment_id, key, value)
    SELECT experiment_id, '{HOME}', :home FROM experiments WHERE name = :experiment
"""
_NEW_RUN = """
    INSERT INTO runs (run_uuid, name, experiment_id, artifact_uri, status, start_time, lifecycle_stage,
        user_id, source_type, source_name, entry_point_name, source_version)
    SELECT :run_id, :name, experiment_id, rtrim(artifact_location, '/') || '/' || :run_id || '/artifacts',
        'RUNNING', :now, 'active', 'unknown', 'UNKNOWN', '', '', ''
    FROM experiments WHERE name = :experiment
"""
_PAIRS = "INSERT OR REPLACE INTO {} (run_uuid, key, value) VALUES (?, ?, ?)"
_POINTS = (
    "INSERT OR REPLACE INTO {} (run_uuid, timestamp, key, value, step, is_nan) VALUES (?, ?, ?, ?, ?, 0)"
)


class SqliteStore(Store):
    def __init__(self, address: Address, file: Path) -> None:
        super().__init__(address)
        self.database = Database(file)

    @property
    def workspace(self) -> Path:
        return self.database.workspace

    def prepare(self) -> None:
        with self.reporting():
            if not self.database.exists:
                self.database.create()
            self.database.follow_move()

    def _complaint(self, error: Exception) -> str:
        cause = self._cause(error)
        if re.search(r"disk is full|disk I/O|No space|quota|too large", cause):
            mend = "free some disk space and run the command again"
        else:
            mend = "check that it is an MLflow database that you may write to"
        return f"cannot use the tracking store {self.database.file} ({cause}): {mend}"

    def _query(self, sql: str, **values: object) -> list[Any]:
        with self.reporting():
            return self.database.query(sql, **values)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self.reporting(), self.database.transaction() as connection:
            yield connection

    def experiments(self) -> dict[str, str]:
        rows = self._query("SELECT name, experiment_id FROM experiments WHERE lifecycle_stage = 'active'")
        return {name: str(number) for name, number in rows}

    def _find_experiment(self, name: str) -> tuple[str, str] | None:
        rows = self._query("SELECT experiment_id, lifecycle_stage FROM experiments WHERE name = :x", x=name)
        return (str(rows[0][0]), rows[0][1]) if rows else None

    def _search(
        self, experiments: dict[str, str], identities: Collection[str] | None, tagged: str | None, prefix: str
    ) -> list[StoredRun]:
        with suppress(sqlite3.OperationalError):  # a store that cannot be written can still be read
            self.database.follow_move()
        rows = self._query(
            _RUNS if identities is None else _RUNS + _WITH_IDENTITY,
            experiments=json.dumps([int(number) for number in experiments]),
            identities=json.dumps(list(identities or ())),
            tagged=tagged,
            pattern=f"{prefix}*",
        )
        return [
            StoredRun(self, run_id, name, experiments[str(number)], status, start, end, uri, json.loads(tags))
            for run_id, name, number, status, start, end, uri, tags in rows
        ]

    def _folder(self, uri: str) -> Path | None:
        if uri.startswith("mlflow-artifacts:"):
            raise McexpError(
                f"a server keeps the files of {self.database.file}: give its http address instead"
            )
        with self.reporting():
            return self.database.folder_of(uri)

    @contextmanager
    def artifacts(self, run: StoredRun) -> Iterator[Path]:
        if folder := self._folder(run.artifact_uri):
            yield folder
        else:
            with super().artifacts(run) as folder:
                yield folder

    def create_run(
        self, experiment: str, name: str, params: Mapping[str, str], tags: Mapping[str, str]
    ) -> str:
        self.prepare()
        self.experiment_id(experiment)  # refuses a deleted one
        run_id, home = uuid.uuid4().hex, self.database.home
        location = home / re.sub(r"[^\w-]+", "_", experiment, flags=re.ASCII)[:80]
        values = {"experiment": experiment, "location": location.as_uri(), "home": str(home)}
        with self._transaction() as connection:
            for statement in (_NEW_EXPERIMENT, _NOTE_HOME, _NEW_RUN):
                connection.execute(statement, values | {"run_id": run_id, "name": name, "now": now()})
            for table, pairs in (("params", params), ("tags", {**tags, "mlflow.runName": name})):
                connection.executemany(_PAIRS.format(table), [(run_id, *pair) for pair in pairs.items()])
        return run_id

    def log_points(self, run_id: str, points: Iterable[Point]) -> None:
        ordered, moment = sorted(points, key=lambda point: (point.key, point.step)), now()
        latest = {point.key: point for point in ordered}.values()
        with self._transaction() as connection:
            for table, chosen in (("metrics", ordered), ("latest_metrics", latest)):
                connection.executemany(_POINTS.format(table), ((run_id, moment, *point) for point in chosen))

    def set_tags(self, run_ids: Iterable[str], tags: Mapping[str, str]) -> None:
        rows = [(run_id, *tag) for run_id in run_ids for tag in tags.items()]
        with self._transaction() as connection:
            connection.executemany(_PAIRS.format("tags"), rows)

    def upload(self, run_id: str, folder: Path) -> None:
        with self.reporting():
            ((uri,),) = self.database.query("SELECT artifact_uri FROM runs WHERE run_uuid = :id", id=run_id)
            if not (target := self._folder(uri)):
                super().upload(run_id, folder)
                return
            for file in filter(Path.is_file, folder.rglob("*")):
                copy = target / file.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)

    def end_run(self, run_id: str, status: str) -> None:
        with self._transaction() as connection:
            sql = "UPDATE runs SET status = ?, end_time = ? WHERE run_uuid = ?"
            connection.execute(sql, (status, now(), run_id))
