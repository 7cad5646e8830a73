"""The commands. `mcexp NAME ...` runs the module of that name; anything else is the main job."""

import atexit
import gc
import io
import os
import re
import sys
import traceback
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from itertools import pairwise
from keyword import iskeyword

from mcexp.errors import McexpError, refuse_secret
from mcexp.secrecy import scrubbed

COMMANDS = {
    "ui": "open the MLflow UI on your runs",
    "runs": "list the stored runs",
    "show": "print a run's summary and policy",
    "draw": "add pictures to the runs of a large sweep",
    "solve": "print an environment's exact optimum",
    "estimate": "estimate values from a file of logged episodes",
    "episodes": "write episodes of a policy to a file",
    "report": "turn a sweep into a paper's figures and tables",
    "export": "bundle an experiment for others",
    "import": "add such a bundle to your store",
    "reproduce": "run a stored run or bundle again and compare",
    "init": "start a project with parts of your own",
    "check": "try your own parts on solved tasks",
}
INTERRUPTED = 130
TAKES_ADDRESS = re.compile(r"--uri=|\+*(tracking\.uri=|tracking=\{|hydra\.sweeper\.storage=)")


def main(argv: Sequence[str] | None = None) -> int:
    # The libraries make many lasting objects. Searching them for garbage, as they are imported and again
    # at exit, takes over a second of every command, and would delay Ctrl-C.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    sys.excepthook = _print_traceback
    _choose_encodings()
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        status = _dispatch(words) or 0
        sys.stdout.flush()
        return status
    except McexpError as error:
        print(f"mcexp: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("mcexp: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `mcexp runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _choose_encodings() -> None:
    """Files and pipes get UTF-8, which is what we read. A terminal gets escapes for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _print_traceback(kind: type[BaseException], error: BaseException, trace: object) -> None:
    print(scrubbed("".join(traceback.format_exception(error))), end="", file=sys.stderr)


def _dispatch(words: list[str]) -> int | None:
    for before, word in pairwise(["", *words]):
        if before != "--uri" and not TAKES_ADDRESS.match(word):
            refuse_secret(word)
    name = words[0] if words else ""
    if name in COMMANDS:
        return import_module(f"mcexp.cli.{name}{'_' * iskeyword(name)}").main(words[1:])
    if name.isidentifier():
        close = get_close_matches(name.lower(), COMMANDS, n=1)
        mend = f"did you mean {close[0]}?" if close else "settings are key=value, and --help lists the commands"
        raise McexpError(f"there is no command {name}; {mend}")
    return import_module("mcexp.cli.train").main(words)
