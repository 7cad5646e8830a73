"""One-step baselines. Section numbers are Sutton and Barto's, second edition.

After the last step `next_state` is `agent.end`, whose value is 0, so no rule needs a terminal case.
"""

from mcexp.engine.agent import Agent, column, learn, state_value


def td0(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Towards R + gamma V(S') (6.1)."""
    learn(agent, state, action, reward + agent.gamma * state_value(agent, next_state))


def sarsa(agent: Agent, state: int, action: int, reward: float, next_state: int, next_action: int) -> None:
    """Towards R + gamma Q(S', A') (6.4)."""
    learn(agent, state, action, reward + agent.gamma * agent.q[next_state, column(agent, next_action)])


def expected_sarsa(agent: Agent, state: int, action: int, reward: float, expected_next_q: float) -> None:
    """Towards R + gamma sum_a b(a | S') Q(S', a), where b is the exploring policy (6.6)."""
    learn(agent, state, action, reward + agent.gamma * expected_next_q)


def q_learning(agent: Agent, state: int, action: int, reward: float, next_state: int) -> None:
    """Towards R + gamma max_a Q(S', a) (6.5): TD(0) about the greedy policy."""
    td0(agent, state, action, reward, next_state)
