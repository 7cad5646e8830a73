"""One trial of a stored run as a fixed policy."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.bounds import Index
from mcexp.errors import McexpError
from mcexp.mdp.task import Task
from mcexp.policies.fixed import uniform


def from_run(
    task: Task, tracking_uri: str | None, run_id: str | int, trial: Index = 0, t: Index = 0
) -> NDArray[np.float64]:
    """The policy that a control run ended with, at step t if that matters; or the one that a prediction evaluated."""
    from mcexp.record.format import read_origin, read_record
    from mcexp.stats.learned import greedy, on_its_own_task, own_policy
    from mcexp.tracking.reading import finished_run
    from mcexp.tracking.store import open_store

    run = finished_run(open_store(tracking_uri), str(run_id))
    with run.store.artifacts(run) as folder:
        result, origin = read_record(folder), read_origin(folder)
    if result.states != list(task.states) or result.actions != list(task.actions):
        raise McexpError(
            f"run {run.run_id} learned {result.config['env']['name']!r}, whose states or actions are not "
            "this environment's: choose a run on the same environment"
        )
    result, learned = on_its_own_task(result, trial), greedy(result, trial)
    weights: NDArray[Any] | None = own_policy(result, trial, t)
    if weights is None:
        weights = learned.chosen & ~result.terminal[:, None] if learned else origin.policies.get("policy", np.empty(0))
    return _fitted(task, weights[: len(task.states)], f"run {run.run_id}")


def from_array(task: Task, path: Path) -> NDArray[np.float64]:
    """Probabilities in a .npy file, bit for bit: how a stored run's policy travels in a supplement."""
    policy = np.load(path, allow_pickle=False)
    if policy.shape != (task.n_states, task.n_actions) or policy.dtype != np.float64:
        raise McexpError("the policy stored with this run does not fit its environment: export it again")
    _fitted(task, policy[: len(task.states)], "the stored policy")
    return policy


def _fitted(task: Task, weights: NDArray[np.generic], source: str) -> NDArray[np.float64]:
    """The policy that picks actions in proportion to `weights`, which cover the labelled states."""
    policy = uniform(task).copy()
    labelled = policy[: len(task.states)]
    if weights.shape != labelled.shape:
        raise McexpError(f"{source} holds no policy for this environment: choose another run")
    legal, shares = labelled > 0, weights.astype(np.float64)
    deciding, totals = legal.any(axis=1), shares.sum(axis=1)
    fits = (totals > 0) & np.where(legal, shares >= 0, shares == 0).all(axis=1)
    if (misfits := np.flatnonzero(deciding & ~fits)).size:
        raise McexpError(
            f"{source} has no legal choice in state {task.states[misfits[0]]!r}: "
            "choose a run on an environment with the same legal actions"
        )
    labelled[deciding] = shares[deciding] / totals[deciding, None]
    return policy
