"""Slow, busy and dead servers, played by a small one that has no experiments."""

import os
import socket
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mcexp.errors import McexpError
from mcexp.tracking.mlflow_setup import RETRIES, TIMEOUT, defaults
from mcexp.tracking.store import open_store
from tests.tracking.helpers import command, job


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.asked += 1
        time.sleep(self.server.delay)
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status is None:  # hang up
            return
        body = b"{}" if status in (200, 429) else f"You sent {self.headers['Authorization']}".encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.delay, server.statuses = 0, 0, []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
        yield server
        server.shutdown()


def test_a_slow_server_is_waited_for_once_and_as_long_as_the_user_says(server, monkeypatch):
    server.delay = 1.3
    monkeypatch.setattr("mcexp.tracking.mlflow_store.ANSWER_SECONDS", 1)
    with pytest.raises(McexpError, match=f"no answer.*{TIMEOUT}"):
        open_store().prepare()
    assert server.asked == 1
    monkeypatch.setenv(TIMEOUT, "60")
    open_store().prepare()


@pytest.mark.parametrize("statuses", [[429] * 8, [200, *[502] * 8], [200, *[503] * 8], [None, None]])
def test_trouble_that_passes_is_waited_out(server, statuses):
    server.statuses = statuses
    assert open_store().experiments() == {}
    assert not server.statuses


@pytest.mark.parametrize(("status", "asked"), [(429, 10), (None, 4), (403, 2)])
def test_patience_ends_soonest_where_it_is_no_use(server, status, asked):
    server.statuses = [status] * 20
    with pytest.raises(McexpError, match="cannot use the tracking store"):
        open_store().experiments()
    assert server.asked == asked


def test_the_users_own_count_of_retries_holds(server, monkeypatch):
    monkeypatch.setenv(RETRIES, "0")
    server.statuses = [429] * 12
    with pytest.raises(McexpError, match="cannot use the tracking store"):
        open_store().experiments()
    assert server.asked == 2


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg2"])
def test_a_machine_that_takes_no_connection_is_not_waited_for(scheme, monkeypatch):
    monkeypatch.setattr("mcexp.tracking.server.CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, ExitStack() as queue:
        for _ in range(3):  # once its queue is full, it ignores callers as a firewall does
            caller = queue.enter_context(socket.socket())
            caller.setblocking(False)
            caller.connect_ex(full.getsockname())
        with pytest.raises(McexpError, match="cannot be reached"):
            open_store(f"{scheme}://127.0.0.1:{full.getsockname()[1]}").prepare()


def test_no_setting_stays_in_the_environment(store):
    def settings():
        return {name: value for name, value in os.environ.items() if name.startswith("MLFLOW")}

    during = []
    job(on_progress=lambda _: during.append(settings()))
    assert during[0] == settings()
    assert not {RETRIES, TIMEOUT} & set(settings())


def test_settings_last_until_the_last_thread_is_done():
    first, second = defaults({RETRIES: "1"}), defaults({RETRIES: "2"})
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert os.environ[RETRIES] == "2"
    assert RETRIES not in os.environ


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"TOKEN": "hunter2\n"}, "MLFLOW_TRACKING_TOKEN holds a line break"),
        ({"TOKEN": "hunter2"}, "You sent Bearer ***"),
        ({"USERNAME": "me", "PASSWORD": "hunter2\n"}, "You sent Basic ***"),
    ],
)
def test_credentials_that_are_turned_down_are_not_printed(server, monkeypatch, capsys, settings, said):
    server.statuses = [401] * 3
    for name, value in settings.items():
        monkeypatch.setenv(f"MLFLOW_TRACKING_{name}", value)
    errors = command(capsys, "runs")[2]
    assert said in errors
    assert "hunter2" not in errors
