"""Finding runs in a store and loading their results."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from mcexp.errors import McexpError
from mcexp.tracking.run import IDENTITY, MEMBER_OF, REASON, StoredRun
from mcexp.tracking.store import open_store
from mcexp.tracking.versions import newest

if TYPE_CHECKING:
    from mcexp.tracking.mlflow_store import Store

MOST_NAMED = 6
_RUN_ID = re.compile(r"[0-9a-f]{4,32}")
_SWEEP_ID = re.compile(r"[\w.-]+")


class Selection(NamedTuple):
    runs: list[StoredRun]
    notes: list[str]  # about the runs that were left out


def select(selectors: Sequence[str], uri: str | None = None) -> list[StoredRun]:
    """The finished training runs of experiments, sweeps and run ids, as they are: oldest first, each result once."""
    return list({run.identity: run for run in _finished(open_store(uri), selectors).runs}.values())


def select_newest(selectors: Sequence[str], uri: str | None = None, all_versions: bool = False) -> Selection:
    """As `select`, but a run that has been superseded in its experiment gives way to the newest."""
    store = open_store(uri)
    chosen, notes = _finished(store, selectors)
    unlisted = {run.experiment for run in chosen} - set(selectors)
    runs = newest(chosen, [run for experiment in unlisted for run in store.runs(experiment)], all_versions)
    kept = {run.run_id for run in runs}
    if left := [run for run in chosen if run.run_id not in kept]:
        notes.append(
            f"Only the newest runs are used: older ones ({_ids(left)}) were replaced by a forced run, or by other code "
            "or data." + " --all-versions compares the versions." * (not all_versions)
        )
    return Selection(runs, notes)


def _finished(store: Store, selectors: Sequence[str]) -> Selection:
    met: dict[str, StoredRun] = {}
    for selector in selectors:
        named = matching(store, selector)
        if len(named) == 1 and named[0].run_id.startswith(selector):
            _check_has_result(named[0])
        if not any(run.has_result for run in named):
            raise McexpError(f"{selector!r} has no finished training run: see `mcexp runs`")
        met |= {run.run_id: run for run in named}
    chosen = sorted((run for run in met.values() if run.has_result), key=lambda run: run.made)
    trained = [run for run in met.values() if run.status == "FINISHED" and "algorithm._target_" in run.params]
    untagged = [run for run in trained if not run.has_result and all(run.params != other.params for other in chosen)]
    note = f"Runs that have lost their tag {IDENTITY} are left out ({_ids(untagged)}); run their commands again."
    return Selection(chosen, [note] if untagged else [])


def _ids(runs: Sequence[StoredRun]) -> str:
    return ", ".join([run.run_id[:8] for run in runs[:MOST_NAMED]] + ["…"] * (len(runs) > MOST_NAMED))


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
