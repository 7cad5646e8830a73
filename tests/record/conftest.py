from tests.tracking.conftest import empty_database, own_state_folder, store, trainings  # noqa: F401
