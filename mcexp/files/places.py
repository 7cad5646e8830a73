"""Where files lie, and whose they are: mcexp's, an installed library's, or the user's."""

import re
import site
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any

from mcexp.keys import value_at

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


def input_name(config: dict[str, Any], key: str) -> str:
    """Where a record keeps an input file. The suffix stays, since it tells readers the format."""
    suffix = re.search(r"(\.\w+){0,2}$", str(value_at(config, key)))
    return f"inputs/{key}{suffix[0] if suffix else ''}"
