"""MLflow's own UI, served from this very process: no workers, no job runner, nothing left behind."""

from __future__ import annotations

import logging
import os
import socket
import threading
import time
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
IDLE_SECONDS, BUSY_SHARE = 5, 0.1  # so that jobs which are training keep their cores
# Two preferences that MLflow keeps only in the browser. Without the first, a click on a run opens the GenAI pages;
# without the second, the assistant's panel takes a third of the charts' room.
PREFERENCES = b"""<script>
localStorage['mlflow.workflowType_v1'] ??= '"machine_learning"';
localStorage['mlflow.assistant.fab.autoOpenedOnFirstLoad_v1'] = 'true';
</script>"""


def listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError):
        if port is None:
            return socket.create_server((HOST, 0))
        raise McexpError(f"port {port} is taken or not allowed: choose another, or omit --port") from None


@defaults(MLFLOW_DEFAULTS)
def serve(
    store: Store, listener: socket.socket, on_ready: Callable[[], None], now_and_then: Callable[[], None]
) -> None:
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
    app.after_request(_with_preferences)
    server = make_server(HOST, listener.getsockname()[1], app, threaded=True, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with suppress(KeyboardInterrupt), terminable():
        on_ready()
        busy = 0.0
        while True:
            time.sleep(max(IDLE_SECONDS, busy / BUSY_SHARE))
            began = time.monotonic()
            now_and_then()
            busy = time.monotonic() - began


def _with_preferences(response: Response) -> Response:
    from flask import request

    if request.path == "/" and response.status_code == 200:
        response.direct_passthrough = False
        response.set_data(response.get_data().replace(b"</head>", PREFERENCES + b"</head>"))
    return response
