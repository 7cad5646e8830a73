"""Any MLflow store, through MLflow's client."""

from __future__ import annotations

import logging
import os
import tempfile
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mcexp.errors import McexpError
from mcexp.tracking.address import Address, scrubbed
from mcexp.tracking.interrupts import within
from mcexp.tracking.run import IDENTITY, StoredRun

if TYPE_CHECKING:
    from mlflow import MlflowClient

ANSWER_SECONDS = 5
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own seven retries wait on a dead server for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0.2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}
CHATTY_LOGGERS = ("mlflow", "alembic", "sqlalchemy", "urllib3")


class Point(NamedTuple):
    key: str
    value: float
    step: int


class StoreError(McexpError):
    """The store did not do what was asked."""


def now() -> int:
    """The time as MLflow counts it."""
    return round(time.time() * 1000)


def import_mlflow() -> None:
    """MLflow reads some of its settings as it is imported, so this comes before any other use of it."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)
    import mlflow  # noqa: F401


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the libraries, whose logs may quote the address. Importing MLflow undoes this."""
    levels = {logger: logger.level for logger in map(logging.getLogger, CHATTY_LOGGERS)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


class Store:
    """A tracking server, or a database that is not SQLite."""

    def __init__(self, address: Address) -> None:
        self.address = address

    @property
    def workspace(self) -> Path:
        """The folder for unfinished work, which must outlive a process and an outage."""
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "mcexp"

    def prepare(self) -> None:
        """Make the store ready for writing or serving."""
        self.client  # noqa: B018

    @cached_property
    def client(self) -> MlflowClient:
        import_mlflow()
        from mlflow import MlflowClient

        with self.reporting():
            if not self.address.is_server:  # MLflow would retry a database that is down for minutes
                import sqlalchemy

                engine = sqlalchemy.create_engine(self.address.uri, poolclass=sqlalchemy.NullPool)
                within(ANSWER_SECONDS, lambda: engine.connect().close())
            client = MlflowClient(self.address.uri)
            within(ANSWER_SECONDS, lambda: client.search_experiments(max_results=1))
        return client

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn any failure into one line with no secret in it."""
        try:
            with quiet():
                yield
        except McexpError:
            raise
        except Exception as error:
            raise StoreError(self._complaint(error)) from None

    def _complaint(self, error: Exception) -> str:
        return (
            f"cannot use the tracking store at {self.address.shown} ({self._cause(error)}): "
            "check that it is running and that the address and credentials are right"
        )

    def _cause(self, error: BaseException) -> str:
        """The first error in a chain is the telling one: a refused connection, a full disk."""
        while earlier := error.__cause__ or (not error.__suppress_context__ and error.__context__):
            error = earlier
        text = str(error) or ("no answer" if isinstance(error, TimeoutError) else type(error).__name__)
        return " ".join(scrubbed(text, self.address.uri).split())[:200]

    def experiments(self) -> dict[str, str]:
        """The id of each experiment that is not deleted, by name."""
        client, found, token = self.client, {}, None
        with self.reporting():
            while True:
                page = client.search_experiments(page_token=token)
                found |= {experiment.name: experiment.experiment_id for experiment in page}
                if not (token := page.token):
                    return found

    def experiment_id(self, name: str) -> str | None:
        """None if there is no such experiment; refused if it is deleted, since its name stays taken."""
        found = self._find_experiment(name)
        if found and found[1] != "active":
            raise McexpError(
                f"experiment {name!r} is deleted: choose another tracking.experiment, or restore it with "
                f"`MLFLOW_TRACKING_URI={self.address.shown} mlflow experiments restore -x {found[0]}`"
            )
        return found[0] if found else None

    def _find_experiment(self, name: str) -> tuple[str, str] | None:
        client = self.client
        with self.reporting():
            found = client.get_experiment_by_name(name)
        return (found.experiment_id, found.lifecycle_stage) if found else None

    def runs(
        self,
        experiment: str | None = None,
        *,
        identities: Collection[str] | None = None,
        tagged: str | None = None,
        prefix: str = "",
    ) -> list[StoredRun]:
        """The runs that are not deleted and meet every condition given, oldest first.

        `identities` and `prefix` (of the run's id) are hexadecimal; `tagged` is a key set to "true".
        """
        if experiment is None:
            names = {number: name for name, number in self.experiments().items()}
        else:
            number = self.experiment_id(experiment)
            names = {number: experiment} if number else {}
        found = self._search(names, identities, tagged, prefix) if names else []
        return sorted(found, key=lambda run: (run.started, run.run_id))

    def _search(
        self, experiments: dict[str, str], identities: Collection[str] | None, tagged: str | None, prefix: str
    ) -> list[StoredRun]:
        conditions = [f"attributes.run_id LIKE '{prefix}%'"] if prefix else []
        if tagged:
            conditions.append(f"tags.`{tagged}` = 'true'")
        if identities and len(identities) == 1:
            conditions.append(f"tags.`{IDENTITY}` = '{next(iter(identities))}'")
        client, found, token = self.client, {}, None
        with self.reporting():
            while True:
                page = client.search_runs(list(experiments), " AND ".join(conditions), page_token=token)
                for run in page:
                    info = run.info
                    found[info.run_id] = StoredRun(
                        *(self, info.run_id, info.run_name, experiments[info.experiment_id], info.status),
                        *(info.start_time, info.end_time or None, info.artifact_uri, run.data.tags),
                    )
                if not (token := page.token):
                    return [run for run in found.values() if identities is None or run.identity in identities]

    @contextmanager
    def artifacts(self, run: StoredRun) -> Iterator[Path]:
        """A folder with the run's files, to be read within the block."""
        client = self.client
        with tempfile.TemporaryDirectory(prefix="mcexp-") as folder:
            with self.reporting():
                client.download_artifacts(run.run_id, "", folder)
            yield Path(folder)

    def create_run(
        self, experiment: str, name: str, params: Mapping[str, str], tags: Mapping[str, str]
    ) -> str:
        client = self.client
        from mlflow.entities import Param

        with self.reporting():
            number = self.experiment_id(experiment) or self._create_experiment(experiment)
            run_id: str = client.create_run(number, run_name=name, tags=dict(tags)).info.run_id
            client.log_batch(run_id, params=[Param(*item) for item in params.items()], synchronous=True)
        return run_id

    def _create_experiment(self, name: str) -> str:
        from mlflow import MlflowException

        try:
            return str(self.client.create_experiment(name))
        except MlflowException:
            if created_meanwhile := self.experiment_id(name):
                return created_meanwhile
            raise

    def log_points(self, run_id: str, points: Iterable[Point]) -> None:
        client, moment = self.client, now()
        from mlflow.entities import Metric

        with self.reporting():
            metrics = [Metric(key, value, moment, step) for key, value, step in points]
            client.log_batch(run_id, metrics=metrics, synchronous=True)

    def set_tags(self, run_ids: Iterable[str], tags: Mapping[str, str]) -> None:
        client = self.client
        from mlflow.entities import RunTag

        with self.reporting():
            for run_id in run_ids:
                client.log_batch(run_id, tags=[RunTag(*item) for item in tags.items()], synchronous=True)

    def tag_experiment(self, number: str, key: str, value: str) -> None:
        client = self.client
        with self.reporting():
            client.set_experiment_tag(number, key, value)

    def upload(self, run_id: str, folder: Path) -> None:
        client = self.client
        with self.reporting():
            client.log_artifacts(run_id, str(folder))

    def end_run(self, run_id: str, status: str) -> None:
        client = self.client
        with self.reporting():
            client.set_terminated(run_id, status)

    def delete_run(self, run_id: str) -> None:
        client = self.client
        with self.reporting():
            client.delete_run(run_id)
