"""Off-policy Monte Carlo updates. Section numbers are Sutton and Barto's, second edition.

V(S_t) is weighted by the ratios from step t on. Q(S_t, A_t) is given its action, so its ratios start at t + 1.
"""

from typing import Literal

from mcexp.engine.agent import Agent, greedy_probability, state_value
from mcexp.engine.episode import Episode, backwards
from mcexp.engine.tables import Scratch
from mcexp.engine.weights import learn_weighted, rescaled, unscaled
from mcexp.learning.monte_carlo import discounted_returns, learn_from_returns
from mcexp.offline.doubly_robust import doubly_robust as doubly_robust
from mcexp.offline.doubly_robust import weighted_doubly_robust as weighted_doubly_robust
from mcexp.offline.fitted import fitted_q as fitted_q
from mcexp.offline.marginalised import marginalised as marginalised
from mcexp.offline.per_decision import weighted_per_decision as weighted_per_decision

# `algorithm.sampling` names a function here: a prediction rule below, or an estimator that takes all the episodes.
Offline = Literal["weighted_per_decision", "doubly_robust", "weighted_doubly_robust", "fitted_q", "marginalised"]
Sampling = Literal["weighted", "ordinary", "per_decision", "discounting_aware", Offline]
GUESSING = ("doubly_robust", "weighted_doubly_robust")  # they take `q_hat`


def ordinary(agent: Agent, episode: Episode) -> None:
    """The mean of rho G (5.5): unbiased, but its variance can be infinite."""
    discounted_returns(agent, episode)
    importance_weights(agent, episode)
    for t in episode.visits:
        episode.returns[t] = unscaled(episode.weights[t] * episode.returns[t], float(episode.scales[t]))
    learn_from_returns(agent, episode)


def weighted(agent: Agent, episode: Episode, totals: Scratch, scales: Scratch) -> None:
    """sum(rho G) / sum(rho) (5.5): biased at first, and far steadier."""
    discounted_returns(agent, episode)
    importance_weights(agent, episode)
    learn_from_weighted_returns(agent, episode, totals, scales)


def per_decision(agent: Agent, episode: Episode) -> None:
    """Weight each reward only by the ratios that led up to it (5.9)."""
    g = state_value(agent, episode.last_state)
    for t in backwards(episode):
        given_action = episode.rewards[t] + agent.gamma * g
        g = episode.ratios[t] * given_action if episode.ratios[t] > 0 else 0.0
        episode.returns[t] = given_action if agent.learns_q else g
    learn_from_returns(agent, episode)


def discounting_aware(agent: Agent, episode: Episode, totals: Scratch, scales: Scratch) -> None:
    """Equation 5.10: read 1 - gamma as the chance of stopping, and weight each horizon by its own ratios."""
    g, weight, scale = state_value(agent, episode.last_state), 1.0, 0
    for t in backwards(episode):
        going_on = agent.gamma * weight
        weight = unscaled(1 - agent.gamma, -float(scale)) + going_on
        g = episode.rewards[t] + (going_on / weight * g if going_on > 0 else 0.0)
        episode.returns[t] = g
        weight, scale = weigh_step(agent, episode, t, weight, scale)
    learn_from_weighted_returns(agent, episode, totals, scales)


def control(agent: Agent, episode: Episode, totals: Scratch, scales: Scratch) -> None:
    """Weighted sampling of the greedy policy (5.7). It learns only from the tail that policy could have made."""
    g, weight, scale = state_value(agent, episode.last_state), 1.0, 0
    visit = 0
    for t in backwards(episode):
        state, action = episode.states[t], episode.actions[t]
        g = episode.rewards[t] + agent.gamma * g
        if t == episode.visits[visit]:
            learn_weighted(agent, state, action, g, weight, scale, totals, scales)
            visit += 1
        ratio = greedy_probability(agent, state, action) / episode.behaviour[t]
        if ratio == 0:
            break
        weight, scale = rescaled(weight * ratio, scale)


def importance_weights(agent: Agent, episode: Episode) -> None:
    """rho_t:T-1, the product of the ratios to the end of the episode (5.3)."""
    weight, scale = 1.0, 0
    for t in backwards(episode):
        weight, scale = weigh_step(agent, episode, t, weight, scale)


def weigh_step(agent: Agent, episode: Episode, t: int, weight: float, scale: int) -> tuple[float, int]:
    """Multiply step t's ratio into the weight of what follows it, and record the weight that step t gets."""
    with_ratio = rescaled(weight * episode.ratios[t], scale)
    episode.weights[t], episode.scales[t] = (weight, scale) if agent.learns_q else with_ratio
    return with_ratio


def learn_from_weighted_returns(agent: Agent, episode: Episode, totals: Scratch, scales: Scratch) -> None:
    for t in episode.visits:
        state, action, g = episode.states[t], episode.actions[t], episode.returns[t]
        learn_weighted(agent, state, action, g, episode.weights[t], episode.scales[t], totals, scales)
