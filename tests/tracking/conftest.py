import shutil

import pytest

from mcexp.tracking.store import open_store


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    database = tmp_path_factory.mktemp("template") / "mlflow.db"
    open_store(f"sqlite:///{database}").prepare()
    return database


@pytest.fixture
def store(empty_database, tmp_path):
    """An empty store in the working folder. Copying one is much quicker than making one."""
    shutil.copy(empty_database, tmp_path / "mlflow.db")
    return open_store()


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def trainings(monkeypatch):
    """For each time that training starts: how many finished trials it was handed."""
    from mcexp.runner import trials

    calls, run_trials = [], trials.run_trials

    def counting(experiment, *, done=(), **options):
        calls.append(sum(len(batch["trial"]) for batch in done))
        return run_trials(experiment, done=done, **options)

    monkeypatch.setattr(trials, "run_trials", counting)
    return calls
