"""Check the arrays that are built for a task, such as a policy or features. `name` is as the user chose it."""

from typing import Any

import numpy as np

from mcexp.arrays import Floats
from mcexp.engine.features import Features
from mcexp.engine.method import Method
from mcexp.errors import McexpError
from mcexp.mdp.graph import reachable
from mcexp.mdp.task import Task


def as_policy(given: Any, task: Task, name: str) -> Floats:
    legal = task.legal
    policy = _by_pair(given, task, name, hidden=legal[len(task.states) :])  # hidden states offer no choice
    policy[~legal.any(axis=1)] = 0
    wrong = ~(policy >= 0).all(axis=1) | (policy * ~legal).any(axis=1)
    wrong |= abs(policy.sum(axis=1) - legal.any(axis=1)) > 1e-9
    if wrong.any():
        place = task.name_state(int(wrong.argmax()))
        raise McexpError(f"{name} does not fit {place}; its probabilities must sum to 1 over the legal actions")
    return policy


def as_start_weights(given: Any, task: Task, name: str) -> Floats:
    """Illegal pairs are passed over, so that `np.ones` will do."""
    weights = _by_pair(given, task, name, hidden=np.zeros_like(task.legal[len(task.states) :]))
    weights[~task.legal], weights[len(task.states) :] = 0, 0
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise McexpError(f"{name} must give finite weights of at least 0, and more than 0 to some legal pair")
    return weights


def as_action_values(given: Any, task: Task, name: str) -> Floats:
    """A value that is missing counts as 0, as do those of illegal actions."""
    values = _by_pair(given, task, name, hidden=np.zeros_like(task.legal[len(task.states) :]))
    values[np.isnan(values) | ~task.legal] = 0
    if np.isinf(values).any():
        raise McexpError(f"{name} has an infinite value; give finite ones")
    return values


def _by_pair(given: Any, task: Task, name: str, hidden: Any) -> Floats:
    try:
        array = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise McexpError(f"{name} gave a {type(given).__name__}; return an array of [state, action]") from None
    if array.shape == (len(task.states), task.n_actions):
        array = np.vstack([array, hidden])
    if array.shape != task.legal.shape:
        raise McexpError(f"{name} has shape {array.shape}; give a row for each state and a column for each action")
    return array


def as_features(given: Any, task: Task, name: str) -> Features:
    """A hidden state gets a feature of its own, after the others."""
    from scipy import sparse

    try:
        rows = sparse.csr_array(given if sparse.issparse(given) else np.array(given, np.float64), dtype=np.float64)
    except (TypeError, ValueError):
        raise McexpError(f"{name} gave a {type(given).__name__}; return an array of [state, feature]") from None
    if rows.ndim != 2 or rows.shape[0] != len(task.states) or not rows.shape[1] or not np.isfinite(rows.data).all():
        raise McexpError(
            f"{name} has shape {rows.shape}; give a row of finite numbers for each of {len(task.states)} states"
        )
    rows.sum_duplicates()
    rows.eliminate_zeros()
    hidden, count = np.arange(task.n_states - len(task.states)), rows.shape[1]
    offsets = np.concatenate([rows.indptr, rows.nnz + 1 + hidden, [rows.nnz + len(hidden)]]).astype(np.int64)
    index, value = np.append(rows.indices, count + hidden), np.append(rows.data, np.ones(len(hidden)))
    return Features(offsets, index, value, count + len(hidden))


def check_coverage(method: Method, task: Task, name: str) -> None:
    """The behaviour must be able to take every action that the target might (Sutton and Barto, 5.5)."""
    behaviour = method.behaviour
    assert behaviour is not None
    wanted = task.legal if method.policy is None else method.policy > 0
    uncovered = wanted & (behaviour == 0)
    if task.model and method.starts == "task":
        # Q also values the actions that only the behaviour takes, and so the target's choices after them.
        uncovered &= reachable(task.model, wanted | (behaviour > 0) if method.learn == "q" else wanted)[:, None]
    if uncovered.any():
        state, action = np.argwhere(uncovered)[0].tolist()
        raise McexpError(
            f"behaviour={name} does not cover the target policy: it never takes action {task.actions[action]!r} "
            f"in {task.name_state(state)}; use a behaviour that may take it, such as uniform"
        )
