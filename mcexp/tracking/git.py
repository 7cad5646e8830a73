"""The state of the user's repository."""

import re
import subprocess
from pathlib import Path
from typing import Any

# Files that running a study writes; they do not make the study itself dirty.
BY_PRODUCTS = ("**/mlruns/**", "**/*.db", "**/*.db-journal", "**/__pycache__/**")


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
