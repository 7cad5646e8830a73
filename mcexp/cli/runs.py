"""List the stored runs, oldest first."""

from datetime import datetime

from mcexp.cli.common import parser_for, say
from mcexp.text import counted, printable, with_interval
from mcexp.tracking.reading import matching
from mcexp.tracking.run import REASON, SWEEP, StoredRun
from mcexp.tracking.store import open_store

HEADER = ("run", "started", "experiment", "sweep", "status", "name", "result")
WIDEST_PADDING = 60  # one long name does not push every row's result off the screen


def main(argv: list[str]) -> None:
    parser = parser_for("runs", __doc__)
    parser.add_argument("selectors", nargs="*", metavar="EXPERIMENT|SWEEP", help="default: every run")
    args = parser.parse_args(argv)

    store = open_store(args.uri)
    chosen = {run.run_id: run for selector in args.selectors for run in matching(store, selector)}
    runs = sorted(chosen.values(), key=lambda run: run.started) if args.selectors else store.runs()
    if not runs:
        say(f"No runs in {store.address.shown}. `mcexp` makes one.")
        return
    rows = [HEADER, *map(_row, runs)]
    widths = [min(max(map(len, column)), WIDEST_PADDING) for column in zip(*rows, strict=True)]
    notes = ["", *(f"\n  Note: {printable(run.given_note)}" * bool(run.given_note) for run in runs)]
    say(
        "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() + note for row, note in zip(rows, notes, strict=True))
    )
    say(f"{counted(len(runs), 'run')}. `mcexp show RUN` prints one; the first few digits of its id will do.")


def _row(run: StoredRun) -> tuple[str, ...]:
    if run.has_result:
        metric, mean, low, high, _ = run.headline
        outcome = f"{metric} {with_interval(mean, low, high)}"
    else:
        outcome = run.tags.get(REASON, "")
    started = f"{datetime.fromtimestamp(run.started / 1000):%Y-%m-%d %H:%M}"
    cells = (run.run_id, started, run.experiment, run.tags.get(SWEEP, "-"), run.status, run.name, outcome)
    return tuple(map(printable, cells))
