"""Tell a server that is slow or busy, which is waited for, from one that is dead."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from mcexp.errors import McexpError
from mcexp.tracking.address import Address
from mcexp.tracking.mlflow_setup import RETRIES, defaults, set_by_user

if TYPE_CHECKING:
    from mlflow import MlflowClient

CONNECT_SECONDS = 5  # however slow a server is to answer, its machine takes the connection at once
BUSY_RETRIES = 5  # their pauses come to half a minute
USUAL_PORTS = {"http": 80, "https": 443, "postgresql": 5432}


def check_token() -> None:
    """The HTTP library would refuse it too, but without naming the variable."""
    if not os.environ.get("MLFLOW_TRACKING_TOKEN", "").isprintable():
        raise McexpError("MLFLOW_TRACKING_TOKEN holds a line break or another unseen character: set it without that")


def knock(address: Address) -> None:
    """Fail soon if the server's machine is off or behind a firewall. Any other failure is left for MLflow to meet."""
    try:
        place = urlsplit(address.shown)
        port = place.port or USUAL_PORTS.get(place.scheme.partition("+")[0])
        by_proxy = {place.scheme, "all"} & getproxies().keys() and not proxy_bypass(place.netloc)
        if place.hostname and port and not by_proxy:
            socket.create_connection((place.hostname, port), CONNECT_SECONDS).close()
    except TimeoutError:
        raise ConnectionError("its machine cannot be reached") from None
    except (OSError, ValueError):
        return


def greet(client: MlflowClient) -> None:
    """Ask without retries, so that a server which hangs is waited for only once."""
    try:
        with defaults({RETRIES: "0"}):
            client.search_experiments(max_results=1)
    except Exception as error:  # the next call, with its retries, will tell whether any other failure lasts
        if isinstance(first_cause(error), TimeoutError):
            raise


class Patient:
    """A client that gives a busy server more retries than a dead one. MLflow has one count for both."""

    def __init__(self, client: MlflowClient) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(_patiently, getattr(self._client, name))


def _patiently(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    from mlflow import MlflowException
    from urllib3.exceptions import ResponseError

    try:
        return call(*arguments, **options)
    except MlflowException as error:
        answered = isinstance(first_cause(error), MlflowException | ResponseError)
        if set_by_user(RETRIES) or not answered or error.get_http_status_code() < HTTPStatus.TOO_MANY_REQUESTS:
            raise
    with defaults({RETRIES: str(BUSY_RETRIES)}):
        return call(*arguments, **options)


def first_cause(error: BaseException) -> BaseException:
    """The first error in a chain is the telling one: a refused connection, a full disk."""
    while earlier := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = earlier
    return error
