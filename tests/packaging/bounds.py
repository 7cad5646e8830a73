"""The lowest versions that pyproject.toml allows. As a script, it prints them as pins."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

EXTRAS = ("joblib", "slurm", "optuna", "postgres", "minari")


def lower_bounds():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = project["dependencies"] + [line for extra in EXTRAS for line in project["optional-dependencies"][extra]]
    return {
        canonicalize_name(needed.name): bound.version
        for needed in map(Requirement, lines)
        for bound in needed.specifier
        if bound.operator == ">="
    }


if __name__ == "__main__":
    print(*(f"{name}=={version}" for name, version in lower_bounds().items()), sep="\n")
