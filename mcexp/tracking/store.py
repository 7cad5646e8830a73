"""Opening a store. This costs nothing: MLflow is imported, and a database made, when first needed."""

import os
from functools import lru_cache
from pathlib import Path

from mcexp.tracking.address import Address, locate
from mcexp.tracking.mlflow_store import Store
from mcexp.tracking.sqlite_store import SqliteStore


def open_store(uri: str | None = None) -> Store:
    address = locate(uri)
    if address.database is None:
        return Store(address)  # afresh each time, so that a server which has gone is soon found out
    if not address.database.is_file():
        return SqliteStore(address, address.database)
    return _embedded(address, address.database, address.database.stat().st_ino, os.getpid())


@lru_cache(maxsize=8)
def _embedded(address: Address, file: Path, inode: int, process: int) -> Store:
    """Once for each process, unless the file is replaced."""
    return SqliteStore(address, file)
