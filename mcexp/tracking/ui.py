"""MLflow's own UI, served from this very process: no workers, no job runner, nothing left behind."""

from __future__ import annotations

import logging
import os
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mcexp.errors import McexpError
from mcexp.interrupts import terminable
from mcexp.tracking.mlflow_setup import MLFLOW_DEFAULTS, defaults
from mcexp.tracking.mlflow_store import Store

if TYPE_CHECKING:
    from flask import Response

HOST, USUAL_PORT = "127.0.0.1", 5000
NO_CHAT_PANEL = b"<script>localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1']='true'</script>"


def listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError):
        if port is None:
            return socket.create_server((HOST, 0))
        raise McexpError(f"port {port} is taken or not allowed: choose another, or omit --port") from None


@defaults(MLFLOW_DEFAULTS)
def serve(store: Store, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C or SIGTERM."""
    store.prepare()
    folder = store.address.database.parent if store.address.database else Path.cwd()
    os.environ |= {
        "_MLFLOW_SERVER_FILE_STORE": store.address.for_mlflow,
        "_MLFLOW_SERVER_REGISTRY_STORE": store.address.for_mlflow,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": (folder / "mlruns").as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",  # else it is fetched from the internet
    }
    # The Flask app is the tracking server alone. The FastAPI one adds an assistant that can run programs.
    from mlflow.server import app
    from werkzeug.serving import make_server

    for logger in ("mlflow", "mlflow.server", "werkzeug"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="mlflow")  # about its own dependencies
    app.after_request(_without_chat_panel)
    server = make_server(HOST, listener.getsockname()[1], app, threaded=True, fd=listener.fileno())
    with suppress(KeyboardInterrupt), terminable():
        on_ready()
        server.serve_forever()


def _without_chat_panel(response: Response) -> Response:
    """On a first visit the assistant's panel would open, and take a third of the charts' room."""
    from flask import request

    if request.path == "/" and response.status_code == 200:
        response.direct_passthrough = False
        response.set_data(response.get_data().replace(b"</head>", NO_CHAT_PANEL + b"</head>"))
    return response
