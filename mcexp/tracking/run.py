"""A run as a store lists it, and the tags that mcexp keeps on it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mcexp.result import Result
    from mcexp.tracking.mlflow_store import Store

IDENTITY = "mcexp.identity"  # on training runs only
FAMILY = "mcexp.family"
CODE = "mcexp.code"
INPUTS = "mcexp.inputs"
HEADLINE = "mcexp.headline"
WORKBENCH = "mcexp.workbench"  # which lock the run's process holds while it lives
REASON = "mcexp.reason"  # why the run failed or was killed
GIT_DIRTY = "mcexp.git_dirty"
IMPORTED_FROM = "mcexp.imported_from"  # the run's id in the store that exported it
SWEEP = "sweep"  # the latest sweep that the run was part of
MEMBER_OF = "mcexp.sweep."  # followed by an id: one such tag for every sweep


class Headline(NamedTuple):
    """The metric that sums a run up, at its last checkpoint, with a 95% interval."""

    metric: str
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class StoredRun:
    store: Store = field(repr=False)
    run_id: str
    name: str
    experiment: str
    status: str  # RUNNING, FINISHED, FAILED or KILLED
    started: int  # milliseconds since 1970
    ended: int | None
    artifact_uri: str = field(repr=False)
    tags: dict[str, str] = field(repr=False)
    params: dict[str, str] = field(repr=False)

    @property
    def has_result(self) -> bool:
        return self.status == "FINISHED" and IDENTITY in self.tags

    @property
    def identity(self) -> str:
        return self.tags.get(IDENTITY, "")

    @property
    def family(self) -> str:
        """Equal for runs that differ only in `seed` and `trials`."""
        return self.tags.get(FAMILY, "")

    @property
    def code(self) -> str:
        return self.tags.get(CODE, "")

    @property
    def inputs(self) -> dict[str, str]:
        """The digest of each input file's contents, by the key of its setting."""
        return dict(json.loads(self.tags.get(INPUTS, "{}")))

    @property
    def headline(self) -> Headline:
        return Headline(*json.loads(self.tags[HEADLINE]))

    def load(self) -> Result:
        from mcexp.tracking.record import read_record

        with self.store.artifacts(self) as folder:
            result = read_record(folder)
        result.run_id = self.run_id
        return result


def sweep_tags(sweep: str | None) -> dict[str, str]:
    return {SWEEP: sweep, MEMBER_OF + sweep: "true"} if sweep else {}


def portable(tags: Mapping[str, str]) -> dict[str, str]:
    """The tags that travel with a run: sweeps and labels, but nothing that a store works out for itself."""
    derived = (IDENTITY, FAMILY, CODE, INPUTS, HEADLINE, WORKBENCH, REASON, GIT_DIRTY, IMPORTED_FROM)
    return {key: value for key, value in tags.items() if key not in derived and not key.startswith("mlflow.")}
