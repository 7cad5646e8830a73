"""MLflow, set up to be private, quiet and quick to give up."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own seven retries wait on a dead server for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0.2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}
CHATTY_LOGGERS = ("mlflow", "alembic", "sqlalchemy", "urllib3")


def import_mlflow() -> None:
    """MLflow reads some of its settings as it is imported, so this comes before any other use of it."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    import mlflow  # noqa: F401


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the libraries, whose logs may quote the address. Importing MLflow undoes this."""
    levels = {logger: logger.level for logger in map(logging.getLogger, CHATTY_LOGGERS)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def collecting_later() -> Iterator[None]:
    """MLflow makes objects by the hundred thousand, and looking for cycles among them slows it down."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
