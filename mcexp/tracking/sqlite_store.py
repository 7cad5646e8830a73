"""The embedded store: `mlflow.db`, with its artifacts in `mlruns` beside it.

Runs are listed, tagged and ended in plain SQL, which takes milliseconds where importing MLflow takes seconds.
"""

from __future__ import annotations

import glob
import json
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcexp.errors import McexpError
from mcexp.tracking.address import Address, sqlite_uri
from mcexp.tracking.files import staged, writing
from mcexp.tracking.mlflow_store import Store, StoreError, import_mlflow, now
from mcexp.tracking.run import IDENTITY, StoredRun

if TYPE_CHECKING:
    from mlflow import MlflowClient

HOME = "mcexp.home"  # an experiment's tag: where `mlruns` was when the stored paths were last right
BUSY_SECONDS = 60

_RUNS = """
    SELECT run_uuid, name, experiment_id, status, start_time, end_time, artifact_uri,
        (SELECT json_group_object(key, value) FROM tags WHERE tags.run_uuid = runs.run_uuid)
    FROM runs
    WHERE lifecycle_stage = 'active'
        AND experiment_id IN (SELECT value FROM json_each(:experiments))
        AND substr(run_uuid, 1, length(:prefix)) = :prefix
        AND (:tagged IS NULL OR run_uuid IN (SELECT run_uuid FROM tags WHERE key = :tagged))
"""
_WITH_IDENTITY = f"""
    AND run_uuid IN (SELECT run_uuid FROM tags
        WHERE key = '{IDENTITY}' AND value IN (SELECT value FROM json_each(:identities)))
"""


class SqliteStore(Store):
    def __init__(self, address: Address, database: Path) -> None:
        super().__init__(address)
        self.database = database
        self.home = database.parent / "mlruns"

    @property
    def workspace(self) -> Path:
        return self.home / ".unfinished"

    @property
    def exists(self) -> bool:
        return self.database.exists() and self.database.stat().st_size > 0

    @cached_property
    def client(self) -> MlflowClient:
        import_mlflow()
        from mlflow import MlflowClient
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with self.reporting():
            if not self.exists:
                self._create()
            self.follow_move()
            # MLflow keeps connections by address, so they may lead to a file that has since been replaced.
            if engine := SqlAlchemyStore._engine_map.get(self.address.uri):
                engine.dispose(close=False)
            return MlflowClient(self.address.uri)

    def _create(self) -> None:
        """Build the database under another name, so that it is either whole or absent."""
        from filelock import FileLock
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with writing(self.database.parent):
            self.workspace.mkdir(parents=True, exist_ok=True)
            with FileLock(self.workspace / "store.lock"):
                if self.exists:
                    return
                for abandoned in self.database.parent.glob(f".{glob.escape(self.database.name)}.*.partial*"):
                    abandoned.unlink()
                # SQLite would apply the journal of a deleted database to the new one.
                Path(f"{self.database}-journal").unlink(missing_ok=True)
                with staged(self.database) as draft:
                    SqlAlchemyStore(sqlite_uri(draft), self.home.as_uri()).engine.dispose()

    def _complaint(self, error: Exception) -> str:
        cause = self._cause(error)
        if re.search(r"disk is full|disk I/O|No space|quota|too large", cause):
            mend = "free some disk space and run the command again"
        else:
            mend = "check that it is an MLflow database that you may write to"
        return f"cannot use the tracking store {self.database} ({cause}): {mend}"

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        uri = f"{self.database.as_uri()}?mode=rw"
        with self.reporting(), closing(sqlite3.connect(uri, BUSY_SECONDS, uri=True)) as database, database:
            yield database

    def _query(self, sql: str, **values: object) -> list[Any]:
        if not self.exists:
            return []
        with self._transaction() as database:
            return database.execute(sql, values).fetchall()

    def experiments(self) -> dict[str, str]:
        rows = self._query("SELECT name, experiment_id FROM experiments WHERE lifecycle_stage = 'active'")
        return {name: str(number) for name, number in rows}

    def _find_experiment(self, name: str) -> tuple[str, str] | None:
        rows = self._query("SELECT experiment_id, lifecycle_stage FROM experiments WHERE name = :x", x=name)
        return (str(rows[0][0]), rows[0][1]) if rows else None

    def _search(
        self, experiments: dict[str, str], identities: Collection[str] | None, tagged: str | None, prefix: str
    ) -> list[StoredRun]:
        with suppress(StoreError):  # a store that cannot be written is still read, by `artifacts`
            self.follow_move()
        rows = self._query(
            _RUNS if identities is None else _RUNS + _WITH_IDENTITY,
            experiments=json.dumps([int(number) for number in experiments]),
            identities=json.dumps(list(identities or ())),
            tagged=tagged,
            prefix=prefix,
        )
        return [
            StoredRun(self, run_id, name, experiments[str(number)], status, start, end, uri, json.loads(tags))
            for run_id, name, number, status, start, end, uri, tags in rows
        ]

    @contextmanager
    def artifacts(self, run: StoredRun) -> Iterator[Path]:
        uri = run.artifact_uri
        for old, new in self._moves():
            if uri.startswith(old):
                uri = new + uri.removeprefix(old)
                break
        if folder := _local_path(uri):
            yield folder
        elif uri.startswith("mlflow-artifacts:"):
            raise McexpError(f"the files of run {run.run_id} are kept by a server: give its http address")
        else:
            with super().artifacts(run) as folder:
                yield folder

    def set_tags(self, run_ids: Iterable[str], tags: Mapping[str, str]) -> None:
        rows = [(run_id, key, value) for run_id in run_ids for key, value in tags.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO tags (run_uuid, key, value) VALUES (?, ?, ?)", rows)

    def end_run(self, run_id: str, status: str) -> None:
        with self._transaction() as database:
            database.execute(
                "UPDATE runs SET status = ?, end_time = ? WHERE run_uuid = ?", (status, now(), run_id)
            )

    def follow_move(self) -> None:
        """MLflow stores absolute paths. If the folder has moved, point them at its new place."""
        if not (moves := self._moves()):
            return
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._moves():  # another process was quicker
                return
            for old, new in moves:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old, "new": new},
                    )
            database.execute("UPDATE experiment_tags SET value = ? WHERE key = ?", (str(self.home), HOME))

    def _moves(self) -> list[tuple[str, str]]:
        """Each stale beginning of a stored path, which may be plain or a URI, with its replacement."""
        sql = "SELECT DISTINCT value FROM experiment_tags WHERE key = :key AND value != :home"
        homes = [Path(home) for (home,) in self._query(sql, key=HOME, home=str(self.home))]
        stale = [form for home in homes for form in (home.absolute().as_uri(), str(home))]
        return [(f"{old}/", f"{self.home.as_uri()}/") for old in stale]

    def _create_experiment(self, name: str, **options: object) -> str:
        folder = self.home / re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:80]
        return super()._create_experiment(
            name, artifact_location=folder.as_uri(), tags={HOME: str(self.home)}
        )


def _local_path(uri: str) -> Path | None:
    if uri.startswith("file:"):
        return Path(url2pathname(urlsplit(uri).path))
    return Path(uri) if Path(uri).is_absolute() else None
