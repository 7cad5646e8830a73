"""What it costs to log a run's curves and to save its trials while it trains."""

import sys
from collections.abc import Iterator

from benchmarks.measure import Row
from benchmarks.whole import MCEXP, empty_folder, timed

SECONDS, SAMPLE = 60, 2_000_000  # the second is the episodes of a run that sets the pace
NEVER = """
from mcexp.cli import main
from mcexp.runner import turns
from mcexp.tracking import series

turns.SHORTEST_TURN = series.EVERY_SECONDS = 1e9
raise SystemExit(main())
"""
AT_THE_END = (sys.executable, "-c", NEVER)


def rows() -> Iterator[Row]:
    with empty_folder() as folder:
        _, short, long = (timed(folder, *MCEXP, f"episodes={n}").wall for n in (1, 2, SAMPLE))
        words = f"episodes={round(SAMPLE * (SECONDS - short) / (long - short))}", "force=true"
        live, still = (timed(folder, *command, *words) for command in (MCEXP, AT_THE_END))
    against = "against one that logs and saves only at its end"
    detail = f"{live.wall:.1f} against {still.wall:.1f} s"
    yield Row(f"A one-minute run, {against}", live.wall / still.wall, "x", at_most=1.05, detail=detail)
    detail = f"{live.peak_mb:.0f} against {still.peak_mb:.0f} MB"
    yield Row("Its memory", live.peak_mb / still.peak_mb, "x", at_most=1.01, detail=detail)
