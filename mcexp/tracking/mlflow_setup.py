"""MLflow, set up to be private, quiet and quick to give up."""

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

RETRIES, TIMEOUT = "MLFLOW_HTTP_REQUEST_MAX_RETRIES", "MLFLOW_HTTP_REQUEST_TIMEOUT"
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own seven retries wait on a dead server for four minutes.
    RETRIES: "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0.2",
}
CHATTY_LOGGERS = ("mlflow", "alembic", "sqlalchemy", "urllib3")

_lent: dict[str, list[str]] = defaultdict(list)  # for each variable, the value of every block that is under way
_lending = threading.Lock()


def import_mlflow() -> None:
    """MLflow reads some of its settings as it is imported, so this comes before any other use of it."""
    with defaults(MLFLOW_DEFAULTS):
        import mlflow  # noqa: F401


def set_by_user(name: str) -> bool:
    return name in os.environ and not _lent[name]


@contextmanager
def defaults(settings: Mapping[str, str]) -> Iterator[None]:
    """MLflow takes settings only from the environment. Ours leave it with the block, to spare a notebook's calls."""
    with _lending:
        ours = {name: value for name, value in settings.items() if not set_by_user(name)}
        for name, value in ours.items():
            _lent[name].append(value)
            os.environ[name] = value
    try:
        yield
    finally:
        with _lending:
            for name, value in ours.items():
                _lent[name].remove(value)
                if _lent[name]:
                    os.environ[name] = _lent[name][-1]
                else:
                    os.environ.pop(name, None)


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the libraries, whose logs may quote the address. Importing MLflow undoes this."""
    loggers = map(logging.getLogger, CHATTY_LOGGERS)
    levels = {logger: logger.level for logger in loggers if logger.level != logging.CRITICAL}  # setting one is slow
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
