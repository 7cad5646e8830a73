"""Features from the user's file: an array, or a sheet with a `state` column and a column for each feature."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.files.labels import LabelFinder
from mcexp.files.messages import about
from mcexp.files.numpy_files import NUMPY_SUFFIXES, input_arrays
from mcexp.files.opening import SHEET_FORMATS, known_suffix, read_bytes
from mcexp.mdp.task import Task, checked_features


def from_file(task: Task, path: Path) -> Floats:
    """A sheet may leave out terminal states, whose features are then 0."""
    path = Path(path)
    is_array = known_suffix(path, [*SHEET_FORMATS, *NUMPY_SUFFIXES]) in NUMPY_SUFFIXES
    return _read_array(task, path) if is_array else _read_sheet(task, path)


def _read_array(task: Task, path: Path) -> Floats:
    arrays = list(input_arrays(path).values())
    if len(arrays) != 1 or arrays[0].dtype.kind not in "biuf":
        raise McexpError(f"{path} is not one dense array of numbers; save the features alone, with numpy.save")
    with about(path):
        return checked_features(arrays[0], task.states)


def _read_sheet(task: Task, path: Path) -> Floats:
    from mcexp.files.formats import parse_sheet

    sheet = parse_sheet(read_bytes(path), str(path), {"state": []})
    state_title = sheet.title("state")
    titles = [title for title in sheet.raw.header if title and title != state_title]
    if not titles:
        raise McexpError(f"{path} has no features; add a column with a title for each")
    numbers = np.column_stack([replace(sheet, chosen={"": [title]}).numbers("") for title in titles])

    finder, rows = LabelFinder(task.states, "state"), np.full(len(task.states), -1)
    for row, name in enumerate(sheet.texts("state")):
        with about(f"{path}, row {sheet.row(row)}"):
            state = finder.find(name)
            if rows[state] >= 0:
                raise McexpError(f"this state was given in row {sheet.row(rows[state])}; keep one of the two")
        rows[state] = row
    if (missing := (rows < 0) & ~task.terminal).any():
        raise McexpError(f"{path} has no row for {task.name_state(int(missing.argmax()))}; add one")
    return np.where(rows[:, None] >= 0, numbers[rows], 0.0)
