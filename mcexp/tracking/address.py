"""Where a store is, and how to say so without giving away its password."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from mcexp.errors import McexpError

DEFAULT_URI = "sqlite:///mlflow.db"
SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Address:
    uri: str = field(repr=False)  # may hold a password
    database: Path | None = None  # the file of an embedded store

    @property
    def shown(self) -> str:
        """The address with no credentials and no query."""
        if self.database:
            return SQLITE + self.database.as_posix()
        scheme, _, rest = self.uri.partition("://")
        start, end = rest.rfind("@") + 1, (rest + "?").find("?")
        # A "?" before the last "@" may lie in a password or begin a query, and then no part is safe to show.
        return f"{scheme}://{rest[start:end] or '***'}"

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))


def locate(uri: str | None = None) -> Address:
    """The store at `uri`, else at MLFLOW_TRACKING_URI, else in the working folder."""
    uri = str(uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI)
    if uri.startswith(SQLITE):
        database = Path(unquote(uri.removeprefix(SQLITE).partition("?")[0])).expanduser().resolve()
        try:
            is_folder = database.is_dir()
        except OSError as error:
            raise McexpError(f"cannot look for a store at {database} ({error.strerror}): choose another") from None
        if is_folder or database.name == ":memory:":
            raise McexpError(f"tracking address {uri} names no file: write it like {DEFAULT_URI}")
        return Address(sqlite_uri(database), database)
    if "://" not in uri or uri.startswith(("file:", "sqlite")):
        raise McexpError(
            f"tracking address {scrubbed(uri, uri)!r} is neither a database nor a server: "
            "write it like sqlite:///FOLDER/mlflow.db or http://HOST:PORT"
        )
    return Address(uri)


def sqlite_uri(database: Path) -> str:
    return SQLITE + quote(database.as_posix(), safe="/: ")


def scrubbed(text: str, uri: str | None = None) -> str:
    """`text` with every password or token of the tracking address starred out."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI", "")
    user, _, password = uri.split("://", 1)[-1].rpartition("@")[0].partition(":")
    query = uri.partition("?")[2]
    # A library that splits the address in the wrong place quotes only a piece of the secret.
    pieces = re.split(r"[/?#@:&]", "&".join([password, *re.findall(r"=([^&]+)", query)]))
    secrets = [password or user, query, *(piece for piece in pieces if len(piece) > 2)]
    forms = {form(secret) for secret in secrets for form in (str, quote, unquote) if secret}
    for secret in sorted(forms, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text
