"""What your own update rule, exploration rule, schedule or simulator can import. docs/extending.md explains it."""

from mcexp.bounds import Count, Index, NonNegative, Option, Positive, Probability
from mcexp.engine.acting import greedy_chances, softmax_chances
from mcexp.engine.agent import (
    Agent,
    action_value,
    column,
    count_visit,
    greedy_action,
    greedy_probability,
    learn,
    legal_actions,
    random_action,
    set_value,
    state_value,
    step_size,
    target_probability,
)
from mcexp.engine.episode import Episode, backwards, fill_returns
from mcexp.engine.features import add_features, count_features, dot, features_of, learn_weights
from mcexp.engine.rng import Rng, below, beta, chance, dirichlet, gamma, normal, uniform
from mcexp.engine.simulation import simulate
from mcexp.engine.tables import Scratch, Shape, Table
from mcexp.learning.monte_carlo import discounted_returns, learn_from_returns

__all__ = [
    "Agent",
    "Count",
    "Episode",
    "Index",
    "NonNegative",
    "Option",
    "Positive",
    "Probability",
    "Rng",
    "Scratch",
    "Shape",
    "Table",
    "action_value",
    "add_features",
    "backwards",
    "below",
    "beta",
    "chance",
    "column",
    "count_features",
    "count_visit",
    "dirichlet",
    "discounted_returns",
    "dot",
    "features_of",
    "fill_returns",
    "gamma",
    "greedy_action",
    "greedy_chances",
    "greedy_probability",
    "learn",
    "learn_from_returns",
    "learn_weights",
    "legal_actions",
    "normal",
    "random_action",
    "set_value",
    "simulate",
    "softmax_chances",
    "state_value",
    "step_size",
    "target_probability",
    "uniform",
]
