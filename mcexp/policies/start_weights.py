"""How often exploring starts begin with each state and action, from the user's file."""

from pathlib import Path

import numpy as np

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.files import policies as choices
from mcexp.mdp.task import Task
from mcexp.policies.file import read_policy

COLUMNS = choices.COLUMNS | {"probability": [*choices.COLUMNS["probability"], "weight", "weights"]}


def from_file(task: Task, path: Path) -> Floats:
    """[state, action], in any scale, from any form of a policy file. Pairs that it leaves out get 0."""
    given = read_policy(Path(path), task.states, task.actions, COLUMNS)
    weights = np.zeros(task.legal.shape)
    weights[: len(given)] = np.where(np.isnan(given), 0.0, given)
    for wrong, mend in (
        ((weights < 0) | np.isinf(weights), "give a finite number that is at least 0"),
        ((weights > 0) & ~task.legal, "the action is illegal there, so leave it out"),
    ):
        for state, action in np.argwhere(wrong)[:1].tolist():
            pair = f"{task.name_state(state)}, action {task.actions[action]!r}"
            raise McexpError(f"{path}: {pair} has the weight {weights[state, action]:g}; {mend}")
    if not weights.any():
        raise McexpError(f"{path}: every weight is 0; give some state and action a weight above 0")
    return weights
