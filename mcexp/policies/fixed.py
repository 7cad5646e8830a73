"""The policies that have names."""

import numpy as np

from mcexp.arrays import Floats
from mcexp.errors import McexpError
from mcexp.files.labels import find_label
from mcexp.files.messages import listed
from mcexp.mdp.model import evenly
from mcexp.mdp.task import Task
from mcexp.text import counted


def uniform(task: Task) -> Floats:
    """Every legal action is equally likely."""
    return evenly(task.legal)


def optimal(task: Task) -> Floats:
    from mcexp.mdp.solution import solve

    task.require_model("the optimal policy")
    return solve(task).model_policy


def always(task: Task, action: str | int) -> Floats:
    """One action, by name or index, wherever it is legal; elsewhere uniform."""
    chosen = task.legal & (np.arange(task.n_actions) == find_label(task.actions, action, "action"))
    return evenly(np.where(chosen.any(axis=1, keepdims=True), chosen, task.legal))


def weighted(task: Task, weights: list[float]) -> Floats:
    """In every state, the legal actions in proportion to their `weights`; uniform where those are all 0."""
    if len(weights) != task.n_actions:
        raise McexpError(
            f"the policy has {counted(len(weights), 'weight')} for {counted(task.n_actions, 'action')}; "
            f"give one for each of {listed(map(str, task.actions))}"
        )
    if not (min(weights) >= 0 and sum(weights) < np.inf):
        raise McexpError(f"the policy's weights are {weights}; give finite numbers that are at least 0")
    shares = task.legal * np.array(weights, dtype=np.float64)
    totals = shares.sum(axis=1, keepdims=True)
    return np.divide(shares, totals, out=uniform(task), where=totals > 0)


def stick_20(task: Task) -> Floats:
    """Blackjack: stick on 20 or 21, otherwise hit (Sutton and Barto, example 5.1)."""
    hands = [state for state in task.states if isinstance(state, tuple) and len(state) == 3]
    if list(task.actions) != ["stick", "hit"] or len(hands) != len(task.states):
        raise McexpError("the policy stick_20 is for blackjack; use env=blackjack or another policy")
    hits = np.zeros(task.n_states, dtype=bool)
    hits[: len(hands)] = [total < 20 for total, _, _ in hands]
    return evenly(np.column_stack([~hits, hits]) & task.legal)
