from tests.cli.commands import command as command
