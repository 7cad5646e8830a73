"""A learner's own policy, NAME_policy, as the loop's exploration rule; and two common ways to write one."""

import math
from typing import Annotated, TypeAlias

from mcexp.arrays import Floats
from mcexp.engine.agent import Agent, action_value, legal_actions
from mcexp.engine.rng import Rng, uniform
from mcexp.engine.tables import Shape, Table

Chances: TypeAlias = Annotated[Table, Shape("action", kept=False)]
Taken: TypeAlias = Annotated[Table, Shape("state", "action", whole=True, kept=False)]
SUM_TOLERANCE = 1e-6


class ImproperPolicyError(ValueError):
    pass


def own_policy(agent: Agent, t: int, state: int, rng: Rng, parameter: float, chances: Chances) -> int:
    fill_chances(agent, t, state, parameter, chances)
    mark, chosen = uniform(rng), agent.legal[state, 0]
    for action in legal_actions(agent, state):  # without a branch, which no processor could predict
        chosen = action if (mark >= 0) & (chances[action] > 0) else chosen
        mark -= chances[action]
    return chosen


def own_policy_probability(agent: Agent, t: int, state: int, action: int, parameter: float, chances: Chances) -> float:
    fill_chances(agent, t, state, parameter, chances)
    return chances[action]


def own_policy_expectation(agent: Agent, t: int, state: int, parameter: float, chances: Chances) -> float:
    fill_chances(agent, t, state, parameter, chances)
    value = 0.0
    for action in legal_actions(agent, state):
        value += chances[action] * action_value(agent, state, action)
    return value


def fill_chances(agent: Agent, t: int, state: int, parameter: float, chances: Floats) -> None:
    """The learner is asked only where there is a choice."""
    for action in range(len(chances)):
        chances[action] = 0.0
    if agent.n_legal[state] == 1:
        chances[agent.legal[state, 0]] = 1.0
        return
    agent.tools.policy(agent.tools.policy_settings, agent.own, agent, t, state, parameter, chances)
    if agent.checks_updates:
        _check(agent, state, chances)


def _check(agent: Agent, state: int, chances: Floats) -> None:
    legal = size = 0.0
    for action in legal_actions(agent, state):
        legal += chances[action]
    for chance in chances:
        size += abs(chance)
    if not (abs(legal - 1) <= SUM_TOLERANCE and size - legal <= SUM_TOLERANCE):
        raise ImproperPolicyError


def softmax_chances(agent: Agent, state: int, preferences: Floats, chances: Floats) -> None:
    """chances[a] = exp(preferences[a]) / sum, over the legal actions. The two may be the same array."""
    _check_rows(agent, preferences, chances)
    highest, total = _highest(agent, state, preferences), 0.0
    for action in legal_actions(agent, state):
        chances[action] = math.exp(preferences[action] - highest)
        total += chances[action]
    _rescale(agent, state, chances, total)


def greedy_chances(agent: Agent, state: int, values: Floats, chances: Floats) -> None:
    """Equal chances for the legal actions with the highest value. The two may be the same array."""
    _check_rows(agent, values, chances)
    highest, total = _highest(agent, state, values), 0.0
    for action in legal_actions(agent, state):
        chances[action] = values[action] == highest
        total += chances[action]
    if total != 1:
        _rescale(agent, state, chances, total)


def _rescale(agent: Agent, state: int, chances: Floats, total: float) -> None:
    share = 1 / total
    for action in legal_actions(agent, state):
        chances[action] *= share


def _highest(agent: Agent, state: int, values: Floats) -> float:
    highest = -math.inf
    for action in legal_actions(agent, state):
        highest = max(highest, values[action])
    return highest


def _check_rows(agent: Agent, values: Floats, chances: Floats) -> None:
    if not len(values) == len(chances) == agent.legal.shape[1]:
        raise IndexError("a row of values or chances does not have an entry for each action")


def note_action(state: int, action: int, taken: Taken) -> None:
    taken[state, action] += 1
