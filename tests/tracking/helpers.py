import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd

from mcexp.cli import main
from mcexp.config.jobs import settings_from
from mcexp.job import run_job
from mcexp.tracking.store import open_store

SMALL = ("trials=4", "episodes=600", "checkpoints=3")
PATIENCE = 240  # seconds; the machine may be busy
http = build_opener(ProxyHandler({}))


def settings(*overrides):
    given = {override.partition("=")[0] for override in overrides}
    return settings_from([*(small for small in SMALL if small.partition("=")[0] not in given), *overrides])


def job(*overrides, **options):
    return run_job(settings(*overrides), **options)


def statuses(uri=None):
    return [run.status for run in open_store(uri).runs()]


def command(capsys, *words):
    """The exit status, output and errors of a command run in this process."""
    capsys.readouterr()
    status = main([str(word) for word in words])
    return (status, *capsys.readouterr())


def artifacts(run_id):
    (folder,) = Path("mlruns").glob(f"*/{run_id}/artifacts")
    return folder


def assert_same(ours, theirs):
    for name in ("q", "v", "visits", "fingerprints", "terminal"):
        one, other = getattr(ours, name), getattr(theirs, name)
        assert (one is None) == (other is None), name
        if one is not None:
            np.testing.assert_array_equal(one, other, strict=True)
    pd.testing.assert_frame_equal(ours.curves, theirs.curves, check_exact=True)


@contextmanager
def started(*words, module="mcexp", env=None, **options):
    """A real process, which does not outlive the block."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, "-m", module, *words], env=os.environ | (env or {}), **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def as_module(name):
    """For `started`: a module of this folder, in place of mcexp's own."""
    return {"module": name, "env": {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}}


def histories(store, run_id):
    """Every point of every series, as often as it was logged."""
    names = store.client.get_run(run_id).data.metrics
    return {name: sorted((p.step, p.value) for p in store.client.get_metric_history(run_id, name)) for name in names}


def wait_until(condition, child):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert child.poll() is None, child.stdout and child.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(url):
    try:
        return http.open(url, timeout=5).status == 200
    except (URLError, OSError):
        return False
