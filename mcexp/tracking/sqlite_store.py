"""The embedded store: MLflow's client on a database that is made on first use and may have moved."""

from __future__ import annotations

import re
import shutil
import sqlite3
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from mcexp.secrecy import starred
from mcexp.tracking.address import Address
from mcexp.tracking.confinement import ROOTS, check_tree, check_way, is_allowed, local_path
from mcexp.tracking.database import HOME, Database
from mcexp.tracking.mlflow_store import Store
from mcexp.tracking.run import StoredRun
from mcexp.tracking.schema import check_schema

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment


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

    def _experiment_to_write(self, name: str, location: str | None = None, tags: Mapping[str, str] = {}) -> Experiment:
        home = self.database.home
        folder = home / re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)[:80]
        experiment = super()._experiment_to_write(name, folder.as_uri(), {HOME: str(home)})
        if HOME not in experiment.tags:  # another program made it
            self.tag_experiment(experiment.experiment_id, HOME, str(home))
        self.database.follow_move()
        if not is_allowed(experiment.artifact_location, self.database.folder):
            check_way(self.database.refuge, self.database.folder)
            _note_redirection(name, experiment.artifact_location, self.database.refuge)
        return experiment

    def upload(self, run_id: str, folder: Path) -> None:
        with self.reporting():
            location = self.database.location_of(run_id)
            if not is_allowed(location, self.database.folder):
                location = self.database.redirect(run_id)
            if not (target := local_path(location)):
                super().upload(run_id, folder)
                return
            check_tree(target, self.database.folder)
            # Not through MLflow's client, which remembers where a run's files used to be.
            for file in filter(Path.is_file, folder.rglob("*")):
                copy = target / file.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)

    def local_folder(self, run: StoredRun) -> Path | None:
        with self.reporting():
            return self.database.folder_of(run.artifact_uri) or super().local_folder(run)

    def _needs_server(self, location: str) -> bool:
        # MLflow would hand the user's credentials to any host that the database names.
        on_the_web = urlsplit(location).scheme in ("http", "https")
        return super()._needs_server(location) or (on_the_web and not is_allowed(location, self.database.folder))


@cache  # once is enough for a sweep
def _note_redirection(experiment: str, location: str, refuge: Path) -> None:
    note = (
        f"experiment {experiment!r} points outside the store's folder, to {location!r}, so its files go to "
        f"{refuge} instead; if you chose that place, name it in {ROOTS}"
    )
    print(f"mcexp: {starred(note)}", file=sys.stderr)
