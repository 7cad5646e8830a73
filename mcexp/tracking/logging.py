"""Writing runs. A run is FINISHED only once everything about it is stored."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcexp.errors import McexpError
from mcexp.files.saving import write_files, writing
from mcexp.interrupts import terminable, within
from mcexp.record.names import LONGEST_NAME, run_name
from mcexp.secrecy import scrubbed
from mcexp.stats.headline import headline
from mcexp.tracking.description import TO_REPEAT, description_tags, folded
from mcexp.tracking.habits import author_tags
from mcexp.tracking.mlflow_store import ANSWER_SECONDS, Point, Store, now
from mcexp.tracking.params import mlflow_key, params
from mcexp.tracking.run import (
    BUILT,
    CHART,
    FAMILY,
    GIT_DIRTY,
    HEADLINE,
    IDENTITY,
    LATE,
    NAMED,
    REASON,
    RUN_NAME,
    VERSION,
)
from mcexp.tracking.series import Series, chart_name
from mcexp.tracking.soundness import summary_tags
from mcexp.tracking.store import open_store

if TYPE_CHECKING:
    from mcexp.record.identity import Origin
    from mcexp.result import Result

CTRL_C_SECONDS, DATABASE_CTRL_C_SECONDS = 0.7, 5  # how long a server, or a database, may take to note it


def start_run(store: Store, experiment: str, config: dict[str, Any], origin: Origin, tags: Mapping[str, str]) -> str:
    own, name = _identity_tags(origin, config), run_name(config)
    if git := origin.provenance.get("git"):
        own |= {"mlflow.source.git.commit": str(git["commit"]), GIT_DIRTY: json.dumps(git["dirty"])}
    with store.whole():
        return store.create_run(experiment, tags.get(RUN_NAME, name), params(config), {**tags, **own, NAMED: name})


def finish_run(
    store: Store, run_id: str, result: Result, origin: Origin, record: Path, series: Series, command: str, draws: bool
) -> None:
    """Store the record in the folder `record`, with its series, and its pictures if it `draws`."""
    from mcexp.paper.previews import previews
    from mcexp.paper.summary import summary

    pictures = previews(result, draws)
    with writing(record):
        write_files(record, pictures)
    store.upload(run_id, record)
    with store.whole():
        said = {
            "What mcexp found:": folded(summary(result)),
            "To check it:": f"mcexp reproduce {run_id}",
            TO_REPEAT: command,
        }
        tags = {HEADLINE: json.dumps(headline(result)), CHART: chart_name(result), **summary_tags(result, record)}
        tags |= description_tags(store.tags_of(run_id), said)
        series.finish(result, tags | _identity_tags(origin, result.config))  # training may have read more files
        store.end_run(run_id, "FINISHED")


def _identity_tags(origin: Origin, config: Mapping[str, Any]) -> dict[str, str]:
    identity = origin.identity(config)
    tags = {IDENTITY: identity.digest, FAMILY: identity.family, BUILT: identity.built, VERSION: identity.version}
    return {key: value for key, value in tags.items() if value} | ({LATE: "true"} if origin.late else {})


def stop_runs(store: Store, run_ids: Iterable[str], status: str, reason: str) -> None:
    for run_id in run_ids:
        store.set_tags([run_id], {REASON: scrubbed(reason, store.address.uri)[:1000]})
        store.end_run(run_id, status)


def note_stop(store: Store, run_ids: Iterable[str], error: BaseException) -> None:
    """Mark runs as ended by `error`, if the store answers in time. If not, the next attempt tidies up."""
    if isinstance(error, Exception):
        cause = "" if isinstance(error, McexpError) else f"{type(error).__name__}: "
        status, reason = "FAILED", f"{cause}{error}"
        seconds: float = ANSWER_SECONDS
    else:
        status, reason = "KILLED", "interrupted"
        seconds = CTRL_C_SECONDS if store.address.is_server else DATABASE_CTRL_C_SECONDS
    with suppress(McexpError, TimeoutError):
        within(seconds, lambda: stop_runs(store, run_ids, status, reason))


@contextmanager
def noting_stop(store: Store, run_id: str) -> Iterator[None]:
    try:
        with terminable():
            yield
    except BaseException as error:
        note_stop(store, [run_id], error)
        raise


def log_estimate(
    uri: str | None,
    experiment: str,
    name: str,
    settings: Mapping[str, Any],
    metrics: Mapping[str, float],
    files: Mapping[str, bytes],
) -> str:
    """Record an estimate from logged episodes as a run of its own, and return the run's id."""
    store = open_store(uri)
    run_id = store.create_run(experiment, name[:LONGEST_NAME], params(settings), author_tags())
    with noting_stop(store, run_id), tempfile.TemporaryDirectory(prefix="mcexp-") as folder:
        with writing(Path(folder)):
            write_files(Path(folder), files)
        store.upload(run_id, Path(folder))
        finite = {key: float(value) for key, value in metrics.items() if isfinite(value)}
        keys = {key: "/".join(map(mlflow_key, key.split("/"))) for key in finite}
        store.log_points(run_id, [Point(keys[key], value, 0, now()) for key, value in finite.items()])
        store.end_run(run_id, "FINISHED")
    return run_id
