"""The forms of a policy file, read without knowing the task: for a task's policy and a log's target alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.files.messages import about
from mcexp.files.numpy_files import NUMPY_SUFFIXES, input_arrays
from mcexp.files.opening import SHEET_FORMATS
from mcexp.files.yaml_files import YAML_SUFFIXES, input_yaml, line_of, yaml_mapping, yaml_name, yaml_number
from mcexp.mdp.builder import SUM_TOLERANCE

if TYPE_CHECKING:
    import pandas as pd

MAPPING_SUFFIXES = (*YAML_SUFFIXES, ".json")
SUFFIXES = dict.fromkeys([*SHEET_FORMATS, *MAPPING_SUFFIXES, *NUMPY_SUFFIXES])
COLUMNS = {
    "state": ["s", "observation", "obs"],
    "action": ["a", "greedy_action"],
    "probability": ["p", "prob", "pi", "target_prob"],
}
VALUE_COLUMNS = {"state": COLUMNS["state"], "action": ["a"], "probability": ["value", "q", "q_hat"]}


class Choice(NamedTuple):
    """A state or action is a name, or a whole number where the file gives it by position."""

    place: str  # for messages
    state: str | int
    action: str | int
    number: float  # 1 for a named action


def policy_array(path: Path, *, of_values: bool = False) -> Floats:
    """An action index for each state, or a row of numbers. Among several arrays, its name must show it."""
    found = input_arrays(path)
    named = [name for name in found if (name.lower() in ("q", "q_hat") if of_values else "policy" in name.lower())]
    arrays = [array for name, array in found.items() if len(found) == 1 or name in named]
    if len(arrays) != 1 or arrays[0].dtype.kind not in "biuf" or arrays[0].ndim not in (1, 2):
        what = "action values; save Q" if of_values else "actions or probabilities; save the policy"
        raise McexpError(f"{path} is not one array of {what} alone, with numpy.save")
    if of_values and arrays[0].ndim == 1:
        raise McexpError(f"{path} has one number for each state; give a value for each state and action")
    return arrays[0].astype(np.float64)


def mapping_choices(
    path: Path, n_states: int | None = None, n_actions: int | None = None, *, of_values: bool = False
) -> list[Choice]:
    """`STATE: ACTION` or `STATE: {ACTION: PROBABILITY}`. A list stands for every state, or every action."""
    root, choices = input_yaml(path), []
    with about(path):
        if root.id == "sequence" and n_states not in (None, len(root.value)):
            raise McexpError(f"it lists {len(root.value)} states of {n_states}; list all, or name each")
        for state, node in enumerate(root.value) if root.id == "sequence" else yaml_mapping(root).items():
            numbers: dict[str | int, float]
            if node.id == "mapping":
                numbers = {name: yaml_number(number) for name, number in yaml_mapping(node).items()}
            elif node.id == "sequence" and len(node.value) == n_actions:
                numbers = dict(enumerate(map(yaml_number, node.value)))
            elif of_values:
                raise McexpError(f"line {line_of(node)} gives no action its value; write STATE: {{ACTION: VALUE}}")
            else:
                numbers = {yaml_name(node): 1.0} if yaml_name(node) else {}
            choices += [Choice(f"{path}: line {line_of(node)}", state, *pair) for pair in numbers.items()]
    return choices


def sheet_choices(
    source: "bytes | pd.DataFrame",
    name: str,
    actions: Sequence[str],
    find_action: Callable[[str], int | None],
    *,
    columns: Mapping[str, Sequence[str]] = COLUMNS,
    more_actions: bool = False,
) -> Iterator[Choice]:
    """`state,action`, `state,action,probability`, or `state` and a column for each action.

    With `more_actions`, columns may be of actions that `find_action` does not know.
    """
    from mcexp.files.formats import parse_sheet

    sheet = parse_sheet(source, name, {**columns, "": actions})
    titles = [title for title in sheet.raw.header if title]
    used = [title for title in titles if find_action(title) is not None]
    sheet = replace(sheet, chosen={"": used})  # so that an action called A is no action column
    if sheet.has("action"):
        if columns is VALUE_COLUMNS and not sheet.has("probability"):
            raise McexpError(f"{name} has no value column; start it with state,action,value")
        used = [sheet.title(role) for role in ("action", "probability") if sheet.has(role)]
        numbers = sheet.numbers("probability") if sheet.has("probability") else np.ones(len(sheet))
        listed = [(sheet.texts("action", optional=True), numbers)]
    elif used:
        if more_actions and sheet.has("state"):
            used = [title for title in titles if title != sheet.title("state")]
        listed = [([t] * len(sheet), replace(sheet, chosen={"": [t]}).numbers("", optional=True)) for t in used]
    else:
        raise McexpError(f"{name} has no action column, nor one for each action; start it with state,action")
    if not sheet.has("state") and (others := [title for title in titles if title not in used]):
        sheet = replace(sheet, chosen={"state": others})  # such as row and column
    for row, state in enumerate(sheet.texts("state")):
        for names, numbers in listed:
            if names[row] and not np.isnan(numbers[row]):
                yield Choice(f"{name}, row {sheet.row(row)}", state, names[row], float(numbers[row]))


def not_probabilities(lowest: float, total: float) -> str:
    """What is wrong with a state's numbers, or "" if they are probabilities."""
    if lowest < 0:
        return "include a negative one"
    return "" if abs(total - 1) <= SUM_TOLERANCE else f"sum to {total:.9g}"
