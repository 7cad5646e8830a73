"""A policy from the user's file: an action for each state, or a probability for each action."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from mcexp.arrays import Flags, Floats
from mcexp.errors import McexpError
from mcexp.files import policies as choices
from mcexp.files.labels import LabelFinder
from mcexp.files.messages import about
from mcexp.files.numpy_files import NUMPY_SUFFIXES
from mcexp.files.opening import known_suffix, read_bytes
from mcexp.mdp.model import Model, evenly
from mcexp.mdp.task import Task


def from_file(task: Task, path: Path, greedy: bool = False, fill: bool = False) -> Floats:
    """With `greedy` the file holds action values. With `fill`, the states it leaves out act uniformly."""
    entries = np.full(task.legal.shape, np.nan)
    entries[: len(task.states)] = read_policy(Path(path), task.states, task.actions)
    legal = task.legal
    given = ~np.isnan(entries).all(axis=1) & legal.any(axis=1)
    if not greedy:  # a row of zeros, as terminal states often have, says nothing
        given &= np.nan_to_num(entries).any(axis=1)
    with about(path):
        weights = _greedy(entries, legal) if greedy else np.nan_to_num(entries)
        _check(task, weights, given)
        policy = evenly(legal)
        policy[given] = weights[given] / weights[given].sum(axis=1, keepdims=True)
        missing = ~given & (legal.sum(axis=1) > 1) & (not fill)
        if missing.any() and task.model:
            from mcexp.mdp.graph import reachable

            missing &= reachable(task.model, policy > 0)
            missing[missing] = [_offers_choice(task.model, state) for state in np.flatnonzero(missing).tolist()]
        if missing.any():
            raise McexpError(
                f"{task.name_state(int(missing.argmax()))} has no action; add it, or set the policy's "
                "fill=true to act uniformly in such states"
            )
    return policy


def read_policy(
    path: Path,
    states: Sequence[Hashable],
    actions: Sequence[Hashable],
    columns: Mapping[str, Sequence[str]] = choices.COLUMNS,
) -> Floats:
    """[state, action]: the numbers, unchecked: 1 for a named action, and NaN where the file is silent."""
    suffix, of_values = known_suffix(path, choices.SUFFIXES), columns is choices.VALUE_COLUMNS
    if suffix in NUMPY_SUFFIXES:
        return _read_array(path, states, len(actions), of_values)
    state_finder, action_finder = LabelFinder(states, "state"), LabelFinder(actions, "action")
    found: Iterable[choices.Choice]
    if suffix in choices.MAPPING_SUFFIXES:
        found = choices.mapping_choices(path, len(states), len(actions), of_values=of_values)
    else:
        names = list(map(str, actions))
        found = choices.sheet_choices(
            read_bytes(path), str(path), names, action_finder.by_name_or_index, columns=columns
        )
    entries = np.full((len(states), len(actions)), np.nan)
    for place, state, action, number in found:
        with about(place):
            row = state if isinstance(state, int) else state_finder.find(state)
            column = action if isinstance(action, int) else action_finder.find(action)
            if not np.isnan(entries[row, column]):
                raise McexpError("this state and action were given above; keep one of the two")
            entries[row, column] = number
    return entries


def _offers_choice(model: Model, state: int) -> bool:
    """Whether its actions differ in what they do, as those of an absorbing state do not."""
    pairs = state * model.n_actions + np.flatnonzero(model.legal[state])
    columns = model.successor, model.probability, model.reward, model.reward_noise
    outcomes = {tuple(column[model.offsets[p] : model.offsets[p + 1]].tobytes() for column in columns) for p in pairs}
    return len(outcomes) > 1


def _greedy(values: Floats, legal: Flags) -> Floats:
    known = legal & ~np.isnan(values)
    return evenly(known & (values == values.max(axis=1, keepdims=True, where=known, initial=-np.inf)))


def _check(task: Task, weights: Floats, given: Flags) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        lowest, totals = weights.min(axis=1), weights.sum(axis=1)
    for state in np.flatnonzero(given).tolist():
        if problem := choices.not_probabilities(lowest[state], totals[state]):
            raise McexpError(
                f"the probabilities in {task.name_state(state)} {problem}; make them sum to 1, "
                "or set the policy's greedy=true if they are action values"
            )
    for state, action in np.argwhere(given[:, None] & (weights > 0) & ~task.legal)[:1].tolist():
        raise McexpError(f"action {task.actions[action]!r} is illegal in {task.name_state(state)}; use another")


def _read_array(path: Path, states: Sequence[Hashable], n_actions: int, of_values: bool) -> Floats:
    array, n_states = choices.policy_array(path, of_values=of_values), len(states)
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
