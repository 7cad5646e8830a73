"""Where a store is, and how to say so without giving away its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from mcexp.errors import McexpError
from mcexp.secrecy import SQLITE, STARS, scrubbed

DEFAULT_URI = "sqlite:///mlflow.db"
FOLDERS_ALLOWED = "MLFLOW_ALLOW_FILE_STORE"  # without it, MLflow refuses a store of plain files


@dataclass(frozen=True)
class Address:
    uri: str = field(repr=False)  # may hold a password
    database: Path | None = None  # the file of an embedded store

    @property
    def shown(self) -> str:
        """The address with no credentials and no query."""
        if self.database or "://" not in self.uri:
            return self.uri
        scheme, _, rest = self.uri.partition("://")
        start, end = rest.rfind("@") + 1, (rest + "?").find("?")
        # A "?" before the last "@" may lie in a password or begin a query, and then no part is safe to show.
        return f"{scheme}://{rest[start:end] or STARS}"

    @property
    def for_mlflow(self) -> str:
        return sqlalchemy_uri(self.database) if self.database else self.uri

    @property
    def is_server(self) -> bool:
        """Anything that MLflow does not open as a database, such as Databricks or a plugin's store."""
        return not re.match(r"(sqlite|postgresql|mysql|mssql)(\+\w+)?:", self.uri)

    @property
    def is_on_the_web(self) -> bool:
        return self.uri.startswith(("http://", "https://"))


def locate(uri: str | None = None) -> Address:
    """The store at `uri`, else at MLFLOW_TRACKING_URI, else in the working folder."""
    uri = str(uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI).strip()
    if uri.startswith(SQLITE):
        database = _database_at(uri)
        return Address(SQLITE + database.as_posix().replace("%", "%25").replace("?", "%3F"), database)
    is_folder = uri.startswith("file:") or ("://" not in uri and uri != "databricks")
    if is_folder and os.environ.get(FOLDERS_ALLOWED, "").lower() in ("true", "1") and "@" not in uri:
        return Address(uri if uri.startswith("file:") else Path(uri).expanduser().resolve().as_uri())
    if is_folder or uri.startswith("sqlite"):
        raise McexpError(
            f"tracking address {scrubbed(uri, uri)!r} is neither a database nor a server: "
            "write it like sqlite:///FOLDER/mlflow.db or http://HOST:PORT"
        )
    return Address(uri)


def _database_at(uri: str) -> Path:
    """The file may be named as a shell gives it, or with escapes, and followed by SQLAlchemy's options."""
    text = re.sub(r"\?\w+=[^/]*$", "", uri.removeprefix(SQLITE))
    literal, decoded = Path(text).expanduser(), Path(unquote(text)).expanduser()
    try:
        file = literal if literal.parent.is_dir() and not decoded.parent.is_dir() else decoded
        if file.is_dir() or file.name == ":memory:":
            raise McexpError(f"tracking address {uri} names no file: write it like {DEFAULT_URI}")
        if file.is_symlink() and not (file.is_file() and file.stat().st_size):  # or one would be made wherever it says
            raise McexpError(f"{file} is a link that leads to no store: remove it, or give the store's own address")
    except OSError as error:
        raise McexpError(f"cannot look for a store at {decoded} ({error.strerror}): choose another") from None
    return file.resolve()


def sqlalchemy_uri(database: Path) -> str:
    """The address as the installed SQLAlchemy reads it: 2.1 decodes a path, and 2.0 does not."""
    from sqlalchemy import URL, make_url

    plain = URL.create("sqlite", database=database.as_posix()).render_as_string()
    if make_url(plain).database == database.as_posix():
        return plain
    # In 2.0 only SQLite's own kind of address can hold a "?". With no driver named, MLflow makes a folder `file:`.
    return f"sqlite+pysqlite:///{database.as_uri()}?uri=true"
