"""A key that is no setting is a typo, unless an interpolation refers to it, as in `+base=5 seed='${base}'`."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from mcexp.config.library import known_keys
from mcexp.config.merging import Merged
from mcexp.errors import McexpError
from mcexp.schema import suggestion


def top_level_helpers(raw: Mapping[str, Any], merged: Merged, referred: set[str]) -> list[str]:
    helpers = sorted(raw.keys() - known_keys())
    for key in helpers:
        if "." in key:
            raise McexpError(f"{merged.files[key]}.yaml sets {key}; in YAML, indent each part under the one before")
        if overlaps(key, referred):
            continue
        if key not in merged.files:
            raise McexpError(f"{key} is not a setting; {suggestion(key, known_keys())}")
        is_typo = get_close_matches(key, known_keys(), cutoff=0.8)
        mend = suggestion(key, known_keys()) if is_typo else f"remove it, or use it as ${{{key}}}"
        raise McexpError(f"{merged.files[key]}.yaml sets {key}, which is not a setting; {mend}")
    return helpers


def overlaps(key: str, others: Iterable[str]) -> bool:
    """Whether a dotted key is one of the others, holds one, or lies within one."""
    return any(f"{other}.".startswith(f"{key}.") or key.startswith(f"{other}.") for other in others)
