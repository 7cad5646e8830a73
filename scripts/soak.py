"""Kill a sweep at random moments, and check that running it again always ends as an undisturbed sweep does.

Each round starts from an empty folder, so that kills also land while the store is first being made.
"""

import argparse
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from mcexp.tracking.reading import select

# The longer jobs last a few rounds, and so are killed with their trials half done.
SWEEP = ["-m", "episodes=1e5,1e6", "seed=0,1", "trials=24", "checkpoints=10"]
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM)


def start(folder: Path) -> subprocess.Popen[str]:
    environment = {**os.environ, "MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_TRACKING_URI": ""}
    return subprocess.Popen(
        [sys.executable, "-m", "mcexp", *SWEEP],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )


def finish(folder: Path) -> float:
    began = time.monotonic()
    sweep = start(folder)
    printed = sweep.communicate()[0]
    if sweep.returncode:
        sys.exit(f"The sweep failed in {folder}:\n{printed}")
    return time.monotonic() - began


def disturb(folder: Path, delay: float, how: signal.Signals, in_creation: bool) -> str | None:
    """Stop a sweep after `delay`. Returns what it was doing, or None if it had already ended."""
    sweep = start(folder)
    while in_creation and not _drafts(folder) and sweep.poll() is None:
        time.sleep(0.01)
    with suppress(subprocess.TimeoutExpired):
        sweep.communicate(timeout=delay)
        return None
    stage = "running" if (folder / "mlflow.db").exists() else "creating the store" if _drafts(folder) else "starting"
    os.killpg(sweep.pid, how)
    sweep.communicate()
    return stage


def _drafts(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*mlflow.db*") if path.suffix != ".lock"]


def contents(folder: Path) -> dict[str, list[bytes]]:
    """Each run's tables, curves, series and artifacts. Exits if any run is unfinished or is there twice."""
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        rows = database.execute("SELECT name, status FROM runs WHERE lifecycle_stage = 'active'").fetchall()
        points = database.execute("SELECT run_uuid, key, step, value FROM metrics ORDER BY key, step").fetchall()
    finished = [name for name, status in rows if status == "FINISHED"]
    if len(set(finished)) != len(finished) or any(status == "RUNNING" for _, status in rows):
        sys.exit(f"Stale or repeated runs in {folder}: {rows}")
    stored = {}
    for run in select(["mcexp"], f"sqlite:///{folder}/mlflow.db"):
        result = run.load()
        (artifacts,) = folder.glob(f"**/{run.run_id}/artifacts")
        files = np.array(sorted(str(path.relative_to(artifacts)) for path in artifacts.rglob("*")))
        series = np.array([point[1:] for point in points if point[0] == run.run_id])
        stored[run.name] = [a.tobytes() for a in (result.q, result.visits, result.curves.to_numpy(), series, files)]
    if sorted(stored) != sorted(finished):
        sys.exit(f"Some finished runs in {folder} cannot be selected: {rows}")
    return stored


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0, help="of the moments and signals")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    stages: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="mcexp-soak-") as scratch:
        for _ in range(2):  # the first may have to compile
            folder = Path(tempfile.mkdtemp(dir=scratch))
            duration = finish(folder)
        expected = contents(folder)
        print(f"An undisturbed sweep makes {len(expected)} runs in {duration:.1f} s", flush=True)
        while stages.total() < args.kills:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            for attempt in range(min(5, args.kills - stages.total())):
                in_creation = attempt == 0 and rng.random() < 0.6
                delay, how = rng.uniform(0, 0.5 if in_creation else 0.7 * duration), rng.choice(SIGNALS)
                if not (stage := disturb(folder, delay, how, in_creation)):
                    break
                stages[f"{how.name} while {stage}"] += 1
            finish(folder)
            if contents(folder) != expected:
                sys.exit(f"After {stages.total()} kills, the runs differ from the undisturbed sweep's")
            print(f"{stages.total():>3} kills: the same runs, tables and series", flush=True)
    for stage, count in sorted(stages.items()):
        print(f"{count:>3} {stage}")


if __name__ == "__main__":
    main()
