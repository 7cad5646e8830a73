"""The file `mlflow.db`, with its artifacts in `mlruns` beside it: making it, and following its moves."""

import glob
import sqlite3
from contextlib import closing
from pathlib import Path

from mcexp.files.saving import staged, writing
from mcexp.tracking.address import sqlalchemy_uri
from mcexp.tracking.confinement import check_tree, local_path

HOME = "mcexp.home"  # an experiment's tag: where `mlruns` was when the stored paths were last right
BUSY_SECONDS = 60


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.folder = file.parent
        self.home = self.folder / "mlruns"
        self.refuge = self.home / "redirected"  # for the files of runs whose experiment points out of `folder`

    @property
    def workspace(self) -> Path:
        workspace = self.home / ".unfinished"
        check_tree(workspace, self.folder)
        return workspace

    @property
    def exists(self) -> bool:
        return self.file.exists() and self.file.stat().st_size > 0

    def create(self) -> None:
        """Have MLflow build the database under another name, so that it is either whole or absent."""
        from filelock import FileLock
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with writing(self.folder):
            self.workspace.mkdir(parents=True, exist_ok=True)
            with FileLock(self.workspace / "store.lock"):
                if self.exists:
                    return
                for abandoned in self.folder.glob(f".{glob.escape(self.file.name)}.*.partial*"):
                    abandoned.unlink()
                # SQLite would apply the journal of a deleted database to the new one.
                Path(f"{self.file}-journal").unlink(missing_ok=True)
                with staged(self.file) as draft:
                    SqlAlchemyStore(sqlalchemy_uri(draft), self.home.as_uri()).engine.dispose()

    def _connection(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{self.file.as_uri()}?mode=rw", timeout=BUSY_SECONDS, uri=True))

    def folder_of(self, uri: str) -> Path | None:
        """Where the artifacts stored as `uri` are now; None unless that is on this machine."""
        for old, new in self._moves():
            if uri.startswith(old):
                uri = new + uri.removeprefix(old)
                break
        return local_path(uri)

    def location_of(self, run_id: str) -> str:
        with self._connection() as connection:
            (uri,) = connection.execute("SELECT artifact_uri FROM runs WHERE run_uuid = ?", (run_id,)).fetchone()
        return str(uri)

    def redirect(self, run_id: str) -> str:
        """Give a run a new location, in the refuge. MLflow has no call for this."""
        uri = (self.refuge / run_id / "artifacts").as_uri()
        with self._connection() as connection, connection:
            connection.execute("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", (uri, run_id))
        return uri

    def follow_move(self) -> None:
        """Point the stored paths, which are absolute, at the new place. MLflow has no call for this."""
        if not (moves := self._moves()):
            return
        with self._connection() as connection, connection:
            for old, new in moves:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old, "new": new},
                    )
            connection.execute("UPDATE experiment_tags SET value = ? WHERE key = ?", (str(self.home), HOME))

    def _moves(self) -> list[tuple[str, str]]:
        """Each stale beginning of a stored path, which may be plain or a URI, with its replacement."""
        sql = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        with self._connection() as connection:
            homes = [Path(home) for (home,) in connection.execute(sql, (HOME, str(self.home)))]
        stale = [form for home in homes for form in (home.absolute().as_uri(), str(home))]
        return [(f"{old}/", f"{self.home.as_uri()}/") for old in stale]
