"""A task whose dynamics change during training."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from mcexp.arrays import Indices
from mcexp.errors import McexpError
from mcexp.mdp.builder import build_model
from mcexp.mdp.model import Model
from mcexp.mdp.task import Task


def changing_task(first: Task, changes: Mapping[int, Task]) -> Task:
    """`first`, whose dynamics become those of `changes[point]` once that much of the budget is spent.

    A point counts in the budget's unit, episodes or steps, and takes effect at once, even in mid-episode.
    The later tasks may list the states and actions in another order. Their layouts and features are not used.
    """
    _table_of(first, "the first task")
    if not isinstance(changes, Mapping):
        raise McexpError(f"the changes are a {type(changes).__name__}; give a dict such as {{1000: second_task}}")
    for point in changes:
        if not isinstance(point, Real) or point < 1 or point % 1 != 0:
            raise McexpError(f"a change is at {point!r}; give a whole number of episodes or steps, from 1")
    models = {int(at): _fitted(first, changes[at], f"the task at {int(at):,}") for at in sorted(changes)}
    return replace(first, changes=models)


def _table_of(task: Task, name: str) -> Model:
    if not isinstance(task, Task) or task.model is None:
        raise McexpError(f"{name} is no task with a transition table; make it with mcexp.finite_task")
    if task.changes:
        raise McexpError(f"{name} has changes of its own; give them all to one changing_task")
    return task.model


def _fitted(first: Task, later: Task, name: str) -> Model:
    """The model of `later`, numbered as `first` is."""
    model = _table_of(later, name)
    for key in ("gamma", "max_steps"):
        if getattr(later, key) != getattr(first, key):
            raise McexpError(
                f"{name} has {key} {getattr(later, key)}, and the first has {getattr(first, key)}; make them equal"
            )
    states = _places(later.states, first.states, "state", name)
    actions = _places(later.actions, first.actions, "action", name)
    if model.n_states != first.n_states:
        raise McexpError(f"{name} has other hidden states than the first; build both in the same way")
    if (np.diff(states) > 0).all() and (np.diff(actions) > 0).all():
        return model
    states = np.append(states, np.arange(len(states), model.end + 1))  # hidden states and the end stay last
    return build_model(
        range(model.n_states),
        first.actions,
        state=states[model.origin],
        action=actions[model.pair % model.n_actions],
        probability=model.probability,
        successor=states[model.successor],
        reward=model.reward,
        noise=model.reward_noise if len(model.reward_noise) else 0.0,
        start=model.start[np.argsort(states[:-1])],
    )


def _places(labels: Sequence[Hashable], wanted: Sequence[Hashable], kind: str, name: str) -> Indices:
    """Where each of `labels` stands among `wanted`."""
    index, present = {label: place for place, label in enumerate(wanted)}, set(labels)
    for label in (*labels, *wanted):
        if label not in index or label not in present:
            raise McexpError(
                f"only one of the first task and {name} has the {kind} {label!r}; give both the same {kind}s="
            )
    return np.array([index[label] for label in labels])
