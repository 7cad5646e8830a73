from mcexp.parts import Agent, Episode, Probability, backwards, learn_from_returns, state_value


def lambda_return(agent: Agent, episode: Episode, lam: Probability) -> None:
    """G_t = R_t+1 + gamma ((1 - lam) V(S_t+1) + lam G_t+1): Monte Carlo at lam = 1, one step at lam = 0."""
    g = following = state_value(agent, episode.last_state)
    for t in backwards(episode):
        g = episode.rewards[t] + agent.gamma * (1 - lam) * following + agent.gamma * lam * g
        episode.returns[t] = g
        following = state_value(agent, episode.states[t])
    learn_from_returns(agent, episode)
