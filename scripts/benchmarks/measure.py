"""What every section of the benchmark shares: its rows and its clocks."""

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    what: str
    measured: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    peak_mb: float  # of all its processes together
    largest_mb: float


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def wall_seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def process(argv: Sequence[str | Path], cwd: str | Path, env: Mapping[str, str] | None = None) -> Usage:
    """Run a whole command, which must succeed. `env` adds to this process's environment."""
    variables = {**os.environ, "MLFLOW_DISABLE_TELEMETRY": "true", **(env or {})}
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        child = subprocess.Popen(argv, cwd=cwd, env=variables, stdout=output, stderr=output)
        with _watching(child.pid) as together:
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            raise RuntimeError(f"{argv} failed:\n{output.read().decode()}")
    return Usage(wall, usage.ru_utime + usage.ru_stime, max(usage.ru_maxrss, *together) / 1024, usage.ru_maxrss / 1024)


@contextmanager
def _watching(pid: int) -> Iterator[list[int]]:
    """The kilobytes that a process and its children hold together, four times a second. Shared pages count once."""
    seen, over = [0], threading.Event()

    def watch() -> None:
        while not over.wait(0.25):
            with suppress(OSError, TypeError):  # one has just ended, or this is not Linux
                if children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                    texts = [Path(f"/proc/{one}/smaps_rollup").read_text() for one in (pid, *children)]
                    seen.append(sum(int(re.search(r"^Pss: +(\d+)", text, re.MULTILINE)[1]) for text in texts))

    (thread := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        over.set()
        thread.join()
