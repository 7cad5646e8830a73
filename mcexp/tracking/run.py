"""A run as a store lists it, and the tags that mcexp keeps on it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from mcexp.stats.headline import Headline, headline
from mcexp.tracking.description import users_note

if TYPE_CHECKING:
    from mcexp.record.identity import Origin
    from mcexp.result import Result
    from mcexp.tracking.mlflow_store import Store

IDENTITY = "mcexp.identity"  # on training runs only
FAMILY = "mcexp.family"
BUILT = "mcexp.built"  # these two are those of `Identity`
VERSION = "mcexp.version"
ASKED = "mcexp.asked"  # the identity of the job before its defaults were fitted to the task
FITTED = "mcexp.fitted"  # the keys of those defaults
LATE = "mcexp.late"  # some files were first read while training
SOLVED = "mcexp.solved"  # its exact answers are known to be those that mcexp now finds
FORCED = "mcexp.forced"
REUSED = "mcexp.reused"  # when a job last took this run for its own, and what it called the input files
FILES = "mcexp.files"  # the size and checksum of each artifact
CONFIRMS = "mcexp.confirms"  # the id of the run whose result this one checks
HEADLINE = "mcexp.headline"
CHART = "mcexp.chart"  # the name of the series that it shares with the other runs on its task
NOTES = "mcexp.notes"
LOCK = "mcexp.workbench"  # which lock the run's process holds while it lives
REASON = "mcexp.reason"  # why the run failed or was killed
GIT_DIRTY = "mcexp.git_dirty"
IMPORTED_FROM = "mcexp.imported_from"  # the run's id in the store that exported it
TIMES = "mcexp.times"  # when it counts as made, and when a job last wanted it; if not when it started here
NAMED = "mcexp.name"  # what mcexp called it, whatever the user has called it since
RUN_NAME, PARENT = "mlflow.runName", "mlflow.parentRunId"
SWEEP = "sweep"  # the latest sweep that the run was part of
MEMBER_OF = "mcexp.sweep."  # followed by an id: one such tag for every sweep
LONG_AGO = 10**13  # milliseconds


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
    def given_name(self) -> str:
        """The user's own, if any."""
        if NAMED in self.tags:
            return self.name if self.name != self.tags[NAMED] else ""
        is_ours = self.name.startswith(self.params.get("env.name", "")) and " " in self.name
        return "" if is_ours else self.name

    @property
    def given_note(self) -> str:
        return " ".join(users_note(self.tags).split())

    @property
    def identity(self) -> str:
        return self.tags.get(IDENTITY, "")

    @property
    def family(self) -> str:
        """Equal for runs that differ only in `seed` and `trials`."""
        return self.tags.get(FAMILY, "")

    @property
    def version(self) -> str:
        return self.tags.get(VERSION, "")

    @property
    def made(self) -> int:
        return self._times[0]

    @property
    def wanted(self) -> int:
        """When a job last trained this run, or took it for its own."""
        match self.json_tag(REUSED):
            case [int(time), dict()]:
                return time
        return self._times[1]

    @property
    def _times(self) -> tuple[int, int]:
        match self.json_tag(TIMES):
            case [int(made), int(wanted)]:
                return made, wanted
        undated = LONG_AGO * (IMPORTED_FROM in self.tags)  # such a run never displaces one that was made here
        return self.started - undated, self.started - undated

    @property
    def headline(self) -> Headline:
        match self.json_tag(HEADLINE):
            case [str(metric), float(mean), float(low), float(high), "abc"]:  # 0.1.0 had another interval
                return Headline(metric, mean, low, high, "abc")
        return headline(self.load())

    @property
    def notes(self) -> tuple[str, ...]:
        notes = self.json_tag(NOTES)
        return tuple(map(str, notes if isinstance(notes, list) else self.load().notes))

    def json_tag(self, key: str) -> Any:
        """None if it is missing or garbled, since anyone may edit tags in the UI."""
        try:
            return json.loads(self.tags[key])
        except (KeyError, ValueError):
            return None

    def load(self) -> Result:
        return self.read()[0]

    def read(self) -> tuple[Result, Origin]:
        from mcexp.record.format import read_origin, read_record

        with self.store.artifacts(self) as folder:
            result, origin = read_record(folder), read_origin(folder)
        return replace(result, run_id=self.run_id, origin=origin), origin


def sweep_tags(sweep: str | None) -> dict[str, str]:
    return {SWEEP: sweep, MEMBER_OF + sweep: "true"} if sweep else {}


def portable(tags: Mapping[str, str]) -> dict[str, str]:
    """The tags that travel with a run: sweeps and labels, but nothing that a store works out for itself."""
    return {
        key: value
        for key, value in tags.items()
        if key in (CONFIRMS, FITTED, FORCED, TIMES)
        or key.startswith(MEMBER_OF)
        or not key.startswith(("mcexp.", "mlflow."))
    }
