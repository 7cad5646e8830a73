"""What your own update rule, exploration rule, schedule or simulator can import. docs/extending.md explains it."""

from mcexp.bounds import Count, NonNegative, Positive, Probability
from mcexp.engine.agent import (
    Agent,
    Table,
    greedy_action,
    greedy_probability,
    learn,
    legal_actions,
    random_action,
    set_value,
    state_value,
    target_probability,
)
from mcexp.engine.episode import Episode, backwards
from mcexp.engine.rng import Rng, below, chance, normal, uniform
from mcexp.learning.monte_carlo import discounted_returns, learn_from_returns

__all__ = [
    "Agent",
    "Count",
    "Episode",
    "NonNegative",
    "Positive",
    "Probability",
    "Rng",
    "Table",
    "backwards",
    "below",
    "chance",
    "discounted_returns",
    "greedy_action",
    "greedy_probability",
    "learn",
    "learn_from_returns",
    "legal_actions",
    "normal",
    "random_action",
    "set_value",
    "state_value",
    "target_probability",
    "uniform",
]
