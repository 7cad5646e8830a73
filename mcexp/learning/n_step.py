"""Between Monte Carlo and TD: n rewards, and then an estimate. Section numbers are Sutton and Barto's."""

from mcexp.bounds import Count
from mcexp.engine.agent import Agent, action_value, learn, state_value
from mcexp.engine.episode import Episode


def n_step_td(agent: Agent, t: int, history: Episode, next_state: int, n: Count) -> None:
    """Towards R_t+1 + ... + gamma^(n-1) R_t+n + gamma^n V(S_t+n), as soon as that is known (7.1)."""
    if t + 1 >= n:
        learn_from_rewards(agent, history, t + 1 - n, state_value(agent, next_state))


def n_step_td_end(agent: Agent, t: int, episode: Episode, n: Count) -> None:
    """The last n - 1 steps have fewer rewards to wait for."""
    for first in range(max(0, t + 1 - n), t):
        learn_from_rewards(agent, episode, first, state_value(agent, episode.last_state))


def n_step_sarsa(agent: Agent, t: int, history: Episode, next_state: int, next_action: int, n: Count) -> None:
    """Towards R_t+1 + ... + gamma^(n-1) R_t+n + gamma^n Q(S_t+n, A_t+n) (7.2)."""
    if t + 1 >= n:
        learn_from_rewards(agent, history, t + 1 - n, action_value(agent, next_state, next_action))


def n_step_sarsa_end(agent: Agent, t: int, episode: Episode, next_action: int, n: Count) -> None:
    for first in range(max(0, t + 1 - n), t):
        learn_from_rewards(agent, episode, first, action_value(agent, episode.last_state, next_action))


def learn_from_rewards(agent: Agent, episode: Episode, first: int, g: float) -> None:
    """Move step `first` towards the rewards from there on, followed by the estimate `g`."""
    for t in range(len(episode.rewards) - 1, first - 1, -1):
        g = episode.rewards[t] + agent.gamma * g
    learn(agent, episode.states[first], episode.actions[first], g)
