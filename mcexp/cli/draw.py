"""Add their pictures to runs that have none, as those of a large sweep do not."""

from mcexp.cli.common import parser_for
from mcexp.text import counted
from mcexp.tracking.reading import select_newest
from mcexp.tracking.soundness import add_pictures


def main(argv: list[str]) -> None:
    parser = parser_for("draw", __doc__)
    parser.add_argument("selectors", nargs="+", metavar="EXPERIMENT|SWEEP|RUN")
    args = parser.parse_args(argv)
    runs = select_newest(args.selectors, args.uri, True).runs
    drawn = add_pictures(runs)
    print(f"Drew the pictures of {counted(drawn, 'run')}; {len(runs) - drawn:,} had theirs already.")
