"""One attempt at a configuration, as the store sees it. Whoever makes one holds the lock of its unfinished work."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcexp.record.identity import Origin
from mcexp.result import Result
from mcexp.tracking.description import TO_REPEAT, description_tags
from mcexp.tracking.habits import author_tags
from mcexp.tracking.logging import finish_run, note_stop, start_run, stop_runs
from mcexp.tracking.mlflow_store import Store, StoreError
from mcexp.tracking.run import FORCED, LOCK, StoredRun
from mcexp.tracking.series import Series


@dataclass
class Attempt:
    store: Store
    experiment: str
    config: dict[str, Any]
    origin: Origin
    unfinished: str
    tags: Mapping[str, str]
    command: str = ""  # that repeats it
    draws: bool = True  # its pictures
    series: Series = field(init=False)  # of the run, once there is one
    _earlier: set[str] = field(default_factory=set)  # finished twins that were passed over: damaged, or replaced

    @contextmanager
    def running(self, twins: list[StoredRun]) -> Iterator[str]:
        """Create the run and give its id. If the block fails or is interrupted, the run says so.

        `twins` are the runs of this configuration that the store has already.
        """
        self.store.prepare()  # slow the first time, and an interrupt meanwhile has no run to mark
        self._earlier = {run.run_id for run in twins if run.has_result}
        stop_runs(self.store, self._running_here(twins), "KILLED", "its process died")
        try:
            tags = {**author_tags(), **self.tags, LOCK: self.unfinished}
            tags |= description_tags(tags, {TO_REPEAT: self.command})
            run_id = start_run(self.store, self.experiment, self.config, self.origin, tags)
            self.series = Series(self.store, run_id)
            yield run_id
        except BaseException as error:
            note_stop(self.store, self._running_here(), error)
            raise

    def finish(self, run_id: str, result: Result, origin: Origin, record: Path) -> str:
        """Store the result, and return the id of the run that stands for it."""
        try:
            finish_run(self.store, run_id, result, origin, record, self.series, self.command, self.draws)
        except StoreError as error:
            raise StoreError(f"{error}; the result is kept, and the same command will store it") from None
        self.origin = origin  # which names the files that training read, too
        with suppress(StoreError):  # the result is safe, and readers count twins once anyway
            return self._settle(run_id)
        return run_id

    def _settle(self, run_id: str) -> str:
        """The lock does not reach other machines, so two may finish one configuration. The first keeps it."""
        twins = [run for run in self._twins() if run.run_id not in self._earlier]
        overtaken = [run.run_id for run in twins if run.status == "RUNNING"]
        stop_runs(self.store, overtaken, "KILLED", f"run {run_id} finished the same configuration")
        finished = sorted((run.ended or 0, run.run_id) for run in twins if run.has_result)
        if FORCED in self.tags or not finished or (first := finished[0][1]) == run_id:
            return run_id
        self.store.set_tags([first], self.tags)
        self.store.delete_run(run_id)
        return first

    def _twins(self) -> list[StoredRun]:
        return self.store.runs(self.experiment, identities=[self.origin.identity(self.config).digest])

    def _running_here(self, twins: list[StoredRun] | None = None) -> Iterator[str]:
        """Runs made under the lock that we hold: this attempt's own, or a dead process's."""
        for run in self._twins() if twins is None else twins:
            if run.status == "RUNNING" and run.tags.get(LOCK) == self.unfinished:
                yield run.run_id
