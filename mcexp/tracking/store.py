"""Opening a store. This costs nothing: MLflow is imported, and a database made, when first needed."""

from mcexp.tracking.address import locate
from mcexp.tracking.mlflow_store import Store
from mcexp.tracking.sqlite_store import SqliteStore


def open_store(uri: str | None = None) -> Store:
    address = locate(uri)
    return SqliteStore(address, address.database) if address.database else Store(address)
