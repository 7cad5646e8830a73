"""Prediction with features: v(s) = w . x(s). Section numbers are Sutton and Barto's, second edition."""

from typing import Annotated

from mcexp.bounds import Positive
from mcexp.engine.agent import Agent
from mcexp.engine.episode import Episode, fill_returns
from mcexp.engine.features import add_features, count_features, dot, learn_weights
from mcexp.engine.tables import Shape, Table

Weights = Annotated[Table, Shape("feature", initial="initial_weights")]
PerFeature = Annotated[Table, Shape("feature")]
Uses = Annotated[Table, Shape("feature", whole=True, kept=False)]


def gradient_mc(agent: Agent, episode: Episode, weights: Weights, uses: Uses) -> None:
    """w += alpha (G_t - v(S_t)) x(S_t), from the first step to the last (9.3)."""
    fill_returns(episode, agent.gamma, dot(agent, weights, episode.last_state))
    for visit in range(len(episode.visits) - 1, -1, -1):
        t = episode.visits[visit]
        state = episode.states[t]
        count_features(agent, uses, state)
        learn_weights(agent, weights, uses, state, episode.returns[t] - dot(agent, weights, state))


def linear_td(
    agent: Agent, state: int, reward: float, next_state: int, ratio: float, weights: Weights, uses: Uses
) -> None:
    """w += alpha rho (R + gamma v(S') - v(S)) x(S) (9.4, 11.1). Off-policy, it can diverge."""
    error = reward + agent.gamma * dot(agent, weights, next_state) - dot(agent, weights, state)
    count_features(agent, uses, state)
    learn_weights(agent, weights, uses, state, ratio * error)


def tdc(
    agent: Agent,
    state: int,
    reward: float,
    next_state: int,
    ratio: float,
    beta: Positive,
    weights: Weights,
    h: PerFeature,
    uses: Uses,
) -> None:
    """w += alpha rho (delta x - gamma (h . x) x'), and h += beta rho (delta - h . x) x (11.7)."""
    error = reward + agent.gamma * dot(agent, weights, next_state) - dot(agent, weights, state)
    expected_error = dot(agent, h, state)
    count_features(agent, uses, state)
    learn_weights(agent, weights, uses, state, ratio * error)
    learn_weights(agent, weights, uses, next_state, -ratio * agent.gamma * expected_error)
    add_features(agent, h, state, beta * ratio * (error - expected_error))


def linear_value(agent: Agent, state: int, weights: Weights) -> float:
    return dot(agent, weights, state)


gradient_mc_value = linear_td_value = tdc_value = linear_value
