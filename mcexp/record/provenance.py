"""What a run was made with: versions, platform, and the state of the user's repository."""

import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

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


def provenance(study: Path) -> dict[str, Any]:
    return {**environment(), "git": git_state(study)}


@cache
def environment() -> dict[str, Any]:
    return {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "packages": {"mcexp": __version__} | {name: version(name) for name in LIBRARIES},
        "results_version": RESULTS_VERSION,
    }
