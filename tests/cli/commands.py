"""Ways to run the command in a test."""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from mcexp.cli import main

SMALL = ["trials=3", "episodes=300", "checkpoints=3"]


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """The command, inside this process."""

    def run(*words):
        status = main(words)
        return Ran(status, *capsys.readouterr())

    return run


def start(*words, env=None):
    """The command as a process, in a group of its own as under a terminal."""
    return subprocess.Popen(
        [sys.executable, "-m", "mcexp", *words],
        env={**os.environ, **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )


def process(*words, env=None):
    child = start(*words, env=env)
    try:
        out, err = child.communicate(timeout=600)
    finally:
        if child.poll() is None:
            os.killpg(child.pid, signal.SIGKILL)
    return Ran(child.returncode, out, err)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def files_holding(secret):
    return [path for path in Path().rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


def listing():
    return sorted(path.name for path in Path().iterdir())
