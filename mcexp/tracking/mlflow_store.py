"""Any MLflow store, through MLflow's client."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cached_property, partial
from itertools import islice
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast
from urllib.parse import urlsplit

from mcexp.errors import McexpError, refuse_secret
from mcexp.garbage import collecting_later
from mcexp.interrupts import held_back, within
from mcexp.secrecy import scrubbed
from mcexp.tracking.address import Address
from mcexp.tracking.mlflow_setup import MLFLOW_DEFAULTS, TIMEOUT, defaults, import_mlflow, quiet
from mcexp.tracking.run import IDENTITY, StoredRun
from mcexp.tracking.schema import check_schema
from mcexp.tracking.server import Patient, check_token, first_cause, greet, knock

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run

ANSWER_SECONDS = 30  # unless MLFLOW_HTTP_REQUEST_TIMEOUT is set
KIND, NOT_GENAI = "mlflow.experimentKind", "custom_model_development"  # or the UI opens its GenAI pages
PAGE = 1000
FEW = 50  # identities are looked up one by one; for more, reading the whole experiment is quicker


class Point(NamedTuple):
    key: str
    value: float
    step: int
    time: int


class StoreError(McexpError):
    """The store did not do what was asked."""


def now() -> int:
    """The time as MLflow counts it."""
    return round(time.time() * 1000)


_found: ContextVar[dict[tuple[str, str], Experiment] | None] = ContextVar("found", default=None)


@contextmanager
def remembering_experiments() -> Iterator[None]:
    """Within this, each experiment is asked for once. A job would otherwise ask five times."""
    token = _found.set({} if _found.get() is None else _found.get())
    try:
        yield
    finally:
        _found.reset(token)


class Store:
    """A tracking server or a database."""

    def __init__(self, address: Address) -> None:
        self.address = address

    @property
    def workspace(self) -> Path:
        """The folder for unfinished work, which must outlive a process and an outage."""
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "mcexp"

    @property
    def exists(self) -> bool:
        return True

    def prepare(self) -> None:
        """Make the store ready for writing or serving."""
        self.client  # noqa: B018

    @cached_property
    def client(self) -> MlflowClient:
        with collecting_later():
            import_mlflow()
            with self.reporting():
                return self._connect()

    def _connect(self) -> MlflowClient:
        from mlflow import MlflowClient

        knock(self.address)
        if not self.address.is_server:  # MLflow would retry a database that is down for minutes
            within(float(os.environ[TIMEOUT]), lambda: check_schema(self.address))
            return MlflowClient(self.address.uri)
        check_token()
        client = MlflowClient(self.address.uri)
        greet(client)
        return client

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn any failure into one line with no secret in it."""
        try:
            with quiet(), defaults(MLFLOW_DEFAULTS | {TIMEOUT: str(ceil(ANSWER_SECONDS))}):
                yield
        except McexpError:
            raise
        except Exception as error:
            raise StoreError(self._complaint(error)) from None

    @contextmanager
    def _calling(self) -> Iterator[MlflowClient]:
        client = self.client
        with self.reporting():
            yield cast("MlflowClient", Patient(client)) if self.address.is_server else client

    def whole(self) -> AbstractContextManager[None]:
        """A write that is cut short keeps SQLite's lock, and then the run could not be marked as killed."""
        return held_back() if self.address.database else nullcontext()

    def _complaint(self, error: Exception) -> str:
        mend = "check that it is running and that the address and credentials are right"
        if isinstance(first_cause(error), TimeoutError):
            mend = f"check that it is running, or allow it more seconds with {TIMEOUT}"
        return f"cannot use the tracking store at {self.address.shown} ({self._cause(error)}): {mend}"

    def _cause(self, error: BaseException) -> str:
        error = first_cause(error)
        text = "no answer" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
        return " ".join(scrubbed(text, self.address.uri).split())[:200]

    def experiments(self) -> dict[str, str]:
        """The id of each experiment that is not deleted, by name."""
        if not self.exists:
            return {}
        with self._calling() as client:
            return {found.name: found.experiment_id for found in _every_page(client.search_experiments)}

    def experiment_id(self, name: str) -> str | None:
        found = self._experiment(name)
        return found.experiment_id if found else None

    def _experiment(self, name: str) -> Experiment | None:
        """None if there is no such experiment; refused if it is deleted, since its name stays taken."""
        if not self.exists:
            return None
        known, key = _found.get(), (self.address.uri, name)
        if known and key in known:
            return known[key]
        with self._calling() as client:
            found = client.get_experiment_by_name(name)
        if found and found.lifecycle_stage != "active":
            raise McexpError(
                f"experiment {name!r} is deleted: choose another tracking.experiment, or restore it with "
                f"`MLFLOW_TRACKING_URI={self.address.shown} mlflow experiments restore "
                f"-x {found.experiment_id}`"
            )
        if found and known is not None:
            known[key] = found
        return found

    def runs(
        self,
        experiment: str | None = None,
        *,
        identities: Collection[str] | None = None,
        key: str = IDENTITY,
        tagged: str | None = None,
        prefix: str = "",
        latest: int | None = None,
    ) -> list[StoredRun]:
        """The runs that are not deleted and meet every condition given, oldest first.

        `identities` (values of the tag `key`) and `prefix` (of the run's id) are hexadecimal; `tagged` is a key
        set to "true".
        """
        if experiment is None:
            names = {number: name for name, number in self.experiments().items()}
        else:
            names = {number: experiment} if (number := self.experiment_id(experiment) or "") else {}
        if not names:
            return []
        conditions = [f"attributes.run_id LIKE '{prefix}%'"] if prefix else []
        if tagged:
            conditions.append(f"tags.`{tagged}` = 'true'")
        searches = [conditions]
        if identities is not None and len(identities) <= FEW:
            searches = [[*conditions, f"tags.`{key}` = '{identity}'"] for identity in identities]
        found: dict[str, StoredRun] = {}  # by id, since a run that starts meanwhile shifts the pages
        with self._calling() as client, collecting_later():
            for terms in searches:
                search = partial(client.search_runs, list(names), " AND ".join(terms), max_results=latest or PAGE)
                found |= {run.info.run_id: self._listed(run, names) for run in islice(_every_page(search), latest)}
        wanted = [run for run in found.values() if identities is None or run.tags.get(key) in identities]
        return sorted(wanted, key=lambda run: (run.started, run.run_id))

    def _listed(self, run: Run, experiments: Mapping[str, str]) -> StoredRun:
        info = run.info
        return StoredRun(
            store=self,
            run_id=info.run_id,
            name=info.run_name,
            experiment=experiments[info.experiment_id],
            status=info.status,
            started=info.start_time,
            ended=info.end_time or None,
            artifact_uri=info.artifact_uri,
            tags=run.data.tags,
            params=run.data.params,
        )

    def local_folder(self, run: StoredRun) -> Path | None:
        """Where the run's files can be read without fetching them, if anywhere."""
        if self._needs_server(run.artifact_uri):
            raise McexpError(f"a server keeps the files of run {run.run_id}: give its http address instead")
        return None

    def _needs_server(self, location: str) -> bool:
        """Whether only a server knows where these files are, while we talk straight to its database."""
        return not self.address.is_server and urlsplit(location).scheme == "mlflow-artifacts"

    def file_sizes(self, run: StoredRun, folder: str | None = None) -> dict[str, int]:
        if here := self.local_folder(run):
            with self.reporting():
                files = filter(Path.is_file, (here / (folder or "")).rglob("*"))
                return {file.relative_to(here).as_posix(): file.stat().st_size for file in files}
        with self._calling() as client:
            listed = client.list_artifacts(run.run_id, folder)
        sizes: dict[str, int] = {}
        for file in listed:
            sizes |= self.file_sizes(run, file.path) if file.is_dir else {file.path: file.file_size or 0}
        return sizes

    @contextmanager
    def artifacts(self, run: StoredRun) -> Iterator[Path]:
        """A folder with the run's files, to be read within the block."""
        if here := self.local_folder(run):
            yield here
            return
        with tempfile.TemporaryDirectory(prefix="mcexp-") as folder:
            with self._calling() as client:
                client.download_artifacts(run.run_id, "", folder)
            yield Path(folder)

    def create_run(self, experiment: str, name: str, params: Mapping[str, str], tags: Mapping[str, str]) -> str:
        for text in (experiment, name, *params.values(), *tags.values()):
            refuse_secret(text)
        with self._calling() as client:
            from mlflow.entities import Param

            number = self._experiment_to_write(experiment).experiment_id
            run = client.create_run(number, run_name=name, tags=dict(tags))
            client.log_batch(run.info.run_id, params=[Param(*item) for item in params.items()], synchronous=True)
        return str(run.info.run_id)

    def _experiment_to_write(self, name: str, location: str | None = None, tags: Mapping[str, str] = {}) -> Experiment:
        from mlflow import MlflowException

        with self._calling() as client:
            try:
                experiment = self._experiment(name) or client.get_experiment(
                    client.create_experiment(name, location, {KIND: NOT_GENAI, **tags})
                )
            except MlflowException:
                if not (meanwhile := self._experiment(name)):  # another process may have made it
                    raise
                experiment = meanwhile
        if self._needs_server(experiment.artifact_location):
            raise McexpError(
                f"experiment {name!r} was made through a server, which keeps its files: "
                "give the server's http address, or choose another experiment"
            )
        return experiment

    def log_points(self, run_id: str, points: Iterable[Point], tags: Mapping[str, str] = {}) -> None:
        """MLflow passes over a point that it has already, so after a failure the same ones can be sent again."""
        ordered = list(points)
        with self._calling() as client, collecting_later():
            from mlflow.entities import Metric, RunTag

            metrics = [Metric(key, value, moment, step) for key, value, step, moment in ordered]
            client.log_batch(run_id, metrics=metrics, tags=[RunTag(*item) for item in tags.items()], synchronous=True)

    def set_tags(self, run_ids: Iterable[str], tags: Mapping[str, str]) -> None:
        with self._calling() as client:
            from mlflow.entities import RunTag

            for run_id in run_ids:
                client.log_batch(run_id, tags=[RunTag(*item) for item in tags.items()], synchronous=True)

    def tags_of(self, run_id: str) -> dict[str, str]:
        with self._calling() as client:
            return dict(client.get_run(run_id).data.tags)

    def experiment_tags(self, number: str) -> dict[str, str]:
        with self._calling() as client:
            return dict(client.get_experiment(number).tags)

    def tag_experiment(self, number: str, key: str, value: str) -> None:
        with self._calling() as client:
            client.set_experiment_tag(number, key, value)

    def upload(self, run_id: str, folder: Path) -> None:
        with self._calling() as client:
            client.log_artifacts(run_id, str(folder))

    def end_run(self, run_id: str, status: str) -> None:
        with self._calling() as client:
            client.set_terminated(run_id, status)

    def delete_run(self, run_id: str) -> None:
        with self._calling() as client:
            client.delete_run(run_id)


def _every_page(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
