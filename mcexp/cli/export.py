"""Write runs to a small folder from which anyone can reproduce them."""

from pathlib import Path

from mcexp.cli.common import parser_for, say
from mcexp.text import counted
from mcexp.tracking.reading import select_newest


def main(argv: list[str]) -> None:
    parser = parser_for("export", __doc__)
    parser.add_argument("selectors", nargs="+", metavar="EXPERIMENT|SWEEP|RUN")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--all-versions", action="store_true", help="keep runs of older code or data too")
    args = parser.parse_args(argv)
    runs, notes = select_newest(args.selectors, args.uri, args.all_versions)

    from mcexp.tracking.supplements import export_runs

    trials, files, lacking = export_runs(runs, args.out.expanduser())
    for note in notes:
        say(note)
    say(f"Wrote {counted(len(runs), 'run')} ({counted(trials, 'trial')}) to {args.out}")
    if files:
        say("It holds these files of yours:")
    for name, names_home in sorted(files.items()):
        say(f"  {name}" + "  (which spells out your home folder)" * names_home)
    if lacking:
        say(f"It cannot be reproduced without these, which it does not hold: {', '.join(sorted(lacking))}")
    say("`mcexp reproduce` on that folder trains them again and compares.")
