"""`mcexp estimate FILE`: values from logged episodes."""

import argparse
import sys

from mcexp.cli.common import URI_HELP, Parser
from mcexp.errors import McexpError
from mcexp.logs.options import ALL, CUTS, LEARNS, SAMPLINGS, VISITS
from mcexp.stats.choices import INTERVALS


def main(argv: list[str]) -> None:
    choices = vars(_parser().parse_args(argv))
    path, form = choices.pop("file"), choices.pop("format")
    choices["columns"] = _columns(choices["columns"])

    from mcexp.logs.api import estimate
    from mcexp.logs.printing import FORMATS

    frame = estimate(path, **choices)
    about = frame.attrs
    frame.attrs = {}  # pandas would copy them at every step
    before = "\n\n".join(filter(None, [about["headline"], about.get("explanation")]))
    after = "\n".join(about["notes"] + ([f"Recorded as run {about['run_id']}."] if "run_id" in about else []))
    after += f"\nThe figure is in {choices['figure']}." if choices["figure"] else ""
    if form == "table":
        print(*filter(None, [before, FORMATS[form](frame).rstrip(), after]), sep="\n\n")
    else:
        print(*filter(None, [before, after]), sep="\n", file=sys.stderr)
        sys.stdout.write(FORMATS[form](frame))


def _columns(mappings: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for mapping in mappings:
        role, equals, name = mapping.partition("=")
        if equals and role == "ignore" and role in columns:
            name = f"{columns.pop(role)},{name}"
        if not equals or role in columns:
            raise McexpError(f"cannot use --column {mapping!r}; give each role once, as in --column state=x,y")
        columns[role] = name
    return columns


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="mcexp estimate", description="Estimate the values of states, and of any actions, from logged episodes."
    )
    add = parser.add_argument
    add(
        "file",
        help=".txt (A+3 -> B-4 -> terminate), .csv, .tsv, .xlsx, .parquet, .jsonl, .json, .npz, or a Minari dataset",
    )
    add("--visit", choices=VISITS, default="first", help="which visits count (default: first)")
    add("--gamma", type=float, default=1.0, metavar="G", help="the discount (default: 1)")
    add("--alpha", type=float, metavar="A", help="a constant step size, in place of the sample average")
    add("--learn", choices=LEARNS, default="v", help="q gives a row per state and action (default: v)")
    add("--interval", choices=INTERVALS, default="abc", help="the kind of 95%% interval (default: abc)")
    add(
        "--bounds",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="for gaffke: the least and the most that a return can be",
    )
    add("--explain", action="store_true", help="show each return that enters each average")
    add("--format", choices=("table", "csv", "json"), default="table", help="notes go to stderr unless table")

    add = parser.add_argument_group("reading the log").add_argument
    add(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="the column that holds the episode, step, state, action, reward, next_state, terminated, "
        "truncated, done, behaviour_prob or target_prob; state=x,y spans two, ROLE= leaves one out, "
        "and ignore=NAME passes over a column that looks like an ending",
    )
    add("--sheet", help="which sheet of a workbook")
    add("--bandit", action="store_true", help="each row is an episode of its own")
    add("--terminal", action="append", metavar="STATE", help="a state that ends an episode; may be repeated")
    add(
        "--cut",
        choices=CUTS,
        help="for episodes cut short: complete them with their last state's value (default), the same but "
        "with 0 where it has none, leave them out, or take them as finished",
    )

    add = parser.add_argument_group("off-policy evaluation").add_argument
    add("--target", metavar="FILE|COLUMN", help="the policy to evaluate (default: a target_prob column)")
    add(
        "--sampling",
        choices=(*SAMPLINGS, ALL),
        metavar="NAME",
        help=f"the estimator: {', '.join(SAMPLINGS)} (default: weighted); or {ALL}, to compare them",
    )
    add("--q-hat", metavar="FILE", help="state,action,value: the doubly robust estimators' guess (default: fitted)")
    add("--figure", metavar="FILE", help=f"with --sampling {ALL}: draw the comparison, as .png, .pdf or .svg")

    add = parser.add_argument_group("tracking").add_argument
    add("--no-track", dest="track", action="store_false", help="record nothing in MLflow")
    add("--uri", help=URI_HELP)
    add("--experiment", default="mcexp", help="the MLflow experiment (default: mcexp)")
    return parser
