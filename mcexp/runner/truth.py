"""The exact answers for one method on one task."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.method import Method
from mcexp.mdp.evaluation import evaluate_policy
from mcexp.mdp.graph import reachable
from mcexp.mdp.horizon import start_value
from mcexp.mdp.solution import solve
from mcexp.mdp.task import Simulator, Task
from mcexp.result import Reference


@dataclass(frozen=True, eq=False)
class Truth:
    reference: Reference
    table: NDArray[np.float64] | None  # what the learned table should become, hidden states included
    scored: NDArray[np.bool_]  # the entries that count in value_rmse and coverage


def truth_for(method: Method, task: Task) -> Truth:
    model, learns_q, labelled = task.model, method.learn == "q", len(task.states)
    scored = np.array(task.legal if learns_q else task.legal.any(axis=1, keepdims=True))
    if model is None:
        declared = task.dynamics.start_value if isinstance(task.dynamics, Simulator) else None
        return Truth(Reference(start_value=declared), None, scored)

    if method.policy is None:
        solution = solve(task)
        v, q = solution.model_v, solution.model_q
        returns = solution.optimal_return, solution.policy_return, solution.random_return
        reference = Reference(*returns, solution.start_value, solution.v, solution.q)
    else:
        v, q = evaluate_policy(task, method.policy)
        reference = Reference(start_value=start_value(model, v), v=v[:labelled], q=q[:labelled])

    table = q if learns_q else v[:, None]
    scored &= reachable(model, model.legal if method.policy is None else method.policy > 0)[:, None]
    if learns_q and method.policy is not None:
        scored &= method.policy > 0
    scored[labelled:] = False
    return Truth(reference, table, scored)
