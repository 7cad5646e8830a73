"""Everything that is known exactly about a task."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from mcexp.arrays import Floats
from mcexp.mdp.capped import CappedReturns
from mcexp.mdp.evaluation import NoFiniteValue, action_values, evaluate_policy
from mcexp.mdp.horizon import best_capped_return, start_value
from mcexp.mdp.optimal import optimal_policy, optimal_values
from mcexp.mdp.task import Task


class Solution:
    """Values are uncapped, returns capped. Tables hold 0 in terminal states and NaN for illegal actions.

    `v`, `q` and `policy` cover the labelled states; their `model_` namesakes cover hidden ones too.
    They are those of the policy given, or else of policy=optimal.

    Where there are no finite values, `no_values` says why. The values are then all NaN, and there is no
    policy=optimal, but the other returns are exact.
    """

    def __init__(self, task: Task, policy: Floats | None = None) -> None:
        self.task = task
        self._model = task.require_model("solving")
        self.states: list[Hashable] = list(task.states)
        self.actions: list[Hashable] = list(task.actions)
        self._given = policy
        self.no_values = ""
        try:
            if policy is None:
                self.model_v, self._found = optimal_values(task)
                self.model_q = action_values(self._model, self.model_v, task.gamma)
            else:
                self.model_v, self.model_q = evaluate_policy(task, policy)
        except NoFiniteValue as reason:
            self.no_values = str(reason)
            self.model_v, self.model_q = np.full(task.n_states, np.nan), np.full(task.legal.shape, np.nan)
        self.v, self.q = self.model_v[: len(self.states)], self.model_q[: len(self.states)]
        self.start_value = start_value(self._model, self.model_v)

    @cached_property
    def model_policy(self) -> Floats:
        if self._given is not None:
            return self._given
        if self.no_values:
            raise NoFiniteValue(self.no_values)
        return optimal_policy(self._model, self.task.gamma, self.model_v, self.model_q, self._found)

    @property
    def policy(self) -> Floats:
        """As probabilities."""
        return self.model_policy[: len(self.states)]

    @cached_property
    def optimal_return(self) -> float:
        """The most that any policy collects within the cap, even one that watches the clock."""
        if self._given is not None:
            return Solution(self.task).optimal_return
        best = best_capped_return(self._model, float(self.task.gamma), self.task.max_steps, self.model_v)
        return best if self.no_values else max(best, self.policy_return)  # two routes to one number may round apart

    @cached_property
    def policy_return(self) -> float:
        """What the policy collects within the cap."""
        return self.capped_return(self.model_policy)

    @cached_property
    def random_return(self) -> float:
        """What the uniform policy collects within the cap."""
        return self.capped_return(self._model.legal.astype(float))

    def capped_return(self, policy: Floats) -> float:
        return float(CappedReturns(self._model, self.task.gamma, self.task.max_steps)(policy[None])[0])

    def __repr__(self) -> str:
        figure = "optimal_return" if self._given is None else "policy_return"
        return f"Solution({len(self.states)} states, {figure}={getattr(self, figure):.6g})"


def solve(task: Task) -> Solution:
    return Solution(task)
