"""Whatever happens to a job, running it again gives the result of an undisturbed one."""

import resource
import shutil
import signal
import sqlite3
import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

import mcexp
from mcexp.errors import McexpError
from mcexp.planning import plan
from mcexp.runner.batch import Cohort
from mcexp.tracking.mlflow_store import Store, StoreError
from mcexp.tracking.reading import select
from tests.tracking.helpers import (
    PATIENCE,
    SMALL,
    as_module,
    assert_same,
    command,
    histories,
    job,
    settings,
    started,
    statuses,
    wait_until,
)

LONG = ("trials=1000", "episodes=300", "checkpoints=2")


def test_a_run_survives_ctrl_c_sigterm_and_kill(store, trainings):
    def saves():
        return len(list(store.workspace.glob("*/trials-*.npz")))

    for ends, number in enumerate([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]):
        before = saves()
        with started(*LONG, "workers=1", **as_module("slowly")) as child:
            wait_until(lambda: saves() > before, child)  # noqa: B023
            child.send_signal(number)
            output = child.communicate(timeout=PATIENCE)[0]
        assert child.returncode != 0
        assert "Traceback" not in output
        assert statuses() == ["KILLED"] * ends + ["RUNNING" if number == signal.SIGKILL else "KILLED"]

    resumed = job(*LONG)
    assert 0 < trainings[0] < 1000
    assert statuses() == ["KILLED", "KILLED", "KILLED", "FINISHED"]
    assert_same(resumed, job(*LONG, "tracking=none"))
    assert not list(store.workspace.iterdir())


def test_one_long_trial_resumes_after_each_kill_to_the_same_series(store, monkeypatch):
    words, known = ("trials=1", "episodes=3000", "checkpoints=300"), []

    def points():
        running = [run.run_id for run in store.runs()[len(known) :]]
        return histories(store, running[0]).get("regret/mean", []) if running else []

    for _ in range(2):
        with started(*words, **as_module("haltingly")) as child:
            wait_until(lambda: len(points()) > max(map(len, known), default=0), child)
        known.append(points())
    shares = []
    monkeypatch.setattr("mcexp.tracking.series.EVERY_SECONDS", 0)
    monkeypatch.setattr(
        "mcexp.runner.turns.Cohort", lambda *given: shares.append((new := Cohort(*given)).played) or new
    )
    resumed, undisturbed = job(*words), job(*words, "tracking.experiment=undisturbed")
    assert shares[0] >= len(known[-1]) / 300
    assert statuses() == ["KILLED", "KILLED", "FINISHED", "FINISHED"]
    assert_same(resumed, undisturbed)
    series = histories(store, resumed.run_id)
    assert series == histories(store, undisturbed.run_id)
    assert [step for step, _ in series["regret/mean"]] == list(range(10, 3001, 10))
    assert all(seen == series["regret/mean"][: len(seen)] for seen in known)


def test_points_whose_fate_is_unknown_are_sent_again_and_kept_once(store, monkeypatch):
    def answer_is_lost(self, run_id, points, tags, log_points=Store.log_points):
        log_points(self, run_id, points, tags)
        if calls.append(len(points)) or len(calls) == 1:
            raise StoreError("no answer")

    calls, play = [], Cohort.play
    monkeypatch.setattr("mcexp.tracking.series.EVERY_SECONDS", 0)
    monkeypatch.setattr(Cohort, "play", lambda cohort, _: time.sleep(0.02) or play(cohort, 0))
    monkeypatch.setattr(Store, "log_points", answer_is_lost)
    result = job("checkpoints=20")
    assert calls[1] > calls[0] > 0
    assert [step for step, _ in histories(store, result.run_id)["regret/mean"]] == list(range(30, 601, 30))


