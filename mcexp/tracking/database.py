"""The file `mlflow.db`, with its artifacts in `mlruns` beside it: making it, and following its moves."""

import glob
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcexp.tracking.address import sqlalchemy_uri
from mcexp.tracking.files import staged, writing

HOME = "mcexp.home"  # an experiment's tag: where `mlruns` was when the stored paths were last right
BUSY_SECONDS = 60


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.home = file.parent / "mlruns"
        self.workspace = self.home / ".unfinished"

    @property
    def exists(self) -> bool:
        return self.file.exists() and self.file.stat().st_size > 0

    def create(self) -> None:
        """Have MLflow build the database under another name, so that it is either whole or absent."""
        from filelock import FileLock
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        with writing(self.file.parent):
            self.workspace.mkdir(parents=True, exist_ok=True)
            with FileLock(self.workspace / "store.lock"):
                if self.exists:
                    return
                for abandoned in self.file.parent.glob(f".{glob.escape(self.file.name)}.*.partial*"):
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
        if uri.startswith("file:"):
            return Path(url2pathname(urlsplit(uri).path))
        return Path(uri) if Path(uri).is_absolute() else None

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
