from tests.cli.commands import command as command
from tests.tracking.conftest import empty_database, own_state_folder, store  # noqa: F401
