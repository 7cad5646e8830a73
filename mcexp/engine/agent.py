"""The value table, and the greedy policy that is kept in step with it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.compile.primitives import span
from mcexp.engine.rng import Rng, below, uniform
from mcexp.engine.tally import LEARNED, SET, note_write

TIED = -1


class Agent(NamedTuple):
    """What one trial knows. Every table has a last row, `end`, for after the episode: its value stays 0."""

    q: NDArray[np.float64]  # [state, action], -inf where illegal; one column when V is learned
    visits: NDArray[np.int64]  # N: updates so far, shaped like q
    greedy: NDArray[np.int64]  # [state]: the best action, or TIED
    best: NDArray[np.int32]  # [state, :n_best]: the best actions
    n_best: NDArray[np.int32]
    divide: NDArray[np.float64]  # [state]: a value between the best action's and all the others'
    own: tuple[tuple[NDArray[Any], ...], int]  # the parts' own tables for a whole batch, and this trial's place
    legal: NDArray[np.int32]  # [state, :n_legal]: the legal actions
    n_legal: NDArray[np.int32]
    policy: NDArray[np.float64]  # [state, action]: the policy being evaluated, in prediction
    gamma: float
    end: int
    max_steps: int
    random_ties: bool
    control: bool
    learns_q: bool
    step_size: Callable[..., float]
    step_size_settings: tuple[Any, ...]
    checks_updates: bool  # they come from a user's rule
    tallies: bool  # it may call `set_value`, so N does not count all its updates
    tally: NDArray[np.int64]
    features: Any  # `features.FeatureRows`, if the method has features
    instance: int  # which of a batch's tasks is this trial's
    tools: Any  # `loop.Tools`


def column(agent: Agent, action: int) -> int:
    """Where a table keeps `action`: V has one column for them all."""
    return action if agent.learns_q else 0


def entry(agent: Agent, state: int, action: int) -> tuple[int, int]:
    """Where an update goes."""
    action = column(agent, action)
    if agent.checks_updates and not is_legal(agent, state, action):
        raise IndexError("the update rule changed a value outside the table, or that of an illegal action")
    return state, action


def is_legal(agent: Agent, state: int, action: int) -> bool:
    return 0 <= state < agent.end and 0 <= action < agent.q.shape[1] and agent.q[state, action] != -np.inf


def learn(agent: Agent, state: int, action: int, target: float) -> None:
    """N += 1, then Q += alpha(N) (target - Q). When V is learned, the action is passed over."""
    alpha, here = count_visit(agent, state, action), (state, column(agent, action))
    write(agent, here, agent.q[here] + alpha * (target - agent.q[here]), LEARNED)


def count_visit(agent: Agent, state: int, action: int) -> float:
    """N += 1. Returns alpha(N)."""
    here = entry(agent, state, action)
    agent.visits[here] += 1
    return step_size(agent, agent.visits[here])


def step_size(agent: Agent, n: int) -> float:
    """Alpha for the n-th update of anything, counted from 1."""
    return agent.step_size(agent.step_size_settings, agent.own, n)


def set_value(agent: Agent, state: int, action: int, value: float) -> None:
    """Q = value. N stays as it is."""
    write(agent, entry(agent, state, action), value, SET)


def write(agent: Agent, here: tuple[int, int], value: float, how: int) -> None:
    """Policy evaluation writes the value; policy improvement follows at once, in control."""
    state = here[0]
    if agent.tallies:
        note_write(agent.tally, state, here[1], how)
    before, agent.q[here] = agent.q[here], value
    if agent.control:
        # The best action can only change when a value reaches or crosses the divide.
        stayed_on_its_side = (before - agent.divide[state]) * (value - agent.divide[state]) > 0
        if not stayed_on_its_side and value != before:
            improve_policy(agent, state)


def improve_policy(agent: Agent, state: int) -> None:
    """pi(s) = argmax_a Q(s, a)."""
    highest, runner_up, n_best = -np.inf, -np.inf, 0
    for action in legal_actions(agent, state):
        value = agent.q[state, action]
        runner_up = max(runner_up, min(highest, value))
        if value > highest:
            highest, n_best = value, 0
        if value == highest:
            agent.best[state, n_best] = action
            n_best += 1
    n_best = max(n_best, 1) if agent.random_ties else 1
    agent.n_best[state] = n_best
    agent.greedy[state] = agent.best[state, 0] if n_best == 1 else TIED
    agent.divide[state] = max(runner_up, min(highest / 2 + runner_up / 2, highest))  # whatever the rounding


def legal_actions(agent: Agent, state: int) -> NDArray[np.int32]:
    return span(agent.legal[state], 0, agent.n_legal[state])


def random_action(agent: Agent, state: int, rng: Rng) -> int:
    """Any legal action, the greedy one included."""
    return agent.legal[state, below(rng, agent.n_legal[state])]


def greedy_action(agent: Agent, state: int, rng: Rng) -> int:
    action = agent.greedy[state]
    if action == TIED:
        # Not `below`: the compiler would merge this rare path with `random_action`'s, and slow every step.
        action = agent.best[state, int(uniform(rng) * agent.n_best[state])]
    return action


def greedy_probability(agent: Agent, state: int, action: int) -> float:
    """pi(a | s) under the greedy policy, which shares ties as `greedy_action` does."""
    if agent.greedy[state] != TIED:
        return 1.0 * (agent.greedy[state] == action)
    return (agent.q[state, action] == state_value(agent, state)) / agent.n_best[state]


def target_probability(agent: Agent, state: int, action: int) -> float:
    """pi(a | s) under the policy being learned about."""
    if agent.control:
        return greedy_probability(agent, state, action)
    return agent.policy[state, action]


def state_value(agent: Agent, state: int) -> float:
    """The estimate of V(s) under the policy being learned about: max_a Q(s, a) in control."""
    if agent.control:
        return agent.q[state, agent.best[state, 0]]
    if not agent.learns_q:
        return agent.q[state, 0]
    value = 0.0
    for action in legal_actions(agent, state):
        value += agent.policy[state, action] * agent.q[state, action]
    return value


def action_value(agent: Agent, state: int, action: int) -> float:
    """Q(s, a), or V(s) when that is learned."""
    return agent.q[state, column(agent, action)]
