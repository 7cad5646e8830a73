"""Turn stored runs into a paper's figures and tables. Nothing is trained, unless you ask to --confirm."""

from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any, get_args

from mcexp.cli.common import parser_for, say
from mcexp.paper.options import report_options
from mcexp.stats.choices import IntervalName, Summary


def main(argv: list[str]) -> None:
    parser = parser_for("report", __doc__)
    add = parser.add_argument
    add("selectors", nargs="+", metavar="EXPERIMENT|SWEEP|RUN")
    add("--out", default="report", metavar="DIR", help="the folder to write (report)")
    add("--all-versions", action="store_true", help="keep runs of older code or data, beside the newest")

    add = parser.add_argument_group("what is compared").add_argument
    add("--metric", action="append", help="may be repeated (each run's headline)")
    add("--summary", choices=get_args(Summary), help="a trial's last checkpoint, or its whole curve (final)")
    add("--direction", choices=["higher", "lower"], help="which is better, for a metric such as episode_length")
    add("--where", action="append", metavar="KEY=VALUES", help="keep only these rows, as in env=taxi,cliff")
    add("--best-per", action="append", metavar="KEY", help="keep each value of KEY at its best other settings")
    add("--confirm", action="store_true", help="run each winner again on fresh seeds")
    add("--trust", action="store_true", help="let --confirm run parts that are not mcexp's own")
    add("--baseline", metavar="SETTINGS", help="what to compare with, such as schedule=glie (the first row)")
    add("--interval", choices=get_args(IntervalName), help="the 95%% confidence interval (abc)")
    add("--bounds", nargs=2, type=float, metavar=("LOW", "HIGH"), help="what the metric can be, for gaffke")

    add = parser.add_argument_group("names and order").add_argument
    add(
        "--rename", nargs=2, action="append", metavar=("OLD", "NEW"), help="a task, option, key or metric; $...$ is set"
    )
    add("--label", nargs=2, action="append", metavar=("SETTINGS", "NAME"), help="name a whole row, in plain text")
    add("--order", action="append", metavar="NAMES", help="the rows or tasks that come first, as in td0,sarsa")
    add("--title", help="the page's heading")

    add = parser.add_argument_group("figures").add_argument
    add("--size", nargs="+", type=float, metavar="INCHES", help="their width, and perhaps their height")
    add("--width", choices=["column", "page"], help="short for a size of 3.4 or 7 (column)")
    add("--columns", type=int, metavar="N", help="of panels (as many as fit)")
    add("--x", metavar="UNIT|KEY", help="episodes or steps (the budget's unit), or a setting that was swept")
    add("--log-x", action=BooleanOptionalAction, help="a logarithmic x axis")
    add("--log-y", action="store_true", help="a logarithmic y axis")
    add("--x-limits", nargs=2, type=float, metavar=("LOW", "HIGH"), help="the range of the x axis")
    add("--y-limits", nargs=2, type=float, metavar=("LOW", "HIGH"), help="the range of the y axis")
    add("--lines", type=int, metavar="N", help="draw N single trials in place of the mean")
    add("--slope", type=float, help="add a guide that falls as this power of x, such as -0.5")

    options = vars(parser.parse_args(argv))
    options |= {"labels": dict(options.pop("label") or ()), "rename": dict(options["rename"] or ())}
    say(f"Wrote {write(**options)}, with its figures and tables beside it")


def write(selectors: Any, uri: str | None = None, out: str | Path = "report", **options: Any) -> Path:
    report_options(options)  # a slip is refused before the wait for pandas and Matplotlib
    from mcexp import studies

    return studies.write(selectors, uri, out, **options)
