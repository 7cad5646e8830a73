"""Look at a database before MLflow does, since MLflow upgrades whatever it opens, in place and for good."""

import shlex
from functools import cache
from importlib.resources import files

from mcexp.errors import McexpError
from mcexp.tracking.address import Address
from mcexp.tracking.database import BUSY_SECONDS

VERSIONS = "alembic_version"
MLFLOW_TABLES = {"experiments", "runs"}
ELSEWHERE = "use another store, as with MLFLOW_TRACKING_URI=sqlite:///mcexp.db"


def check_schema(address: Address) -> None:
    """Refuse a database that is neither new nor of the installed MLflow's version."""
    tables, version = _contents(address)
    if not tables >= MLFLOW_TABLES:
        # MLflow can share a database server with other tables, but a file is one program's.
        if tables if address.database else version or tables & MLFLOW_TABLES:
            raise McexpError(f"{address.shown} is another program's database, not MLflow's: {ELSEWHERE}")
        return
    newest, *older = _known_versions()
    if version is None or version in older:
        copy = "copy the file" if address.database else "back it up"
        raise McexpError(
            f"{address.shown} was made by an older MLflow, which cannot open it once it is upgraded: "
            f"{copy} and then run `mlflow db upgrade {shlex.quote(address.shown)}`, or {ELSEWHERE}"
        )
    if version != newest:
        raise McexpError(
            f"{address.shown} was made by a newer MLflow than the one installed: "
            f"upgrade mcexp and run `pip install --upgrade mlflow`, or {ELSEWHERE}"
        )


def _contents(address: Address) -> tuple[set[str], str | None]:
    """The names of the database's tables, and its version if it has one."""
    from sqlalchemy import NullPool, create_engine, inspect, text

    options = {"timeout": BUSY_SECONDS} if address.database else {}
    with create_engine(address.for_mlflow, poolclass=NullPool, connect_args=options).connect() as connection:
        tables = set(inspect(connection).get_table_names())
        version = connection.scalar(text(f"SELECT version_num FROM {VERSIONS}")) if VERSIONS in tables else None
    return tables, version


@cache
def _known_versions() -> list[str]:
    """Newest first."""
    from alembic.script import ScriptDirectory

    migrations = ScriptDirectory(str(files("mlflow.store") / "db_migrations"))
    return [script.revision for script in migrations.walk_revisions()]
