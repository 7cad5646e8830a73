"""Write runs to a small folder from which anyone can reproduce them."""

from pathlib import Path

from mcexp.analysis.text import counted
from mcexp.cli.common import parser_for, say
from mcexp.tracking.reading import select


def main(argv: list[str]) -> None:
    parser = parser_for("export", __doc__)
    parser.add_argument("selectors", nargs="+", metavar="EXPERIMENT|SWEEP|RUN")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    args = parser.parse_args(argv)
    runs = select(args.selectors, args.uri)

    from mcexp.supplement.exporting import export

    trials = export(runs, args.out.expanduser())
    say(f"Wrote {counted(len(runs), 'run')} ({counted(trials, 'trial')}) to {args.out}")
    say("`mcexp reproduce` on that folder trains them again and compares.")
