"""The exact answers for one method on one task."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.method import Instance, Method
from mcexp.errors import McexpError
from mcexp.mdp.graph import reachable
from mcexp.mdp.solution import Solution
from mcexp.mdp.task import Simulator, Task
from mcexp.mdp.ties import near_best
from mcexp.result import Reference


@dataclass(frozen=True, eq=False)
class Truth:
    reference: Reference
    table: NDArray[np.float64] | None  # what the learned table should become, hidden states included
    scored: NDArray[np.bool_]  # the entries that count in value_rmse and coverage
    optimal: NDArray[np.bool_] | None = None  # [state, action], in control


def phases(instance: Instance, budget: float) -> list[Instance]:
    """The task as it begins, and after each change that the budget reaches."""
    task, method = instance
    later = [replace(task, dynamics=model) for point, model in task.changes.items() if point < budget]
    return [instance, *(Instance(changed, method) for changed in later)]


def truth_for(method: Method, task: Task) -> Truth:
    model, by_action = task.model, method.estimate == "q"
    scored = np.array(task.legal if by_action else task.legal.any(axis=1, keepdims=True))
    if model is None:
        declared = task.dynamics.start_value if isinstance(task.dynamics, Simulator) else None
        return Truth(Reference(start_value=declared), None, scored)
    solution = Solution(task, method.policy)
    scored &= reachable(model, model.legal if method.policy is None else method.policy > 0)[:, None]
    if by_action and method.policy is not None:
        scored &= method.policy > 0
    scored[len(task.states) :] = False
    if solution.no_values:
        return Truth(_capped_alone(solution, method), None, scored)
    table = solution.model_q if by_action else solution.model_v[:, None]
    is_rounding = abs(solution.start_value) < 1e-14 * np.nanmax(abs(solution.model_v))
    values = Reference(start_value=0.0 if is_rounding else solution.start_value, v=solution.v, q=solution.q)
    if method.policy is not None:
        return Truth(values, table, scored)
    returns = solution.optimal_return, solution.policy_return, solution.random_return
    return Truth(
        Reference(*returns, values.start_value, values.v, values.q), table, scored, near_best(solution.model_q)
    )


def _capped_alone(solution: Solution, method: Method) -> Reference:
    if method.policy is None:
        return Reference(solution.optimal_return, random_return=solution.random_return)
    if not Solution(solution.task).no_values:  # the policy is at fault, not the task
        raise McexpError(solution.no_values)
    return Reference(start_value=solution.policy_return if method.truncation == "cut" else None)
