"""What a run was made with: versions, platform, and the state of the user's repository."""

import platform
import sys
from collections.abc import Collection
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

from mcexp.files.places import is_library
from mcexp.record.git import git_state
from mcexp.version import RESULTS_VERSION, __version__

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


def provenance(study: Path, packages: Collection[str] = ()) -> dict[str, Any]:
    """Of `packages`, which a job's own parts come from, those that are installed have their versions noted too."""
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in packages if name not in LIBRARIES}
    installed = [name for name, file in files.items() if file and is_library(file)]
    theirs = {name: version(name) for package in sorted(installed) for name in _distributions().get(package, ())}
    return {**environment(), "packages": environment()["packages"] | theirs, "git": git_state(study)}


_distributions = cache(packages_distributions)


@cache
def environment() -> dict[str, Any]:
    return {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "packages": {"mcexp": __version__} | {name: version(name) for name in LIBRARIES},
        "results_version": RESULTS_VERSION,
    }
