"""Exact policy evaluation and greedy improvement (Sutton and Barto, 4.1 and 4.2). Nothing here is capped."""

import numpy as np
from numpy.typing import ArrayLike

from mcexp.arrays import Flags, Floats
from mcexp.errors import McexpError
from mcexp.mdp.graph import distance, endless, reachable, rewarding
from mcexp.mdp.linear import chain_values
from mcexp.mdp.model import Model, evenly
from mcexp.mdp.task import Task
from mcexp.mdp.ties import near_best


class NoFiniteValue(McexpError):
    """At gamma 1, rewards never stop coming from a state that can be reached. Returns within the cap still exist."""


def evaluate_policy(task: Task, policy: Floats) -> tuple[Floats, Floats]:
    """(v_pi, q_pi) over the model's states. A state with no finite value is NaN, or refused if reachable."""
    model = task.require_model("exact evaluation")
    taken = (policy > 0) & model.legal
    undefined = np.zeros(model.n_states, dtype=bool)
    if task.gamma == 1:
        # Going on for ever has a value only where no more reward is to come.
        spent = ~rewarding(model, taken)
        stuck = endless(model, taken, spent)
        if stuck.any():
            met = stuck & reachable(model, taken)
            if met.any():
                raise NoFiniteValue(
                    f"the policy never ends from {task.name_state(int(met.argmax()))} and keeps collecting "
                    "rewards, so it has no finite value; use another policy or env.gamma below 1"
                )
            undefined = distance(model, taken, stuck) >= 0
        taken[spent | undefined] = False
    v = chain_values(model, np.where(taken, policy, 0.0), model.mean_reward, task.gamma)
    v[undefined] = np.nan
    return v, action_values(model, v, task.gamma)


def action_values(model: Model, v: Floats, gamma: float) -> Floats:
    """q(s, a) = r(s, a) + gamma E[v(s')]: 0 in terminal states, NaN for illegal actions."""
    q = model.mean_reward + gamma * model.expected_next(v)
    q[~model.legal & ~model.terminal[:, None]] = np.nan
    return q


def best_actions(model: Model, q: Floats) -> Flags:
    """The legal actions within a near-tie of the best; all legal ones where no value is known."""
    return model.legal & near_best(np.where(model.legal & ~np.isnan(q), q, -np.inf))


def greedy_policy(task: Task, v: ArrayLike) -> Floats:
    """pi'(s) = argmax_a r(s, a) + gamma E[v(s')] (4.9), with ties shared equally.

    Improving on state values takes a model, which is why Monte Carlo control learns action values.
    """
    model = task.require_model("greedy improvement from state values")
    values = np.asarray(v, dtype=np.float64)
    if values.shape not in ((len(task.states),), (model.n_states,)):
        raise McexpError(f"v has shape {values.shape}; give one value for each of {len(task.states)} states")
    values = np.pad(values, (0, model.n_states - len(values)))
    return evenly(best_actions(model, action_values(model, values, task.gamma)))
