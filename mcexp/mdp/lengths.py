"""How long a policy's episodes last, counting only the steps that may still have a reward ahead."""

import math
from dataclasses import replace
from typing import NamedTuple

from mcexp.arrays import Flags, Floats
from mcexp.errors import McexpError
from mcexp.mdp.capped import CappedReturns
from mcexp.mdp.evaluation import evaluate_policy
from mcexp.mdp.graph import reachable, rewarding
from mcexp.mdp.task import Task

RARE = 1e-4  # a share of episodes too small to matter
FADED = 1e-6  # a discount too strong to leave anything
# If no state expects more than M further steps, then E[T^k] <= k! M^k, and so P(T > 12 M) <= 12! / 12^12 < RARE.
MEAN_LENGTHS = 12


class Lengths(NamedTuple):
    """In steps. Either is infinite if episodes may go on for ever."""

    mean: float  # from the state where it is greatest
    cap: float  # one that only RARE episodes outlast: the task's own, if that will do


def discount_horizon(gamma: float) -> float:
    """The steps after which a reward's weight has FADED."""
    return math.inf if gamma == 1 else math.log(FADED) / math.log(max(gamma, FADED))


def exact_lengths(task: Task, policy: Floats, starts: Flags | None = None, valued: Flags | bool = True) -> Lengths:
    """Episodes begin evenly in `starts`, or else as the task has it. Only steps from `valued` states count."""
    model, taken = task.require_model("measuring episodes"), policy > 0
    unfinished = valued & rewarding(model, taken)
    start = model.start if starts is None else starts / starts.sum()
    # Where each such step pays 1, a return is a length.
    clock = replace(model, reward=unfinished[model.origin].astype(float), start=start)
    try:
        means, _ = evaluate_policy(replace(task, dynamics=clock, gamma=1.0), policy)
        mean = float(means[reachable(clock, taken)].max())
    except McexpError:  # some episodes never end
        mean = math.inf
    if MEAN_LENGTHS * mean > task.max_steps:
        within, one_more = (CappedReturns(clock, 1.0, task.max_steps + extra)(policy[None])[0] for extra in (0, 1))
        if one_more - within > RARE:
            return Lengths(mean, MEAN_LENGTHS * mean)
    return Lengths(mean, task.max_steps)
