"""Tables of probabilities as parts of the loop: a model's `reset` and `step`, and a fixed policy."""

import numpy as np
from numpy.typing import NDArray

from mcexp.learning.primitives import scale_bits
from mcexp.learning.recipe import Part
from mcexp.learning.rng import Rng, below, bits, normal
from mcexp.mdp.model import Model
from mcexp.mdp.sampling import Aliases, alias_tables, even_slots, row_aliases

Indices = NDArray[np.int32]
Numbers = NDArray[np.float64]
Outcome = tuple[int, float, bool]  # next state, reward, terminated; a table ends by going to `end` instead


def draw(aliases: Aliases, row: int, rng: Rng) -> int:
    """An outcome number of `row`. The bits that choosing a slot leaves over choose within it."""
    first = aliases.offsets[row]
    slot, rest = scale_bits(bits(rng), aliases.offsets[row + 1] - first)
    return 2 * (first + slot) + (rest >= aliases.cutoffs[first + slot])


def draw_start(rng: Rng, aliases: Aliases, starts: Indices) -> int:
    return starts[draw(aliases, 0, rng)]


def step_evenly(
    state: int,
    action: int,
    rng: Rng,
    n_slots: int,
    n_actions: int,
    per_state: int,
    successors: Indices,
    rewards: Numbers,
) -> Outcome:
    """The slot is drawn without looking at the state, so the processor can draw it ahead of time."""
    slot = below(rng, n_slots) if n_slots > 1 else 0
    outcome = state * per_state + slot * n_actions + action
    return successors[outcome], rewards[outcome], False


def step_by_alias(
    state: int,
    action: int,
    rng: Rng,
    n_actions: int,
    aliases: Aliases,
    successors: Indices,
    rewards: Numbers,
    noise: float,
) -> Outcome:
    outcome = draw(aliases, state * n_actions + action, rng)
    reward = rewards[outcome] + noise * normal(rng) if noise else rewards[outcome]
    return successors[outcome], reward, False


def follow_policy(state: int, rng: Rng, aliases: Aliases, actions: Indices) -> int:
    return actions[draw(aliases, state, rng)]


def follow_policy_probability(state: int, action: int, policy: Numbers) -> float:
    return policy[state, action]


def start_part(weights: Numbers) -> Part:
    aliases, starts = row_aliases(weights[None])
    return Part(draw_start, {"aliases": aliases, "starts": starts})


def step_part(model: Model) -> Part:
    if not model.reward_noise and (entries := even_slots(model)) is not None:
        return Part(
            step_evenly,
            {
                "n_slots": entries.shape[1],
                "per_state": entries[0].size,
                "n_actions": model.n_actions,
                "successors": model.successor[entries].ravel(),
                "rewards": model.reward[entries].ravel(),
            },
        )
    aliases, entries = alias_tables(model.offsets, model.probability)
    outcomes = {"successors": model.successor[entries], "rewards": model.reward[entries]}
    shape = {"n_actions": model.n_actions, "aliases": aliases}
    return Part(step_by_alias, {**shape, **outcomes, "noise": float(model.reward_noise)})


def policy_part(policy: Numbers) -> Part:
    """`policy` includes the row for `end`."""
    aliases, actions = row_aliases(policy)
    return Part(follow_policy, {"aliases": aliases, "actions": actions, "policy": policy})
