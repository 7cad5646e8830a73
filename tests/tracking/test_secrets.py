"""Wherever a password or token is typed, it is neither printed nor stored."""

import subprocess
import sys
import traceback
from pathlib import Path

import pytest

import mcexp
from mcexp.errors import McexpError
from mcexp.secrecy import holds_secret, scrubbed, starred
from tests.tracking.helpers import SMALL, command

URL = "https://me:hunter2@127.0.0.1:9/x"


@pytest.mark.parametrize(
    "line",
    [
        "URL",
        "runs URL",
        "runs --url URL",
        "runs --url=URL",
        "show URL",
        "ui --port URL",
        "init URL",
        "import URL",
        "import folder --experiment URL",
        "export mcexp --out URL",
        "report mcexp --title URL",
        "reproduce URL",
        "estimate URL",
        "solve env=URL",
        "tracking=URL",
        "tracking.url=URL",
        "tracking.experiment=URL",
        "--cfg job env=file env.path=URL",
    ],
)
def test_a_misplaced_address_is_refused(line, capsys):
    status, out, errors = command(capsys, *line.replace("URL", URL).split())
    assert (status, out, errors.count("\n")) == (1, "", 1)
    assert "--uri" in errors
    assert "hunter2" not in errors
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "call",
    [
        lambda: mcexp.load(URL),
        lambda: mcexp.results(URL),
        lambda: mcexp.compare("mcexp", metric=URL),
        lambda: mcexp.estimate(URL),
        lambda: mcexp.solve("env=file", f"env.path={URL}"),
        lambda: mcexp.run(config_dir=URL),
        lambda: mcexp.run(f"env={URL}"),
        lambda: mcexp.run(f"seed={URL.replace('@', ',x@')}"),
        lambda: mcexp.run(*SMALL, f"tracking.experiment={URL}"),
    ],
)
def test_python_calls_keep_it_too(call, store):
    with pytest.raises(McexpError) as caught:
        call()
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    assert b"hunter2" not in store.database.file.read_bytes()


@pytest.mark.parametrize(
    "address",
    [
        "https://left-right@host",
        "postgresql+psycopg2://me:left/x?y@right@host:5432/db",
        "https://me:left right@host",
        "https://me:12/left?a=b@right@host",
        "/home/me/https:/me:left,right@host/x",
        "https://host/x?a=1&access_token=left@right",
    ],
)
def test_every_form_of_address_is_recognised(address):
    assert holds_secret(address)
    message = str(McexpError(f"no run {address!r} here"))
    assert message.endswith("' here")
    assert "left" not in message
    assert "right" not in message


@pytest.mark.parametrize(
    "text",
    [
        "sqlite:////home/me@lab/why?/mlflow.db",
        "C:/Users/me@lab/log.csv",
        "http://127.0.0.1:5000 is down: write to me@lab",
        "env.id=my_env:Pay-v0",
    ],
)
def test_innocent_text_is_left_alone(text):
    assert not holds_secret(text)
    assert starred(text) == text


def test_a_login_without_a_scheme_is_starred(capsys):
    assert "'***@127.0.0.1:9'" in command(capsys, "runs", "me:hunter2@127.0.0.1:9")[2]


@pytest.mark.parametrize("name", ["MLFLOW_TRACKING_TOKEN", "MLFLOW_TRACKING_PASSWORD", "AWS_SECRET_ACCESS_KEY"])
def test_a_secret_in_the_environment_is_starred_however_it_is_quoted(name, monkeypatch):
    secret = "left\\half\nright\r\n"
    monkeypatch.setenv(name, secret)
    assert scrubbed(f"bad header {secret!r}") == r"bad header '***\n***\r\n'"


def test_a_traceback_that_nobody_foresaw_has_no_secret():
    script = "import sys, mcexp.cli as c; c._dispatch = lambda words: {}[words[-1]]; c.main(sys.argv[1:])"
    errors = subprocess.run([sys.executable, "-c", script, "--uri", URL], capture_output=True, text=True).stderr
    assert "KeyError: 'https://***@127.0.0.1:9/x'" in errors
