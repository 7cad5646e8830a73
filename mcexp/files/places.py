"""Whose a file is: mcexp's, an installed library's, or the user's."""

import site
import sysconfig
from functools import cache
from pathlib import Path

MCEXP = Path(__file__).resolve().parents[1]
BUILT_IN = MCEXP / "conf" if (MCEXP / "conf").is_dir() else MCEXP.parent / "conf"  # in a wheel, or in a checkout


@cache
def is_mcexp(file: str) -> bool:
    return Path(file).resolve().is_relative_to(MCEXP)


@cache
def is_library(file: str) -> bool:
    return file.startswith("<frozen") or any(map(Path(file).resolve().is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]
