"""On-policy Monte Carlo updates. Section numbers are Sutton and Barto's, second edition."""

from mcexp.engine.agent import Agent, learn, state_value
from mcexp.engine.episode import Episode, fill_returns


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
        learn(agent, episode.states[t], episode.actions[t], whole_return)


def discounted_returns(agent: Agent, episode: Episode) -> None:
    """G_t = R_t+1 + gamma G_t+1, where G_T is 0, or the current estimate if the episode was capped."""
    fill_returns(episode, agent.gamma, state_value(agent, episode.last_state))


def learn_from_returns(agent: Agent, episode: Episode) -> None:
    """Learn from `episode.returns` at every step that counts as a visit."""
    for t in episode.visits:
        learn(agent, episode.states[t], episode.actions[t], episode.returns[t])
