"""A database that is not of the installed MLflow's version is left exactly as it is."""

import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy
from alembic.command import upgrade
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base

import mcexp
from mcexp.errors import McexpError
from tests.sweep.servers import postgres
from tests.tracking.helpers import SMALL, command, job

MLFLOW_3_1 = "6953534de441"


def make_old(uri):
    """As MLflow 3.1 does: the first tables, then every migration that it knows."""
    engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)
    Base.metadata.create_all(engine)
    config = _get_alembic_config(uri)
    with engine.begin() as config.attributes["connection"]:
        upgrade(config, MLFLOW_3_1)
    return engine


@pytest.fixture(scope="module")
def old_database(tmp_path_factory):
    file = tmp_path_factory.mktemp("old") / "mlflow.db"
    make_old(f"sqlite:///{file}")
    return file


def execute(sql):
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.executescript(sql)


def refusal(capsys, *words):
    before = Path("mlflow.db").read_bytes()
    status, _, errors = command(capsys, *words)
    assert (status, errors.count("\n")) == (1, 1)
    assert Path("mlflow.db").read_bytes() == before
    assert [path.name for path in Path().iterdir()] == ["mlflow.db"]
    return errors


@pytest.mark.parametrize(
    "words", [["runs"], ["ui"], ["show", "abcd"], ["report", "mine"], SMALL, ["-m", "hydra/launcher=parallel", *SMALL]]
)
def test_an_older_database_is_not_touched(old_database, capsys, words):
    shutil.copy(old_database, "mlflow.db")
    assert re.search("older MLflow.*copy.*mlflow db upgrade.*another store", refusal(capsys, *words))


def test_the_advice_works(old_database, capsys):
    shutil.copy(old_database, "mlflow.db")
    advice = shlex.split(refusal(capsys, "runs").split("`")[1])
    subprocess.run([sys.executable, "-m", *advice], check=True, capture_output=True)
    assert mcexp.load(job().run_id).config["trials"] == 4


def test_a_newer_database_asks_for_a_newer_mlflow(store, capsys):
    execute("UPDATE alembic_version SET version_num = 'f00000000000'")
    errors = refusal(capsys, "runs")
    assert "pip install --upgrade mlflow" in errors
    assert "db upgrade" not in errors


@pytest.mark.parametrize(
    "sql", ["CREATE TABLE notes (text)", "CREATE TABLE alembic_version AS SELECT 'v3' version_num"]
)
def test_the_database_of_another_program_gains_no_tables(sql, capsys):
    execute(sql)
    assert "another program's" in refusal(capsys, *SMALL)


def test_an_older_database_on_postgresql_is_not_touched(tmp_path):
    with postgres(tmp_path) as uri:
        engine = make_old(uri)
        tables = sqlalchemy.inspect(engine).get_table_names()
        with pytest.raises(McexpError, match=r"older MLflow.*back it up"):
            job(f"tracking.uri={uri}")
        assert sqlalchemy.inspect(engine).get_table_names() == tables
