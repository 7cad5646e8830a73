"""What the commands have in common."""

import argparse
from typing import NoReturn

from mcexp.errors import McexpError
from mcexp.text import printable

URI_HELP = "the store (default: MLFLOW_TRACKING_URI, or sqlite:///mlflow.db)"


class Parser(argparse.ArgumentParser):
    """Refuses in one line, as everything else does."""

    def error(self, message: str) -> NoReturn:
        raise McexpError(f"{message}; see {self.prog} --help")


def parser_for(command: str, description: str | None) -> argparse.ArgumentParser:
    parser = Parser(prog=f"mcexp {command}", description=description)
    parser.add_argument("--uri", help=URI_HELP)
    return parser


def say(text: str) -> None:
    """Print text that may come from someone else's store, without the codes that a terminal would obey."""
    print("\n".join(map(printable, text.split("\n"))), flush=True)
