"""A config as MLflow's flat params and tags."""

import re
from collections.abc import Mapping
from typing import Any

from mcexp.errors import McexpError, refuse_secret
from mcexp.keys import flattened
from mcexp.stats.labels import value_text
from mcexp.tracking.run import SWEEP

LONGEST_KEY, LONGEST_PARAM = 250, 6000  # MLflow's limits


def params(config: Mapping[str, Any]) -> dict[str, str]:
    """The config with dotted keys, cut to what MLflow accepts. `config.yaml` is the full record."""
    return {mlflow_key(key): str(value)[:LONGEST_PARAM] for key, value in flattened(config).items()}


def user_tags(given: Mapping[str, Any]) -> dict[str, str]:
    tags = {key: value_text(value) for key, value in flattened(given).items() if value is not None}
    for key, value in tags.items():
        refuse_secret(value)
        if key == SWEEP or key.startswith("mcexp."):
            raise McexpError(f"the tag {key} is mcexp's own; choose another name in tracking.tags")
        if not key or mlflow_key(key) != key or len(value) > LONGEST_PARAM:
            raise McexpError(
                f"MLflow cannot keep the tag {key!r}: name it with letters, digits, spaces and _ . -, "
                f"and give it at most {LONGEST_PARAM:,} characters"
            )
    return tags


def mlflow_key(key: str) -> str:
    return re.sub(r"[^\w. -]|^\.", "_", key)[:LONGEST_KEY]
