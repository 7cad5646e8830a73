"""What MLflow's own calls would take from their surroundings: the experiment, the active run, the user."""

import getpass
import os
import sys
from contextlib import suppress
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.tracking.address import locate
from mcexp.tracking.store import open_store

NAME, NUMBER = "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"  # `mlflow.set_experiment` sets the second


def ambient(uri: str | None, with_experiment: bool) -> dict[str, str]:
    """The settings `experiment` and `parent`, where MLflow has been told of them. An id holds only in its own store."""
    mlflow, name, number = sys.modules.get("mlflow"), os.environ.get(NAME), os.environ.get(NUMBER)
    active, found = mlflow.active_run() if mlflow else None, {"experiment": name} if name and with_experiment else {}
    if not (active or number) or locate(uri) != locate():
        return found
    if active:
        found["parent"], number = active.info.run_id, active.info.experiment_id
    if not with_experiment:
        return found
    names = {"0": "Default"} | {its_id: its_name for its_name, its_id in open_store(uri).experiments().items()}
    if number not in names:
        raise McexpError(
            f"MLflow's active experiment has the id {number!r}, which {locate(uri).shown} lacks: "
            f"call mlflow.set_experiment again, or unset {NUMBER}"
        )
    return found | {"experiment": names[number]}


def author_tags() -> dict[str, str]:
    """These fill a run's page. Like all of MLflow's own tags, they are never exported."""
    program = Path(sys.argv[0] if sys.argv else "").name
    is_script = program.endswith(".py") and program != "__main__.py"
    tags = {"mlflow.source.name": program if is_script else "mcexp", "mlflow.source.type": "LOCAL"}
    with suppress(KeyError, OSError):  # a container's user may have no name
        tags["mlflow.user"] = getpass.getuser()
    return tags
