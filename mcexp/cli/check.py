"""Try parts on solved tasks, for determinism, and in plain Python with index checks. Nothing is recorded."""

from mcexp.cli.common import Parser, say
from mcexp.errors import McexpError


def main(argv: list[str]) -> int:
    parser = Parser(prog="mcexp check", description=__doc__)
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="such as algorithm=mine (default: each part in your conf folder)",
    )
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="your own config folder")
    args = parser.parse_intermixed_args(argv)

    from mcexp.checking import findings, own_parts

    failures = 0
    for overrides in [args.overrides] if args.overrides else own_parts(args.config_dir) or [[]]:
        say(f"Checking {' '.join(overrides) or 'the defaults'}")
        for finding in findings(overrides, args.config_dir):
            say(f"  {'ok    ' if finding.passed else 'FAILED'}  {finding.text}")
            failures += not finding.passed
    if failures:
        raise McexpError(f"{failures} of these checks failed; debug=true runs a part in plain Python, for a debugger")
    return 0
