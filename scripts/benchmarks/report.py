"""A report on 100 runs, and what analysis adds to each job of a sweep."""

import sys
import tempfile
from collections.abc import Iterator

import mcexp
from benchmarks.measure import Row, cpu_seconds, process
from mcexp.paper.figures.run_figures import run_figures
from mcexp.stats.metrics import metric_interval

COMMAND = [sys.executable, "-m", "mcexp"]
SWEEP = [
    "env=frozen_lake,frozen_lake_8x8,blackjack,two_goals",
    "schedule.c=30,100,300,1000,3000",
    "step_size.c=1,2,4,8,16",
    "episodes=1000",
]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        process([*COMMAND, "-m", *SWEEP], folder)
        usage = process([*COMMAND, "report", "mcexp"], folder)
    detail = f"4 environments, 5 x 5 settings, 50 trials; {usage.cpu:.1f} s of CPU, {usage.peak_mb:.0f} MB"
    yield Row("A report on 100 runs", usage.wall, "s", at_most=15, detail=detail)

    result = mcexp.run("episodes=1000", "tracking=none")
    figures = min(cpu_seconds(lambda: run_figures(result)) for _ in range(4))
    yield Row("A run's two figures", 1000 * figures, "ms")
    intervals = cpu_seconds(lambda: [metric_interval(result, metric) for metric in result.metrics])
    yield Row("A run's intervals", 1000 * intervals, "ms", detail=f"{len(result.metrics)} metrics")
