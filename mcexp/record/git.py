"""The state of the user's repository, which may have come from someone else: nothing that its config names is run."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

# Files that running a study writes; they do not make the study itself dirty.
BY_PRODUCTS = ("**/mlruns/**", "**/*.db", "**/*.db-journal", "**/__pycache__/**")
PATHS = (":/", *(f":(top,exclude,glob){pattern}" for pattern in BY_PRODUCTS))
# Git would look into submodules under their own configs, so we visit them ourselves.
STATUS = ("status", "--porcelain=v2", "--branch", "--untracked-files=all", "--ignore-submodules=dirty")
NO_PROGRAMS = ("--no-optional-locks", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
NO_FETCHING = {"GIT_ALLOW_PROTOCOL": ""}  # a partial clone fetches what it lacks, by a command of its choice


def git_state(folder: Path) -> dict[str, Any] | None:
    """The commit that `folder` is at and whether its files differ from it; None outside a repository."""
    try:
        status = _status(folder)
        commit = re.search(r"^# branch\.oid (\w+)$", status, re.MULTILINE)
        return {"commit": commit[1], "dirty": _is_dirty(folder, status, {folder.resolve()})} if commit else None
    except (OSError, subprocess.SubprocessError):
        return None


def _status(folder: Path) -> str:
    keys = _git(folder, "config", "-z", "--name-only", "--list").split("\0")
    filters = [key for key in keys if key.startswith("filter.")]
    if any("=" in key for key in filters):  # -c cannot name it, so it cannot be turned off
        return ""
    return _git(folder, *(word for key in filters for word in ("-c", f"{key}=")), *STATUS, "--", *PATHS)


def _is_dirty(folder: Path, status: str, seen: set[Path]) -> bool:
    if any(not line.startswith("#") for line in status.splitlines()):
        return True
    for name in re.findall(r"(?:^|\0)160000 [^\t]*\t([^\0]*)", _git(folder, "ls-files", "-z", "--stage", "--", ":/")):
        submodule = folder / name
        if (submodule / ".git").exists() and submodule.resolve() not in seen:
            seen.add(submodule.resolve())
            if _is_dirty(submodule, _status(submodule), seen):
                return True
    return False


def _git(folder: Path, *words: str) -> str:
    # GIT_CONFIG would have `git config` list another file than the one that `git status` obeys.
    environment = {name: value for name, value in os.environ.items() if name != "GIT_CONFIG"} | NO_FETCHING
    command = ["git", *NO_PROGRAMS, *words]
    output = subprocess.check_output(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL, timeout=10)
    return os.fsdecode(output)
