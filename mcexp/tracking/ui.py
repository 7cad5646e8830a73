"""MLflow's own UI, served from this very process: one worker, no job runner, nothing left behind."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlencode

from mcexp.errors import McexpError
from mcexp.tracking.mlflow_store import Store, import_mlflow
from mcexp.tracking.reading import matching
from mcexp.tracking.run import MEMBER_OF

HOST, USUAL_PORT = "127.0.0.1", 5000


def charts_path(store: Store, selector: str | None) -> str:
    """The page that charts an experiment or a sweep; by default the experiment of the latest run."""
    runs = matching(store, selector) if selector else store.runs()
    if not runs:
        return "/#/experiments"
    query = {"workflowType": "machine_learning", "compareRunsMode": "CHART"}
    if selector and (membership := MEMBER_OF + selector) in runs[-1].tags:
        query["searchFilter"] = f"tags.`{membership}` = 'true'"
    return (
        f"/#/experiments/{store.experiment_id(runs[-1].experiment)}/runs?{urlencode(query, quote_via=quote)}"
    )


def listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError):
        if port is None:
            return socket.create_server((HOST, 0))
        raise McexpError(
            f"port {port} is taken or not allowed: choose another, or leave --port out"
        ) from None


def serve(store: Store, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C or SIGTERM."""
    store.prepare()
    import_mlflow()
    os.environ |= {
        "_MLFLOW_SERVER_FILE_STORE": store.address.uri,
        "_MLFLOW_SERVER_REGISTRY_STORE": store.address.uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": (store.address.database or Path("mlruns").resolve())
        .with_name("mlruns")
        .as_uri(),
        "_MLFLOW_SGI_NAME": "uvicorn",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",  # else it is fetched from the internet
    }
    import uvicorn
    from mlflow.server.fastapi_app import app

    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
    on_ready()  # the socket already queues connections
    with suppress(KeyboardInterrupt):
        server.run(sockets=[listener])
