"""The waiting around the loop, as whole processes, against release 0.1.0, which is taken from git's history."""

import compileall
import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tarfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.measure import Row, Usage
from benchmarks.whole import MCEXP, empty_folder, slowdown, timed

RELEASE, CHECKOUT = "2afd77e", Path(__file__).parents[2]
# The shape of the book's Figure 7.2, in methods that the release has too: 200 jobs of 100 short trials.
WALK = ("-m", "env=random_walk", "env.size=19", "algorithm=mc_prediction,td0", "step_size=constant", "episodes=10")
SWEEP = (*WALK, "trials=100", "step_size.value=range(0.01,1.005,0.01)")
HUNDRED = (
    *("-m", "env=frozen_lake,frozen_lake_8x8,blackjack,two_goals", "episodes=1000"),
    *("schedule.c=30,100,300,1000,3000", "step_size.c=1,2,4,8,16"),
)
KERNELS = ("-m", "algorithm=mc_control,mc_es,off_policy_control,sarsa,expected_sarsa,q_learning", "episodes=1000")
Command = Callable[..., Usage]


def rows() -> Iterator[Row]:
    with empty_folder() as old, empty_folder() as our_cache, empty_folder() as its_cache:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(old, filter="data")
        for source in (old, CHECKOUT):
            compileall.compile_dir(source / "mcexp", quiet=1)
        both = [_command(CHECKOUT, our_cache), _command(old, its_cache)]
        yield from _against_release("The default run, first time ever", [_first(one) for one in both], 2)
        yield from _against_release("From an edit of one's own rule to its result", [_edit(one) for one in both], 2)
        yield from _against_release("A sweep that needs six new kernels", [_kernels(one) for one in both], None)
        yield from _sweep(*both)
        yield from _untracked(both[0])
        yield from _untuned(*both)
        with empty_folder() as folder:  # the release reads only its own runs, so each reports on its own
            reports = [_report(one, folder / name) for one, name in zip(both, ("ours", "its"), strict=True)]
        yield from _against_release("A report on 100 runs", reports, 3)


def _command(source: Path, cache: Path) -> Command:
    def run(folder: Path, *words: str, **variables: str) -> Usage:
        return timed(folder, *MCEXP, *words, **{"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(cache)} | variables)

    return run


def _against_release(what: str, usages: list[Usage], at_least: float | None) -> Iterator[Row]:
    ours, its = usages
    yield Row(what, its.wall / ours.wall, "x", at_least, detail=f"{ours.wall:.3g} s against {its.wall:.3g} s")
    detail = f"{ours.peak_mb:.0f} MB against {its.peak_mb:.0f} MB; our largest process had {ours.largest_mb:.0f} MB"
    yield Row("Its memory, over all processes", ours.peak_mb / its.peak_mb, "x", at_most=1, detail=detail)


def _quickest(usages: Iterator[Usage]) -> Usage:
    return min(usages, key=lambda usage: usage.wall)


def _first(mcexp: Command) -> Usage:
    with empty_folder() as one, empty_folder() as other, empty_folder() as spare_cache:
        return _quickest(iter([mcexp(one, NUMBA_CACHE_DIR=str(spare_cache)), mcexp(other)]))


def _edit(mcexp: Command) -> Usage:
    with empty_folder() as folder:
        mcexp(folder, "init", ".")
        mcexp(folder, "algorithm=lambda_return")
        source = (rule := folder / "lambda_return.py").read_text()

        def edited(factor: float) -> Usage:
            rule.write_text(source.replace("(1 - lam) * following", f"(1 - lam) * following * {factor}"))
            return mcexp(folder, "algorithm=lambda_return")

        return _quickest(map(edited, (0.999, 0.998)))


def _kernels(mcexp: Command) -> Usage:
    with empty_folder() as folder:
        return mcexp(folder, *KERNELS, "tracking=none")


def _sweep(ours: Command, its: Command) -> Iterator[Row]:
    with empty_folder() as here, empty_folder() as there, empty_folder() as alone, empty_folder() as bare:
        for mcexp in (ours, its):
            mcexp(alone, *WALK, "tracking=none")  # compiles
        whole = [mcexp(folder, *SWEEP, "report.out=report") for mcexp, folder in ((ours, here), (its, there))]
        yield from _against_release("A sweep of 200 small jobs, and its report", whole, 4)
        sweep = ours(alone, *SWEEP)
        (bare / "runs.json").write_text(json.dumps(_runs_in(alone / "mlflow.db")))
        script = timed(bare, sys.executable, "-m", "benchmarks.peers.rewriting", "runs.json")
        yield slowdown("That sweep, against a script that only writes its runs", sweep.wall, script.wall, at_most=1.5)


def _runs_in(file: Path) -> list[dict]:
    runs = defaultdict(lambda: {"tags": {}, "params": {}, "points": []})
    with closing(sqlite3.connect(file)) as database:
        for table in ("tags", "params"):
            for run, key, value in database.execute(f"SELECT run_uuid, key, value FROM {table}"):
                runs[run][table][key] = value
        for run, *point in database.execute("SELECT run_uuid, key, value, timestamp, step FROM metrics"):
            runs[run]["points"].append(point)
        for run, uri in database.execute("SELECT run_uuid, artifact_uri FROM runs"):
            runs[run]["files"] = urlsplit(uri).path
    return list(runs.values())


def _untracked(mcexp: Command) -> Iterator[Row]:
    """Training is what the same trials take in two large jobs, with the start of a process."""
    with empty_folder() as folder:
        thousand = (*SWEEP, "seed=range(5)", "tracking=none")
        many = mcexp(folder, *thousand, "workers=1").wall
        two = mcexp(folder, *WALK, "trials=50000", "step_size.value=0.5", "tracking=none", "workers=1").wall
        yield Row("With `tracking=none`: a job, less its training, on one core", many - two, "ms", at_most=10)
        yield Row("With `tracking=none`: 1,000 such jobs", mcexp(folder, *thousand).wall, "s", at_most=10)


def _untuned(ours: Command, its: Command) -> Iterator[Row]:
    with empty_folder() as here, empty_folder() as there:
        many = [mcexp(folder, "checkpoints=10000") for mcexp, folder in ((ours, here), (its, there))]
        yield from _against_release("The default run with 10,000 checkpoints", many, None)
        with _server(here) as address:
            words = *WALK, "trials=100", "step_size.value=range(0.02,0.505,0.02)", f"tracking.uri={address}"
            served = [mcexp(there, *words, f"tracking.experiment={name}") for mcexp, name in ((ours, "a"), (its, "b"))]
        yield from _against_release("A sweep of 50 small jobs through an MLflow server", served, None)


@contextmanager
def _server(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    words = f"-m mlflow server --host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///served.db"
    variables = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [sys.executable, *words.split()], cwd=folder, env=variables, start_new_session=True, **silent
    ) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def _report(mcexp: Command, folder: Path) -> Usage:
    folder.mkdir()
    mcexp(folder, *HUNDRED, "hydra/launcher=parallel")
    return _quickest(mcexp(folder, "report", "mcexp") for _ in range(2))
