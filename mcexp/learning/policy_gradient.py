"""Monte Carlo policy gradient. Section numbers are Sutton and Barto's, second edition."""

from typing import Annotated

from mcexp.arrays import Floats
from mcexp.bounds import Positive
from mcexp.engine.acting import softmax_chances
from mcexp.engine.agent import Agent, legal_actions, step_size
from mcexp.engine.episode import Episode, fill_returns
from mcexp.engine.features import add_features, dot, features_of
from mcexp.engine.tables import Shape, Table

Theta = Annotated[Table, Shape("feature", "action", initial="initial_preferences")]
PerFeature = Annotated[Table, Shape("feature")]
Uses = Annotated[Table, Shape("feature", whole=True, kept=False)]
Row = Annotated[Table, Shape("action", kept=False)]


def reinforce(
    agent: Agent,
    episode: Episode,
    baseline: bool,
    baseline_step: Positive,
    theta: Theta,
    weights: PerFeature,
    uses: Uses,
    pi: Row,
) -> None:
    """theta += alpha gamma^t (G_t - v(S_t)) grad ln pi(A_t | S_t), where v is 0 without a baseline (13.3, 13.4)."""
    fill_returns(episode, agent.gamma, 0.0)
    discount = 1.0
    for t in range(len(episode.states)):
        state, advantage = episode.states[t], episode.returns[t]
        if baseline:
            advantage -= dot(agent, weights, state)
            add_features(agent, weights, state, baseline_step * advantage)
        reinforce_policy(agent, state, pi, theta)
        for feature in features_of(agent, state):
            uses[feature.index] += 1
            push = step_size(agent, uses[feature.index]) * discount * advantage * feature.value
            for action in legal_actions(agent, state):
                theta[feature.index, action] += push * ((action == episode.actions[t]) - pi[action])
        discount *= agent.gamma


def reinforce_policy(agent: Agent, state: int, chances: Floats, theta: Theta) -> None:
    """pi(a | s) in proportion to exp(theta_a . x(s)) (13.1)."""
    for action in legal_actions(agent, state):
        preference = 0.0
        for feature in features_of(agent, state):
            preference += theta[feature.index, action] * feature.value
        chances[action] = preference
    softmax_chances(agent, state, chances, chances)
