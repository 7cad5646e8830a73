"""What the commands that use a store have in common."""

import argparse

from mcexp.analysis.text import printable


def parser_for(command: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"mcexp {command}", description=description)
    parser.add_argument("--uri", help="the store (default: MLFLOW_TRACKING_URI, or sqlite:///mlflow.db)")
    return parser


def say(text: str) -> None:
    """Print text that may come from someone else's store, without the codes that a terminal would obey."""
    print("\n".join(map(printable, text.split("\n"))), flush=True)
