"""Print a run's summary and policy, marking where the policy departs from the optimum."""

from mcexp.cli.common import parser_for, say
from mcexp.tracking.reading import finished_run
from mcexp.tracking.store import open_store


def main(argv: list[str]) -> None:
    parser = parser_for("show", __doc__)
    parser.add_argument("run", metavar="RUN", help="a run's id, or its first few digits")
    parser.add_argument("--trial", type=int, default=0, help="whose policy to draw (default: 0)")
    args = parser.parse_args(argv)
    run = finished_run(open_store(args.uri), args.run)

    from mcexp.paper.policy_text import policy_text
    from mcexp.paper.summary import summary

    result = run.load()
    heading = f"Run {run.run_id} of experiment {run.experiment}: {run.name}"
    say("\n\n".join([heading, summary(result), policy_text(result, args.trial)]))
