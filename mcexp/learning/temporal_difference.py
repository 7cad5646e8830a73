"""One-step baselines. Section numbers are Sutton and Barto's, second edition.

After the last step `next_state` is `agent.end`, whose value is 0, so no rule needs a terminal case.
"""

from typing import Annotated

from mcexp.engine.agent import Agent, action_value, count_visit, learn, legal_actions, set_value, state_value, step_size
from mcexp.engine.rng import Rng, below
from mcexp.engine.tables import Shape, Table

Pair = Annotated[Table, Shape(2, "state", "action", initial="initial_value")]
PairOfCounts = Annotated[Table, Shape(2, "state", "action", whole=True, kept=False)]


def td0(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Towards R + gamma V(S') (6.1)."""
    learn(agent, state, action, reward + agent.gamma * state_value(agent, next_state))


def sarsa(agent: Agent, state: int, action: int, reward: float, next_state: int, next_action: int) -> None:
    """Towards R + gamma Q(S', A') (6.4)."""
    learn(agent, state, action, reward + agent.gamma * action_value(agent, next_state, next_action))


def expected_sarsa(agent: Agent, state: int, action: int, reward: float, expected_next_q: float) -> None:
    """Towards R + gamma sum_a b(a | S') Q(S', a), where b is the exploring policy (6.6)."""
    learn(agent, state, action, reward + agent.gamma * expected_next_q)


def q_learning(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Towards R + gamma max_a Q(S', a) (6.5): TD(0) about the greedy policy."""
    td0(agent, state, action, reward, next_state)


def double_q(
    agent: Agent,
    rng: Rng,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    estimates: Pair,
    updates: PairOfCounts,
) -> None:
    """Q1 towards R + gamma Q2(S', argmax_a Q1(S', a)), or by a coin the reverse (6.7). `agent.q` is their mean."""
    coin = below(rng, 2)
    chooser, judge = estimates[coin], estimates[1 - coin]
    ahead = 0.0 if next_state == agent.end else judge[next_state, best_action(agent, next_state, chooser, rng)]
    updates[coin, state, action] += 1
    alpha = step_size(agent, updates[coin, state, action])
    chooser[state, action] += alpha * (reward + agent.gamma * ahead - chooser[state, action])
    count_visit(agent, state, action)
    set_value(agent, state, action, (chooser[state, action] + judge[state, action]) / 2)


def best_action(agent: Agent, state: int, values: Table, rng: Rng) -> int:
    """argmax_a values[state, a], with ties as `algorithm.ties` has them."""
    best, tied = agent.legal[state, 0], 0
    for action in legal_actions(agent, state):
        if values[state, action] > values[state, best]:
            best, tied = action, 1
        elif values[state, action] == values[state, best]:
            tied += 1
            if tied > 1 and agent.random_ties and below(rng, tied) == 0:
                best = action
    return best
