"""Turn stored runs into a paper's figures and tables. Nothing is trained, unless you ask to --confirm."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcexp.cli.common import parser_for, say
from mcexp.errors import McexpError
from mcexp.paper.options import report_options


def main(argv: list[str]) -> None:
    parser = parser_for("report", __doc__)
    add = parser.add_argument
    add("selectors", nargs="+", metavar="EXPERIMENT|SWEEP|RUN")
    add("--out", default="report", metavar="DIR", help="the folder to write (report)")
    add("--metric", action="append", help="what to compare; may be repeated (each run's headline)")
    add("--baseline", metavar="SETTINGS", help="what to compare with, such as schedule=glie (the first row)")
    add("--label", nargs=2, action="append", default=[], metavar=("SETTINGS", "NAME"), help="rename a row")
    add("--title", help="the page's heading")
    add("--width", choices=["column", "page"], help="of the figures: 3.4 or 7 inches (column)")
    add("--x", choices=["episodes", "steps"], help="what curves run over (the budget's unit)")
    add("--log-x", action="store_true", default=None, help="a logarithmic x axis")
    add("--log-y", action="store_true", help="a logarithmic y axis")
    add("--y-limits", nargs=2, type=float, metavar=("LOW", "HIGH"), help="the range of the curves' y axis")
    add("--lines", type=int, metavar="N", help="draw N single trials in place of the mean")
    add("--slope", type=float, help="add a guide that falls as this power of x, such as -0.5")
    add("--all-versions", action="store_true", help="keep runs of older code or data, beside the newest")
    add("--confirm", action="store_true", help="run each winner again on fresh seeds")
    add("--trust", action="store_true", help="let --confirm run parts that are not mcexp's own")
    options = vars(parser.parse_args(argv))
    options["labels"] = dict(options.pop("label"))
    options["metric"] = ",".join(options["metric"] or [])
    say(f"Wrote {write(**options)}, with its figures and tables beside it")


def write(selectors: str | Sequence[str], uri: str | None = None, out: str | Path = "report", **options: Any) -> Path:
    """Write the report on experiments, sweeps or runs into the folder `out`, and return its page's path.

    The options are those of `mcexp report`, with underscores for dashes.
    """
    chosen, folder = report_options(options), Path(out).expanduser()
    selectors = [selectors] if isinstance(selectors, str) else selectors
    if folder.is_file():
        raise McexpError(f"{folder} is a file: name a folder for the report")

    from mcexp.files.saving import write_files, writing
    from mcexp.paper.report import report_files
    from mcexp.studies import confirmed, selected, stored_study

    runs, notes = selected(selectors, uri, chosen.all_versions)
    if chosen.confirm:
        runs = confirmed(runs, uri, chosen)
    title = chosen.title or ", ".join(dict.fromkeys(run.experiment for run in runs))
    files = report_files(stored_study(runs, chosen), replace(chosen, title=title), notes)
    with writing(folder):
        write_files(folder, files)
    for note in notes:
        say(note)
    return folder / "report.html"
