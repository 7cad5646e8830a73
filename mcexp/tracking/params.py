"""A config as MLflow's flat params."""

import re
from collections.abc import Mapping
from typing import Any

from mcexp.keys import flattened

LONGEST_KEY, LONGEST_PARAM = 250, 6000  # MLflow's limits


def params(config: Mapping[str, Any]) -> dict[str, str]:
    """The config with dotted keys, cut to what MLflow accepts. `config.yaml` is the full record."""
    return {mlflow_key(key): str(value)[:LONGEST_PARAM] for key, value in flattened(config).items()}


def mlflow_key(key: str) -> str:
    return re.sub(r"[^\w. -]|^\.", "_", key)[:LONGEST_KEY]
