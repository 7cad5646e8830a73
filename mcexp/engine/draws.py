"""Tables of probabilities as parts of the loop: a model's `reset` and `step`, and a fixed policy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats, Indices
from mcexp.engine.agent import Agent, column, legal_actions
from mcexp.engine.compile.primitives import scale_bits, span
from mcexp.engine.part import Part
from mcexp.engine.rng import Rng, below, bits, normal, uniform
from mcexp.mdp.model import Model
from mcexp.mdp.sampling import Aliases, alias_tables, even_slots, row_aliases

Records = NDArray[Any]
OUTCOME = np.dtype((np.record, [("successor", np.int64), ("reward", np.float64)]))
Transition = tuple[int, float, bool]  # next state, reward, terminated; a table ends by going to `end` instead


def draw(aliases: Aliases, row: int, word: np.uint64) -> int:
    """An outcome number of `row`. The bits that choosing a slot leaves over choose within it."""
    first = aliases.offsets[row]
    slot, rest = scale_bits(word, aliases.offsets[row + 1] - first)
    return 2 * (first + slot) + (rest >= aliases.cutoffs[first + slot])


def draw_start(rng: Rng, aliases: Aliases, starts: Indices) -> int:
    word = bits(rng)
    return starts[draw(aliases, 0, word) if len(aliases.cutoffs) > 1 else 0]


def step_evenly(
    state: int, action: int, rng: Rng, n_slots: int, n_actions: int, per_state: int, outcomes: Records
) -> Transition:
    """The slot is drawn without looking at the state, so the processor can draw it ahead of time."""
    row = state * per_state + below(rng, n_slots) * n_actions
    outcome = span(outcomes, row, row + n_actions)[action]
    return outcome.successor, outcome.reward, False


def step_by_alias(
    state: int, action: int, rng: Rng, n_actions: int, aliases: Aliases, outcomes: Records, noise: Floats
) -> Transition:
    number = draw(aliases, state * n_actions + action, bits(rng))
    # Fetching both of the slot's successors does not have to wait for the choice between them.
    kept, alias = outcomes[number & ~1].successor, outcomes[number | 1].successor
    reward = outcomes[number].reward
    if len(noise) and noise[number]:
        reward += noise[number] * normal(rng)
    return kept + (alias - kept) * (number & 1), reward, False


def follow_policy(state: int, rng: Rng, aliases: Aliases, actions: Indices) -> int:
    return actions[draw(aliases, state, bits(rng))]


def follow_masked_policy(state: int, rng: Rng, aliases: Aliases, actions: Indices, policy: Floats) -> int:
    """`policy` may have lost actions since `aliases` were made. Drawing again for those shares out their chance."""
    action = follow_policy(state, rng, aliases, actions)
    if policy[state, action] == 0:
        mark = uniform(rng)
        for other in range(policy.shape[1]):
            if policy[state, other] > 0 and mark >= 0:
                action, mark = other, mark - policy[state, other]
    return action


def follow_policy_probability(state: int, action: int, policy: Floats) -> float:
    return policy[state, action]


def follow_policy_expectation(agent: Agent, state: int, policy: Floats) -> float:
    value = 0.0
    for action in legal_actions(agent, state):
        value += policy[state, action] * agent.q[state, column(agent, action)]
    return value


def start_part(weights: Floats) -> Part:
    aliases, starts = row_aliases(weights[None])
    return Part(draw_start, {"aliases": aliases, "starts": starts})


def step_part(model: Model) -> Part:
    function: Callable[..., Transition]
    if not model.reward_noise.any() and (slots := even_slots(model)) is not None:
        function, entries = step_evenly, slots.ravel()
        layout: dict[str, Any] = {"n_slots": slots.shape[1], "per_state": slots[0].size}
    else:
        aliases, entries = alias_tables(model.offsets, model.probability)
        function, layout = (
            step_by_alias,
            {"aliases": aliases, "noise": model.reward_noise[entries if len(model.reward_noise) else []]},
        )
    outcomes = np.empty(len(entries), OUTCOME)
    outcomes["successor"], outcomes["reward"] = model.successor[entries], model.reward[entries]
    return Part(function, {**layout, "n_actions": model.n_actions, "outcomes": outcomes})


def policy_part(policy: Floats) -> Part:
    """`policy` includes the row for `end`."""
    aliases, actions = row_aliases(policy)
    return Part(follow_policy, {"aliases": aliases, "actions": actions, "policy": policy})
