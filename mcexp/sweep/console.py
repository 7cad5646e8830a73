"""What the main job prints."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mcexp.config.settings import Tracking
from mcexp.stats.choices import INTERVALS
from mcexp.sweep.outcome import Outcome
from mcexp.text import printable, shortened, with_interval
from mcexp.tracking.address import locate

if TYPE_CHECKING:
    from mcexp.runner.trials import Progress


@contextmanager
def progress_bar(name: str, shown: bool) -> Iterator[Callable[[Progress], None] | None]:
    if not (shown and sys.stderr.isatty()):
        yield None
        return
    from rich import progress as rich
    from rich.console import Console

    def update(progress: Progress) -> None:
        latest = progress.curves.latest()
        bar.update(task, completed=progress.share, score="{} {:.4g}".format(*latest) if latest else "")
        bar.refresh()

    words, score = (rich.TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[score]}"))
    columns = words, rich.BarColumn(None), rich.TaskProgressColumn(), score, rich.TimeRemainingColumn()
    console = Console(stderr=True)
    # Refreshed by `update`, since a thread for that would bar forking.
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False, auto_refresh=False) as bar:
        task = bar.add_task(shortened(name, max(20, bar.console.width - 50)), total=1, score="")
        yield update


def closing_table(outcomes: Sequence[Outcome]) -> str:
    """Plain columns, never wrapped or cut, so that a log keeps every error whole."""
    method = next((outcome.headline.interval for outcome in outcomes if outcome.headline), "abc")
    rows = [("job", "status", "run", f"result [95% {INTERVALS[method]} interval]")]
    names = _without_shared_settings([outcome.name for outcome in outcomes])
    rows += [
        (name, o.status, (o.run_id or "-")[:8], o.error or _result(o)) for name, o in zip(names, outcomes, strict=True)
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    lines = []
    for row, notes in zip(rows, [(), *(outcome.notes for outcome in outcomes)], strict=True):
        lines += ["  ".join([*map(str.ljust, row, widths), row[-1]]), *(f"  Note: {printable(note)}" for note in notes)]
    return "\n".join(lines)


def _without_shared_settings(names: Sequence[str]) -> list[str]:
    words = [name.split(" ") for name in names]
    shared = set.intersection(*map(set, words)) if len(set(names)) > 1 else set()
    dropped = {word for word in shared if re.fullmatch(r"[\w.]+=[^()]+", word)}
    return [" ".join(word for word in own if word not in dropped) for own in words]


def _result(outcome: Outcome) -> str:
    assert outcome.headline is not None
    metric, mean, low, high, _ = outcome.headline
    return f"{metric} {with_interval(mean, low, high)}" + ("" if low < high else " (no spread observed)")


def command_for(tracking: Tracking, *words: str) -> str:
    """A command that reads the store which this job wrote to."""
    store = ["--uri", locate(tracking.uri).shown] if tracking.uri else []
    return shlex.join(["mcexp", *words, *store])
