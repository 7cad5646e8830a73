"""The embedded store: MLflow's client on a database that is made on first use and may have moved."""

from __future__ import annotations

import re
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcexp.errors import McexpError
from mcexp.tracking.address import Address
from mcexp.tracking.database import HOME, Database
from mcexp.tracking.mlflow_store import Store
from mcexp.tracking.run import StoredRun
from mcexp.tracking.schema import check_schema

if TYPE_CHECKING:
    from mlflow import MlflowClient


class SqliteStore(Store):
    def __init__(self, address: Address, file: Path) -> None:
        super().__init__(address)
        self.database = Database(file)

    @property
    def workspace(self) -> Path:
        return self.database.workspace

    @property
    def exists(self) -> bool:
        return self.database.exists

    def _connect(self) -> MlflowClient:
        from mlflow import MlflowClient
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        if not self.exists:
            self.database.create()
        check_schema(self.address)
        with suppress(sqlite3.OperationalError):  # a store that cannot be written can still be read
            self.database.follow_move()
        # MLflow keeps connections by address, so they may lead to a file that has since been replaced.
        if engine := SqlAlchemyStore._engine_map.get(self.address.for_mlflow):
            engine.dispose(close=False)
        return MlflowClient(self.address.for_mlflow)

    def _complaint(self, error: Exception) -> str:
        cause = self._cause(error)
        if re.search(r"disk is full|disk I/O|No space|quota|too large", cause):
            mend = "free some disk space and run the command again"
        else:
            mend = "check that it is an MLflow database that you may write to"
        return f"cannot use the tracking store {self.database.file} ({cause}): {mend}"

    def _experiment_to_write(self, name: str, **options: Any) -> str:
        home = self.database.home
        folder = home / re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:80]
        tags = {HOME: str(home)}
        number = super()._experiment_to_write(name, artifact_location=folder.as_uri(), tags=tags)
        if HOME not in self.client.get_experiment(number).tags:  # another program made it
            self.tag_experiment(number, HOME, str(home))
        self.database.follow_move()
        return number

    def local_folder(self, run: StoredRun) -> Path | None:
        if run.artifact_uri.startswith("mlflow-artifacts:"):
            raise McexpError(f"a server keeps the files of run {run.run_id}: give its http address instead")
        with self.reporting():
            return self.database.folder_of(run.artifact_uri)