def test_eight_processes_share_a_fresh_store_and_twins_count_once():
    job("tracking=none")  # compiles once for all
    Path(".mlflow.db.0123abcd.partial").write_text("left by a process killed while it made the store")
    with ExitStack() as stack:
        children = [stack.enter_context(started(*SMALL, f"seed={seed % 6}")) for seed in range(8)]
        outputs = [child.communicate(timeout=2 * PATIENCE)[0] for child in children]
    assert [child.returncode for child in children] == [0] * 8, outputs
    assert not [output for output in outputs if "INFO" in output or "Warning" in output]
    assert statuses() == ["FINISHED"] * 6
    assert sorted(run.load().config["seed"] for run in select(["mcexp"])) == list(range(6))
    assert {path.name for path in Path().iterdir()} == {"mlflow.db", "mlruns"}


@contextmanager
def files_limited_to(size):
    """The kernel refuses to write past `size` bytes of any file, much as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("room", ["none", "all but the series"])
def test_a_full_disk_is_one_line_and_damages_nothing(store, trainings, room):
    earlier = job()
    size = 100 if room == "none" else store.database.file.stat().st_size + 20_000
    with pytest.raises(McexpError, match=r"\A.*free some disk space.*\Z"), files_limited_to(size):
        job("checkpoints=200")
    assert statuses().count("FINISHED") == 1
    assert_same(mcexp.load(earlier.run_id), earlier)
    job("checkpoints=200")
    assert statuses().count("FINISHED") == 2
    assert "RUNNING" not in statuses()
    assert len(trainings) == 2


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_store_follows_its_folder(relocate, empty_database, tmp_path, monkeypatch, capsys):
    old, new = tmp_path / "old 100%25 é", tmp_path / "Anna's #2: new?"
    old.mkdir()
    shutil.copy(empty_database, old)
    monkeypatch.chdir(old)
    first = job()
    monkeypatch.chdir(tmp_path)
    relocate(old, new)
    left_behind = {path: path.stat().st_mtime_ns for path in old.rglob("*")}

    monkeypatch.chdir(new)
    assert_same(mcexp.load(first.run_id), first)
    assert command(capsys, "show", first.run_id)[0] == 0
    assert job().run_id == first.run_id
    second = job("seed=1")
    assert {path: path.stat().st_mtime_ns for path in old.rglob("*")} == left_behind
    assert old.exists() == (relocate is shutil.copytree)
    shutil.rmtree(old, ignore_errors=True)
    assert_same(mcexp.load(second.run_id), second)
    assert_same(mcexp.load(first.run_id), first)


def test_a_file_that_is_no_database_is_left_alone():
    Path("mlflow.db").write_text("my notes")
    with pytest.raises(McexpError, match="not a database"):
        job()
    assert Path("mlflow.db").read_text() == "my notes"


def test_five_thousand_runs(store, capsys):
    result = job()
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        run = database.execute("SELECT * FROM runs").fetchone()
        tags = dict(database.execute("SELECT key, value FROM tags"))
        for _ in range(4999):
            twin = uuid.uuid4().hex
            database.execute(f"INSERT INTO runs VALUES ({','.join('?' * len(run))})", (twin, *run[1:]))
            rows = [(*tag, twin) for tag in (tags | {"mcexp.identity": twin}).items()]
            database.executemany("INSERT INTO tags (key, value, run_uuid) VALUES (?, ?, ?)", rows)
    assert command(capsys, "runs")[1].count("FINISHED") == 5000
    plans = plan([settings(f"seed={seed}") for seed in range(60)])
    assert [plan.finished.run_id for plan in plans if plan.finished] == [result.run_id]
    assert_same(mcexp.load(result.run_id), result)
    assert len(store.runs(prefix=twin)) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_the_middle_of_a_write_still_marks_the_run(store, number):
    from sqlalchemy import Engine, event

    def interrupt(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO params"):
            written.append(statement)
            signal.raise_signal(number)
            written.append("and went on")

    written, usual = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    event.listen(Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            job()
    finally:
        event.remove(Engine, "after_cursor_execute", interrupt)
        signal.signal(signal.SIGINT, usual)
    assert "and went on" in written
    assert statuses() == ["KILLED"]
