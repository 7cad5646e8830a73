"""Timing mcexp and its peers as whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import Row, Usage, process

MCEXP = (sys.executable, "-m", "mcexp")
BARE = (sys.executable, "-m", "benchmarks.peers.bare")
HANDWRITTEN = (sys.executable, "-m", "benchmarks.peers.handwritten")
_SCRIPTS = str(Path(__file__).parents[1])
_ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(filter(None, [_SCRIPTS, os.environ.get("PYTHONPATH")])),
    "MLFLOW_TRACKING_URI": "",
    "PYTHONDONTWRITEBYTECODE": "",  # or every process would compile mcexp's source anew
}


@contextmanager
def empty_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="mcexp-benchmark-") as folder:
        yield Path(folder)


def timed(folder: Path, *argv: str, **variables: str) -> Usage:
    return process(argv, folder, _ENVIRONMENT | variables)


def quickest(folder: Path, *argv: str, status: int = 0, **variables: str) -> float:
    """The least wall time of five runs of a short command, which may be one that is meant to fail."""
    times = []
    for _ in range(5):
        began = time.perf_counter()
        done = subprocess.run(argv, cwd=folder, env=os.environ | _ENVIRONMENT | variables, capture_output=True)
        times.append(time.perf_counter() - began)
        if done.returncode != status:
            raise RuntimeError(f"{argv} ended with status {done.returncode}:\n{done.stderr.decode()}")
    return min(times)


def slowdown(what: str, ours: float, theirs: float, at_most: float) -> Row:
    return Row(what, ours / theirs, "x", at_most=at_most, detail=f"{ours:.3g} s against {theirs:.3g} s")
