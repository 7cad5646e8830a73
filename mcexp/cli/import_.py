"""Add the runs of an exported folder to your store. None of its code is run."""

from pathlib import Path

from mcexp.cli.common import parser_for, say
from mcexp.text import counted
from mcexp.tracking.store import open_store


def main(argv: list[str]) -> None:
    parser = parser_for("import", __doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="what `mcexp export` wrote")
    parser.add_argument("--experiment", help="where to put the runs (default: where they were)")
    args = parser.parse_args(argv)

    from mcexp.tracking.supplements import import_runs

    outcomes = import_runs(args.folder.expanduser(), open_store(args.uri), args.experiment)
    for experiment in dict.fromkeys(name for name, _ in outcomes):
        added, present = (outcomes.count((experiment, new)) for new in (True, False))
        already = f"; {present} already there" if present else ""
        say(f"Imported {counted(added, 'run')} into experiment {experiment}{already}")
