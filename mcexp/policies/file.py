"""A policy from the user's file: an action for each state, or a probability for each action."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mcexp.envs.inputs import (
    YAML_SUFFIXES,
    about,
    line_of,
    read_arrays,
    read_yaml,
    yaml_mapping,
    yaml_name,
    yaml_number,
)
from mcexp.errors import McexpError
from mcexp.mdp.builder import SUM_TOLERANCE
from mcexp.mdp.labels import LabelIndex
from mcexp.mdp.model import evenly
from mcexp.mdp.task import Task

Floats = NDArray[np.float64]
Labels = Sequence[Hashable]
COLUMNS = {"state": ["s", "observation", "obs"], "action": ["a"], "probability": ["p", "prob", "pi"]}


def from_file(task: Task, path: Path, greedy: bool = False, fill: bool = False) -> Floats:
    """With `greedy` the file holds action values. With `fill`, the states it leaves out act uniformly."""
    entries = np.full(task.legal.shape, np.nan)
    entries[: len(task.states)] = read_policy(Path(path), task.states, task.actions)
    legal = task.legal
    given = ~np.isnan(entries).all(axis=1) & legal.any(axis=1)
    with about(path):
        weights = _greedy(entries, legal) if greedy else np.nan_to_num(entries)
        _check(task, weights, given)
        policy = evenly(legal)
        policy[given] = weights[given] / weights[given].sum(axis=1, keepdims=True)
        missing = ~given & (legal.sum(axis=1) > 1) & (not fill)
        if missing.any() and task.model:
            from mcexp.mdp.graph import reachable

            missing &= reachable(task.model, policy > 0)
        if missing.any():
            raise McexpError(
                f"{task.name_state(int(missing.argmax()))} has no action; add it, or set the policy's "
                "fill=true to act uniformly in such states"
            )
    return policy


def read_policy(path: Path, states: Labels, actions: Labels) -> Floats:
    """[state, action]: the numbers, unchecked: 1 for a named action, and NaN where the file is silent."""
    if path.suffix.lower() in (".npy", ".npz"):
        return _read_array(path, states, len(actions))
    entries = np.full((len(states), len(actions)), np.nan)
    read = _read_yaml if path.suffix.lower() in (*YAML_SUFFIXES, ".json") else _read_table
    read(path, LabelIndex(states, "state"), LabelIndex(actions, "action"), entries)
    return entries


def _greedy(values: Floats, legal: NDArray[np.bool_]) -> Floats:
    known = legal & ~np.isnan(values)
    return evenly(known & (values == values.max(axis=1, keepdims=True, where=known, initial=-np.inf)))


def _check(task: Task, weights: Floats, given: NDArray[np.bool_]) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        totals = weights.sum(axis=1)
    if (wrong := given & ((weights < 0).any(axis=1) | ~(abs(totals - 1) <= SUM_TOLERANCE))).any():
        state = int(wrong.argmax())
        problem = "include a negative one" if weights[state].min() < 0 else f"sum to {totals[state]:.9g}"
        raise McexpError(
            f"the probabilities in {task.name_state(state)} {problem}; make them sum to 1, "
            "or set the policy's greedy=true if they are action values"
        )
    for state, action in np.argwhere(given[:, None] & (weights > 0) & ~task.legal)[:1].tolist():
        raise McexpError(f"action {task.actions[action]!r} is illegal in {task.name_state(state)}; use another")


def _read_array(path: Path, states: Labels, n_actions: int) -> Floats:
    arrays, n_states = list(read_arrays(path).values()), len(states)
    if len(arrays) != 1 or arrays[0].dtype.kind not in "biuf":
        raise McexpError(f"{path} is not one array of numbers; save the policy alone, with numpy.save")
    array = arrays[0].astype(np.float64)
    if array.shape == (n_states, n_actions):
        return array
    if array.shape != (n_states,):
        raise McexpError(
            f"{path} has shape {array.shape}; give {(n_states,)} action indices "
            f"or {(n_states, n_actions)} probabilities"
        )
    if (wrong := ~np.isin(array, np.arange(-1, n_actions))).any():
        state = int(wrong.argmax())
        raise McexpError(
            f"{path}: state {states[state]!r} has the action {array[state]:g}; "
            f"give an index from 0 to {n_actions - 1}, or -1 for none"
        )
    return np.where(array[:, None] == np.arange(n_actions), 1.0, np.nan)


def _read_yaml(path: Path, states: LabelIndex, actions: LabelIndex, entries: Floats) -> None:
    root = read_yaml(path)
    with about(path):
        if root.id == "sequence" and len(root.value) != len(entries):
            raise McexpError(f"it lists {len(root.value)} states of {len(entries)}; list all, or name each")
        for key, node in enumerate(root.value) if root.id == "sequence" else yaml_mapping(root).items():
            numbers: dict[str | int, float]
            if node.id == "mapping":
                numbers = {name: yaml_number(number) for name, number in yaml_mapping(node).items()}
            elif node.id == "sequence" and len(node.value) == entries.shape[1]:
                numbers = dict(enumerate(map(yaml_number, node.value)))
            else:
                numbers = {yaml_name(node): 1.0} if yaml_name(node) else {}
            with about(f"line {line_of(node)}"):
                state = key if isinstance(key, int) else states.find(key)
                for name, number in numbers.items():
                    _enter(entries, state, name if isinstance(name, int) else actions.find(name), number)


def _read_table(path: Path, states: LabelIndex, actions: LabelIndex, entries: Floats) -> None:
    from mcexp.tabular.reading import read_table

    table = read_table(path, {**COLUMNS, "": [str(action) for action in actions.labels]})
    titles = [title for title in table.grid.header if title]
    if named := [title for title in titles if actions.get(title) is not None]:
        table = replace(table, chosen={"": named})  # so that an action called A is no action column
    if table.has("action"):
        used = [table.title(role) for role in ("action", "probability") if table.has(role)]
        numbers = table.numbers("probability") if table.has("probability") else np.ones(len(table))
        columns = [(table.texts("action", optional=True), numbers)]
    elif named:
        used = named
        columns = [
            ([title] * len(table), replace(table, chosen={"": [title]}).numbers("", optional=True)) for title in named
        ]
    else:
        raise McexpError(f"{path} has no action column, nor one for each action; start it with state,action")
    if not table.has("state") and (others := [title for title in titles if title not in used]):
        table = replace(table, chosen={"state": others})  # such as row and column

    for row, name in enumerate(table.texts("state")):
        try:
            state = states.find(name)
            for names, numbers in columns:
                if names[row] and not np.isnan(numbers[row]):
                    _enter(entries, state, actions.find(names[row]), numbers[row])
        except McexpError as error:
            raise table.error(row, str(error)) from None


def _enter(entries: Floats, state: int, action: int, number: float) -> None:
    if not np.isnan(entries[state, action]):
        raise McexpError("this state and action were given above; keep one of the two")
    entries[state, action] = number
