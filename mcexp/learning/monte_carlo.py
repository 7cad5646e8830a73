"""On-policy Monte Carlo updates. Section numbers are Sutton and Barto's, second edition."""

from mcexp.learning.agent import Agent, learn, state_value
from mcexp.learning.episode import Episode, backwards
from mcexp.learning.primitives import index


def monte_carlo(agent: Agent, episode: Episode) -> None:
    """Move each visited entry towards the return that followed the visit (5.1, 5.3, 5.4).

    Prediction and control share this rule: in control, `learn` also makes the policy greedy in the new value.
    """
    discounted_returns(agent, episode)
    learn_from_returns(agent, episode)


def episode_sum(agent: Agent, episode: Episode) -> None:
    """Credit every visit with G_0. That equals G_t only if gamma is 1 and all reward comes last."""
    discounted_returns(agent, episode)
    whole_return = episode.returns[0]
    for t in episode.visits:
        learn(agent, episode.states[index(t)], episode.actions[index(t)], whole_return)


def discounted_returns(agent: Agent, episode: Episode) -> None:
    """G_t = R_t+1 + gamma G_t+1, where G_T is 0, or the current estimate if the episode was capped."""
    g = state_value(agent, episode.last_state)
    for t in backwards(episode):
        g = episode.rewards[index(t)] + agent.gamma * g
        episode.returns[index(t)] = g


def learn_from_returns(agent: Agent, episode: Episode) -> None:
    """Learn from `episode.returns` at every step that counts as a visit."""
    for visit in episode.visits:
        t = index(visit)
        learn(agent, episode.states[t], episode.actions[t], episode.returns[t])
