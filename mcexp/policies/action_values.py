"""A guess at a policy's action values, from the user's file."""

from pathlib import Path

from mcexp.arrays import Floats
from mcexp.files.policies import VALUE_COLUMNS
from mcexp.mdp.task import Task
from mcexp.policies.file import read_policy


def from_file(task: Task, path: Path) -> Floats:
    """[state, action], from any form of a policy file that holds numbers."""
    return read_policy(Path(path), task.states, task.actions, VALUE_COLUMNS)
