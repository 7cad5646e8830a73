"""Exploration rules choose an action, given the schedule's `parameter`.

Beside a rule NAME may stand NAME_probability, which off-policy control needs, and NAME_expectation, which
Expected Sarsa needs. Section numbers are Sutton and Barto's, second edition.
"""

import math

from mcexp.bounds import NonNegative, Probability
from mcexp.engine.agent import Agent, greedy_action, greedy_probability, legal_actions, random_action, state_value
from mcexp.engine.rng import Rng, below, chance, uniform
from mcexp.engine.tables import Scratch


def epsilon_greedy(agent: Agent, state: int, rng: Rng, parameter: Probability) -> int:
    """With probability epsilon any legal action, otherwise a greedy one (5.4)."""
    if chance(rng, parameter):
        return random_action(agent, state, rng)
    return greedy_action(agent, state, rng)


def epsilon_greedy_probability(agent: Agent, state: int, action: int, parameter: float) -> float:
    return parameter / agent.n_legal[state] + (1 - parameter) * greedy_probability(agent, state, action)


def epsilon_greedy_expectation(agent: Agent, state: int, parameter: float) -> float:
    total = 0.0
    for action in legal_actions(agent, state):
        total += agent.q[state, action]
    return parameter / agent.n_legal[state] * total + (1 - parameter) * state_value(agent, state)


def softmax(agent: Agent, state: int, rng: Rng, parameter: NonNegative, odds: Scratch) -> int:
    """In proportion to exp(Q / temperature) (2.8)."""
    mark = softmax_odds(agent, state, parameter, odds) * uniform(rng)
    for action in legal_actions(agent, state):
        mark -= odds[state, action]
        if mark < 0:
            return action
    return greedy_action(agent, state, rng)  # only rounding gets here


def softmax_probability(agent: Agent, state: int, action: int, parameter: float, odds: Scratch) -> float:
    total = softmax_odds(agent, state, parameter, odds)
    return odds[state, action] / total


def softmax_expectation(agent: Agent, state: int, parameter: float, odds: Scratch) -> float:
    total, value = softmax_odds(agent, state, parameter, odds), 0.0
    for action in legal_actions(agent, state):
        value += odds[state, action] * agent.q[state, action]
    return value / total


def softmax_odds(agent: Agent, state: int, temperature: float, odds: Scratch) -> float:
    """Fill the state's row of `odds` and return its sum. Measured from the best value, none overflows."""
    highest, total = state_value(agent, state), 0.0
    for action in legal_actions(agent, state):
        if temperature > 0:
            odds[state, action] = math.exp((agent.q[state, action] - highest) / temperature)
        else:
            odds[state, action] = greedy_probability(agent, state, action)
        total += odds[state, action]
    return total


def ucb(agent: Agent, state: int, rng: Rng, parameter: NonNegative, tries: Scratch, bounds: Scratch) -> int:
    """The highest Q + c sqrt(ln t / N) (2.7), with t and N counted in this state as actions are chosen."""
    highest = upper_bounds(agent, state, parameter, tries, bounds)
    chosen, tied = agent.legal[state, 0], 0
    for action in legal_actions(agent, state):
        if bounds[state, action] == highest:
            tied += 1
            if tied == 1 or (agent.random_ties and below(rng, tied) == 0):
                chosen = action
    tries[state, chosen] += 1
    return chosen


def ucb_expectation(agent: Agent, state: int, parameter: float, tries: Scratch, bounds: Scratch) -> float:
    highest = upper_bounds(agent, state, parameter, tries, bounds)
    total, tied = 0.0, 0
    for action in legal_actions(agent, state):
        if bounds[state, action] == highest and (tied == 0 or agent.random_ties):
            total, tied = total + agent.q[state, action], tied + 1
    return total / tied


def upper_bounds(agent: Agent, state: int, c: float, tries: Scratch, bounds: Scratch) -> float:
    """Fill the state's row of `bounds` and return the highest. An untried action's is infinite."""
    t, highest = 1.0, -math.inf
    for action in legal_actions(agent, state):
        t += tries[state, action]
    log_t = math.log(t)
    for action in legal_actions(agent, state):
        entry = state, action
        bounds[entry] = agent.q[entry] + c * math.sqrt(log_t / tries[entry]) if tries[entry] else math.inf
        highest = max(highest, bounds[entry])
    return highest
