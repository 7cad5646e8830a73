"""What a run was made with: versions, platform, and the state of the user's repository."""

import platform
import re
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mcexp
from mcexp.tracking.identity import engine_files

LIBRARIES = (
    "numpy",
    "numba",
    "llvmlite",
    "scipy",
    "gymnasium",
    "pandas",
    "pyarrow",
    "matplotlib",
    "hydra-core",
    "omegaconf",
    "mlflow",
)
# Files that running a study writes; they do not make the study itself dirty.
BY_PRODUCTS = ("**/mlruns/**", "**/*.db", "**/*.db-journal", "**/__pycache__/**")


def provenance(study: Path) -> dict[str, Any]:
    return {**environment(), "git": git_state(study)}


@cache
def environment() -> dict[str, Any]:
    return {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "packages": {"mcexp": mcexp.__version__} | {name: version(name) for name in LIBRARIES},
        "code": engine_files(),
    }


def git_state(folder: Path) -> dict[str, Any] | None:
    """The commit that `folder` is at and whether its files differ from it; None outside a repository."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=all"]
    paths = [":/", *(f":(top,exclude,glob){pattern}" for pattern in BY_PRODUCTS)]
    try:
        status = subprocess.run([*command, "--", *paths], cwd=folder, capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    commit = re.search(rb"^# branch\.oid (\w+)$", status, re.MULTILINE)
    dirty = any(not line.startswith(b"#") for line in status.splitlines())
    return {"commit": commit[1].decode(), "dirty": dirty} if commit else None
