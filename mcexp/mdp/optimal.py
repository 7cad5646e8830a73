"""Uncapped optimal values, by policy iteration (Sutton and Barto, 4.3), and the policy that stands for them.

At gamma 1 a policy has a value only if it ends, or settles among zero rewards. Settling is treated as one
more action, STOP, which is worth 0. Iteration starts from a policy that ends or stops, and switches only for
a strict gain. It can then lose that property only to a loop that pays, and so has no finite optimum.
"""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Flags, Floats
from mcexp.jit import kernel
from mcexp.mdp.evaluation import NoFiniteValue, best_actions
from mcexp.mdp.graph import distance, endless, reachable, surely_ending, sustainable
from mcexp.mdp.linear import chain_values
from mcexp.mdp.model import Model
from mcexp.mdp.task import Task
from mcexp.mdp.ties import NEAR_TIE, tie_tolerance

Actions = NDArray[np.int64]  # [state]: an action, or STOP
STOP = -1
ROUNDING = 1e-14  # relative gains below this are noise
PATIENCE = 3  # rounds of no more than noise, after which iteration stops
SWEEPS = 30  # of value iteration between evaluations: they carry news much further, for less


class _Unbounded(Exception):
    def __init__(self, states: Flags, reason: str) -> None:
        self.states, self.reason = states, reason


def optimal_values(task: Task) -> tuple[Floats, Actions]:
    """v*, and some policy that has it. A state with no finite value is NaN, or refused if reachable."""
    model = task.require_model("solving")
    allowed = model.legal.copy()
    undefined = np.zeros(model.n_states, dtype=bool)
    may_stop = np.zeros(model.n_states, dtype=bool)
    if task.gamma == 1:
        may_stop |= sustainable(model, model.mean_reward == 0).any(axis=1)
    while True:
        try:
            v, choice = _policy_iteration(model, model.mean_reward, task.gamma, allowed, may_stop)
            return np.where(undefined, np.nan, v), choice
        except _Unbounded as problem:
            met = problem.states & reachable(model, model.legal)
            if met.any():
                raise NoFiniteValue(
                    f"{task.name_state(int(met.argmax()))} has no finite value at gamma 1: {problem.reason}; "
                    "change its transitions or set env.gamma below 1"
                ) from None
            undefined = undefined | (distance(model, allowed, problem.states) >= 0)
            allowed[undefined] = False


def optimal_policy(model: Model, gamma: float, v: Floats, q: Floats, found: Actions) -> Floats:
    """Among near-ties, the action with the fewest expected steps to the end, then the lowest index.

    The argmax of q* is not enough: at gamma 1, walking into a wall ties with walking to the goal.
    """
    tied = best_actions(model, q) | _taken(model, found)
    if tied.sum(axis=1).max() == 1:
        return tied.astype(np.float64)
    ending = surely_ending(model, tied)
    ends = ending.any(axis=1, keepdims=True)
    # Where no optimal policy is sure to end, head for states in which going on for ever loses nothing.
    lasting = tied
    if gamma == 1:
        idle = (model.mean_reward == 0) & (abs(v) <= tie_tolerance(v))[:, None]
        lasting = sustainable(model, tied & idle) | (tied & np.isnan(v)[:, None])
    settled = np.asarray((lasting & ~ends).any(axis=1))
    allowed = np.where(ends, ending, tied & ~settled[:, None])

    minus_steps, choice = _policy_iteration(model, np.full(q.shape, -1.0), 1.0, allowed, settled)
    after = np.where(allowed, model.expected_next(minus_steps), -np.inf)
    slack = np.minimum(NEAR_TIE * abs(minus_steps), 1e-3)  # far below a step, so that no loop can tie
    lowest = (after >= (after.max(axis=1) - slack)[:, None]).argmax(axis=1)
    lowest[choice == STOP] = STOP
    choice = np.where(_trapped(model, lowest), choice, lowest)
    return _taken(model, np.where(settled, lasting.argmax(axis=1), choice)).astype(np.float64)


