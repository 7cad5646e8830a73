"""Finding runs in a store and loading their results."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mcexp.errors import McexpError
from mcexp.tracking.run import IDENTITY, MEMBER_OF, REASON, StoredRun
from mcexp.tracking.store import open_store

if TYPE_CHECKING:
    from mcexp.result import Result
    from mcexp.tracking.mlflow_store import Store

_RUN_ID = re.compile(r"[0-9a-f]{4,32}")
_SWEEP_ID = re.compile(r"[\w.-]+")


def load(run_id: str, uri: str | None = None) -> Result:
    """The result of a finished run, by its id or the first few digits of it.

    `uri` is the store's address: by default MLFLOW_TRACKING_URI, or else `mlflow.db` in the working folder.
    """
    return finished_run(open_store(uri), run_id).load()


def select(selectors: Sequence[str], uri: str | None = None) -> list[StoredRun]:
    """The finished training runs of experiments, sweeps and run ids: oldest first, each result once."""
    store, chosen = open_store(uri), []
    for selector in selectors:
        named = matching(store, selector)
        if len(named) == 1 and named[0].run_id.startswith(selector):
            _check_has_result(named[0])
        if not (finished := [run for run in named if run.has_result]):
            raise McexpError(f"{selector!r} has no finished training run: see `mcexp runs`")
        chosen += finished
    return list(latest_results(chosen).values())


def latest_results(runs: Iterable[StoredRun]) -> dict[str, StoredRun]:
    """By identity, the newest run that has a result."""
    return {run.identity: run for run in sorted(runs, key=lambda run: run.started) if run.has_result}


def matching(store: Store, selector: str) -> list[StoredRun]:
    """The runs, of any status, of the experiment, sweep or run that `selector` names."""
    if store.experiment_id(selector):
        return store.runs(selector)
    if _SWEEP_ID.fullmatch(selector) and (members := store.runs(tagged=MEMBER_OF + selector)):
        return members
    if run := _run_by_id(store, selector):
        return [run]
    names = sorted(set(store.experiments()) - {"Default"})
    hint = f"its experiments are {', '.join(map(repr, names[:10]))}" if names else _ELSEWHERE
    raise McexpError(f"no experiment, sweep or run {selector!r} in {store.address.shown}: {hint}")


_ELSEWHERE = "go to the folder of your study, or give its store's address"


def find_run(store: Store, run_id: str) -> StoredRun:
    if run := _run_by_id(store, run_id):
        return run
    hint = "`mcexp runs` lists the ids" if store.experiments() else _ELSEWHERE
    raise McexpError(f"no run {run_id!r} in {store.address.shown}: {hint}")


def finished_run(store: Store, run_id: str) -> StoredRun:
    run = find_run(store, run_id)
    _check_has_result(run)
    return run


def _run_by_id(store: Store, prefix: str) -> StoredRun | None:
    prefix = str(prefix).strip().lower()
    found = store.runs(prefix=prefix) if _RUN_ID.fullmatch(prefix) else []
    if len(found) > 1:
        raise McexpError(f"the ids of {len(found)} runs begin with {prefix}: give more digits")
    return found[0] if found else None


def _check_has_result(run: StoredRun) -> None:
    if IDENTITY not in run.tags:
        raise McexpError(f"run {run.run_id} is not a training run: look at it in `mcexp ui`")
    if not run.has_result:
        reason = f" ({run.tags[REASON]!r})" if REASON in run.tags else ""
        raise McexpError(f"run {run.run_id} is {run.status}{reason}, so it has no result: run its command again")
