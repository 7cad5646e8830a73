"""A real `mlflow server` on a real PostgreSQL, both on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(argv, ready, log, **options):
    with log.open("w") as output:
        server = subprocess.Popen(argv, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        deadline = time.monotonic() + 180
        while not ready():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGINT)
        server.wait(60)


@contextmanager
def postgres(logs):
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found or not find_spec("psycopg2"):
        pytest.skip("PostgreSQL (initdb) or psycopg2 is not installed")
    programs, port = Path(found).resolve().parent, str(free_port())
    with tempfile.TemporaryDirectory() as data:
        owner = {"cwd": data}
        if os.geteuid() == 0:  # PostgreSQL will not run as root
            shutil.chown(data, "nobody")
            owner["user"] = "nobody"
        create = [programs / "initdb", "--no-sync", "--auth=trust", "--username=mlflow", "-E", "UTF8", data]
        subprocess.run(create, check=True, capture_output=True, **owner)

        def ready():
            return subprocess.call([programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", port]) == 0

        argv = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", data, "-F"]
        with running(argv, ready, logs / "postgres.log", **owner):
            yield f"postgresql+psycopg2://mlflow@127.0.0.1:{port}/postgres"


@contextmanager
def mlflow_server(folder):
    """Its host and port. It keeps the artifacts in `folder`, and serves them."""
    port = free_port()

    def ready():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with postgres(folder) as database:
        argv = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", database, "--workers", "1"]
        argv += ["--artifacts-destination", folder / "artifacts", "--host", "127.0.0.1", "--port", str(port)]
        quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
        quiet["MLFLOW_MODEL_CATALOG_URI"] = ""  # or the UI has it fetched from the internet
        with running(argv, ready, folder / "mlflow.log", cwd=folder, env=os.environ | quiet):
            yield f"127.0.0.1:{port}"