def _policy_iteration(
    model: Model, reward: Floats, gamma: float, allowed: Flags, may_stop: Flags
) -> tuple[Floats, Actions]:
    may_stop = may_stop | ~allowed.any(axis=1)
    table = model.offsets, model.successor, model.probability

    def improved(v: Floats, choice: Actions, toll: Floats | float = 0.0) -> Actions:
        choice = choice.copy()
        _sweep(*table, reward - toll, float(gamma), allowed, may_stop, np.append(v, 0.0), choice)
        return choice

    choice = _towards_the_end(model, allowed, may_stop, must_end=gamma == 1)
    if gamma < 1:
        choice = improved(np.zeros(model.n_states), choice)
    earlier, stalled = np.full(model.n_states, -np.inf), 0
    while True:
        v = chain_values(model, _taken(model, choice).astype(np.float64), reward, gamma)
        stalled = stalled + 1 if (v - earlier <= ROUNDING * abs(v)).all() else 0
        better = improved(v, choice)
        if gamma == 1 and _trapped(model, better).any():
            # Was it only rounding that closed the loop?
            better = improved(v, choice, _doubt(model, reward, choice))
            if (looping := _trapped(model, better)).any():
                raise _Unbounded(looping, "from it, a loop collects reward for ever")
        if stalled == PATIENCE or (better == choice).all():
            return v, choice
        earlier, choice = np.maximum(v, earlier), better


def _doubt(model: Model, reward: Floats, choice: Actions) -> Floats:
    """[state, action]: how much of a gain by switching may be rounding, given the rewards that add up to it."""
    taken = _taken(model, choice)
    size = chain_values(model, taken.astype(np.float64), abs(reward), 1.0)
    return np.where(taken, 0.0, 1e-12 * (size[:, None] + abs(reward) + model.expected_next(size)))


def _towards_the_end(model: Model, allowed: Flags, may_stop: Flags, must_end: bool) -> Actions:
    """A policy that ends or stops from every state that can."""
    steps = distance(model, allowed, may_stop, or_end=True)
    if must_end and (steps < 0).any():
        raise _Unbounded(steps < 0, "from it, the episode never ends and the rewards never stop")
    ahead = np.append(steps, 0)[model.successor].astype(np.float64)
    nearer = allowed & (model.expectation((ahead < steps[model.origin]).astype(float)) > 0)
    choice = np.where(nearer, model.expectation(ahead), np.inf).argmin(axis=1)
    return np.where(may_stop, STOP, np.where(steps < 0, allowed.argmax(axis=1), choice))


def _taken(model: Model, choice: Actions) -> Flags:
    return choice[:, None] == np.arange(model.n_actions)


def _trapped(model: Model, choice: Actions) -> Flags:
    return endless(model, _taken(model, choice), choice == STOP)


@kernel
def _sweep(
    offsets: NDArray[np.int64],
    successor: NDArray[np.int32],
    probability: Floats,
    reward: Floats,
    gamma: float,
    allowed: Flags,
    may_stop: Flags,
    v: Floats,
    choice: Actions,
) -> None:
    """Value iteration in place, up and down the states. A switch must gain over rounding."""
    n_states, n_actions = allowed.shape
    for sweep in range(SWEEPS):
        moved = False
        for position in range(n_states):
            state = n_states - 1 - position if sweep % 2 else position
            held = 0.0
            best, best_action = (0.0 if may_stop[state] else -np.inf), STOP
            for action in range(n_actions):
                if allowed[state, action]:
                    pair = state * n_actions + action
                    ahead = 0.0
                    for outcome in range(offsets[pair], offsets[pair + 1]):
                        ahead += probability[outcome] * v[successor[outcome]]
                    value = reward[state, action] + gamma * ahead
                    if action == choice[state]:
                        held = value
                    if value > best:
                        best, best_action = value, action
            noise = ROUNDING * abs(held)
            if best > held + noise:
                held, choice[state] = best, best_action
            moved |= abs(held - v[state]) > noise
            v[state] = held
        if not moved:
            break
