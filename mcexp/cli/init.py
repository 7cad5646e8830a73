"""Start a study: an update rule of your own, its config, and a sweep that compares it with Monte Carlo."""

import shlex
import shutil
from pathlib import Path

from mcexp.cli.common import Parser
from mcexp.errors import McexpError

STARTER = Path(__file__).parents[1] / "starter"


def main(argv: list[str]) -> None:
    parser = Parser(prog="mcexp init", description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to write it; no file is overwritten")
    folder = parser.parse_args(argv).folder
    names = sorted(file.relative_to(STARTER) for file in STARTER.rglob("*") if file.suffix in (".py", ".yaml", ".md"))
    if taken := [folder / name for name in names if (folder / name).exists()]:
        raise McexpError(f"{taken[0]} exists, and would be overwritten; choose another folder")
    try:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(STARTER / name, folder / name)
    except OSError as error:
        raise McexpError(f"cannot write to {folder} ({error.strerror}); choose another folder") from None
    print(*(f"wrote {folder / name}" for name in names), sep="\n")
    print(f"\nNext:\n  cd {shlex.quote(str(folder))}\n  mcexp check\n  mcexp experiment=lambdas")
