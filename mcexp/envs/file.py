"""An environment from the user's file: NumPy arrays, or a list of transitions in YAML or a table."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mcexp.bounds import Discount, EpisodeCap
from mcexp.envs.file_arrays import read_npz
from mcexp.errors import McexpError
from mcexp.files.labels import find_label
from mcexp.files.messages import about
from mcexp.files.opening import SHEET_FORMATS
from mcexp.files.yaml_files import YAML_SUFFIXES
from mcexp.mdp.model import Model
from mcexp.mdp.task import Task


def from_file(
    path: Path, start: str | int | None = None, gamma: Discount = 1.0, max_steps: EpisodeCap = 10_000
) -> Task:
    """`start` names one state to start in, whatever the file says."""
    path = Path(path)
    if (suffix := path.suffix.lower()) == ".npz":
        model, states, actions = read_npz(path)
    else:
        from mcexp.envs.file_lists import FORMS, read_sheet_list, read_yaml_list

        if suffix not in (suffixes := [*SHEET_FORMATS, *YAML_SUFFIXES, ".npz"]):
            raise McexpError(f"cannot tell the format of {path}; {FORMS}, named {', '.join(suffixes)}")
        read = read_yaml_list if suffix in YAML_SUFFIXES else read_sheet_list
        model, states, actions = read(path)
    if start is not None:
        with about("env.start"):
            first = find_label(states, start, "state")
            if model.terminal[first]:
                raise McexpError(f"{start!r} is terminal; start elsewhere")
        model = replace(model, start=1.0 * (np.arange(model.n_states) == first))
    return Task(_absorbing_as_ending(model), states, actions, gamma, max_steps)


def _absorbing_as_ending(model: Model) -> Model:
    """Many files write an ending as a state that only loops, for nothing. Ending there changes no value."""
    eventful = (model.successor != model.origin) | (model.reward != 0)
    absorbing = np.bincount(model.origin[eventful], minlength=model.n_states) == 0
    return replace(model, successor=np.where(absorbing[model.origin], np.int32(model.end), model.successor))
