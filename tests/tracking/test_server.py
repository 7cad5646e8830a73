"""Against a real MLflow server, reached through a relay that a test can cut."""

import os
import select as readiness
import shutil
import socket
import socketserver
import subprocess
import threading
import traceback
from contextlib import suppress
from pathlib import Path

import pytest

import mcexp
from mcexp.errors import McexpError
from mcexp.planning import plan, reuse
from mcexp.secrecy import scrubbed
from mcexp.tracking.address import locate
from mcexp.tracking.reading import select
from mcexp.tracking.run import sweep_tags
from mcexp.tracking.store import open_store
from tests.tracking.helpers import answers, assert_same, command, free_port, job, settings, started, wait_until

PASSWORD = "hunter2hunter2"


@pytest.fixture(scope="module")
def server(empty_database, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("server"), free_port()
    database = shutil.copy(empty_database, folder)
    env = {
        "_MLFLOW_SERVER_FILE_STORE": f"sqlite:///{database}",
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
        "_MLFLOW_SERVER_ARTIFACT_ROOT": "mlflow-artifacts:/",
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": str(folder / "artifacts"),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }
    words = ["mlflow.server.fastapi_app:app", "--host", "127.0.0.1", "--port", str(port), "--lifespan", "off"]
    with started(*words, module="uvicorn", env=env, cwd=folder, stdout=subprocess.DEVNULL) as child:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/health"), child)
        assert answers(f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get?experiment_id=0")
        yield port, folder


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads, block_on_close, cut = True, False, False

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.target)) as upstream, suppress(OSError):
            while True:
                source = readiness.select([client, upstream], [], [])[0][0]
                data = source.recv(1 << 16)
                if self.cut or not data:
                    return
                (upstream if source is client else client).sendall(data)


@pytest.fixture
def relay(server, monkeypatch):
    with Relay(("127.0.0.1", 0), None) as relay:
        relay.target = server[0]
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{PASSWORD}@127.0.0.1:{relay.server_address[1]}")
        yield relay
        relay.shutdown()


def test_a_result_outlives_an_outage_and_no_secret_is_kept(relay, server, trainings, capsys, caplog):
    with pytest.raises(McexpError, match="the result is kept") as caught:
        job("tracking.experiment=outage", on_progress=lambda _: setattr(relay, "cut", True))
    relay.cut = False
    result = job("tracking.experiment=outage")
    assert len(trainings) == 1
    assert [run.status for run in open_store().runs("outage")] == ["KILLED", "FINISHED"]
    assert_same(mcexp.load(result.run_id[:10]), job("tracking=none"))

    said = [*capsys.readouterr(), caplog.text, *traceback.format_exception(caught.value)]
    said += [command(capsys, *words)[1] for words in (["runs"], ["ui"], ["export", "outage", "--out", "out"])]
    assert not any(PASSWORD in text for text in said)
    folders = (server[1], Path(), Path(os.environ["XDG_STATE_HOME"]))
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


def test_twins_on_two_machines_count_once(relay, monkeypatch, tmp_path):
    theirs = []

    def the_other_machine_finishes_first(_):
        if not theirs:
            monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other machine"))
            theirs.append(job("tracking.experiment=twins", sweep="theirs"))

    ours = job("tracking.experiment=twins", sweep="ours", on_progress=the_other_machine_finishes_first)
    (run,) = open_store().runs("twins")
    assert (run.status, run.run_id, run.run_id) == ("FINISHED", theirs[0].run_id, ours.run_id)
    plans = plan([settings("tracking.experiment=twins", f"seed={seed}") for seed in (0, 1)])
    assert [plan.finished and plan.finished.run_id for plan in plans] == [run.run_id, None]
    reuse(plans, sweep_tags("later"))
    assert [select([sweep])[0].run_id for sweep in ("ours", "theirs", "later")] == [run.run_id] * 3


@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg2"])
def test_a_server_that_is_down_is_reported_before_training(scheme, trainings):
    with pytest.raises(McexpError, match=r"\A.*127\.0\.0\.1.*refused.*\Z") as caught:
        job(f"tracking.uri={scheme}://me:{PASSWORD}@127.0.0.1:{free_port()}/db")
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    assert not trainings


def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr("mcexp.tracking.mlflow_store.ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(McexpError, match="no answer"):
        job(f"tracking.uri=http://127.0.0.1:{mute.getsockname()[1]}")


@pytest.mark.parametrize(
    ("uri", "secrets"),
    [
        ("https://me:s3cret@127.0.0.1/x", ["s3cret"]),
        ("https://t0ken@127.0.0.1/x", ["t0ken"]),
        ("https://t0ken:@127.0.0.1/x", ["t0ken"]),
        ("https://me:ab%40cd@127.0.0.1/x", ["ab%40cd", "ab@cd"]),
        ("https://me:left/mid?dle@right@127.0.0.1/x", ["left", "mid", "right"]),
        ("https://127.0.0.1/x?a=1&token=t0ken", ["t0ken"]),
        ("https://127.0.0.1/x?password=pa55@w0rd", ["pa55", "w0rd"]),
    ],
)
def test_no_form_of_a_secret_is_shown(uri, secrets):
    shown = locate(uri).shown + repr(locate(uri)) + scrubbed(f"{uri} failed at {' '.join(secrets)}", uri)
    assert "failed at" in shown
    assert not [secret for secret in secrets if secret in shown]


def test_a_store_that_a_plugin_opens_is_no_database(server, monkeypatch):
    from mlflow.store.tracking.rest_store import RestStore
    from mlflow.tracking._tracking_service.utils import _tracking_store_registry
    from mlflow.utils.rest_utils import MlflowHostCreds

    def plugin(store_uri, **_):
        return RestStore(lambda: MlflowHostCreds(f"http://127.0.0.1:{server[0]}"))

    monkeypatch.setitem(_tracking_store_registry._registry, "lab", plugin)
    store = open_store("lab://profile")
    number = store.client.create_experiment("by a plugin", Path("files").absolute().as_uri())
    result = job("tracking.uri=lab://profile", "tracking.experiment=by a plugin")
    assert store.client.get_run(result.run_id).info.experiment_id == number
    assert_same(mcexp.load(result.run_id, "lab://profile"), result)
