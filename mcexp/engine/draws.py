"""Tables of probabilities as parts of the loop: a model's `reset` and `step`, and a fixed policy.

Where each trial has a task of its own, their tables are stacked, `stride` rows apart. Otherwise the stride is 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats, Indices
from mcexp.engine.agent import Agent, action_value, legal_actions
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


def draw_start(rng: Rng, _trial: int, stride: int, aliases: Aliases, starts: Indices) -> int:
    word = bits(rng)
    return starts[draw(aliases, _trial * stride, word) if len(aliases.cutoffs) > 1 else 0]


def step_evenly(
    state: int, action: int, rng: Rng, n_slots: int, n_actions: int, per_state: int, outcomes: Records
) -> Transition:
    """The slot is drawn without looking at the state, so the processor can draw it ahead of time."""
    row = state * per_state + below(rng, n_slots) * n_actions
    outcome = span(outcomes, row, row + n_actions)[action]
    return outcome.successor, outcome.reward, False


def step_by_alias(
    state: int,
    action: int,
    rng: Rng,
    _trial: int,
    stride: int,
    n_actions: int,
    aliases: Aliases,
    outcomes: Records,
    noise: Floats,
) -> Transition:
    number = draw(aliases, _trial * stride + state * n_actions + action, bits(rng))
    # Fetching both of the slot's successors does not have to wait for the choice between them.
    kept, alias = outcomes[number & ~1].successor, outcomes[number | 1].successor
    reward = outcomes[number].reward
    if len(noise) and noise[number]:
        reward += noise[number] * normal(rng)
    return kept + (alias - kept) * (number & 1), reward, False


def follow_policy(state: int, rng: Rng, _trial: int, stride: int, aliases: Aliases, actions: Indices) -> int:
    word = bits(rng)
    if len(aliases.offsets) == 2:  # one row serves every state, so the processor can draw ahead of time
        slot, rest = scale_bits(word, len(aliases.cutoffs))
        return actions[2 * slot + (rest >= aliases.cutoffs[slot])]
    return actions[draw(aliases, _trial * stride + state, word)]


def follow_masked_policy(state: int, rng: Rng, aliases: Aliases, actions: Indices, policy: Floats) -> int:
    """`policy` may have lost actions since `aliases` were made. Drawing again for those shares out their chance."""
    action = follow_policy(state, rng, 0, 0, aliases, actions)
    if policy[state, action] == 0:
        mark = uniform(rng)
        for other in range(policy.shape[1]):
            if policy[state, other] > 0 and mark >= 0:
                action, mark = other, mark - policy[state, other]
    return action


def follow_policy_probability(state: int, action: int, _trial: int, stride: int, policy: Floats) -> float:
    return policy[_trial * stride + state, action]


def follow_policy_expectation(agent: Agent, state: int, _trial: int, stride: int, policy: Floats) -> float:
    value = 0.0
    for action in legal_actions(agent, state):
        value += policy[_trial * stride + state, action] * action_value(agent, state, action)
    return value


def start_part(weights: Sequence[Floats]) -> Part:
    aliases, starts = row_aliases(np.array(weights))
    return Part(draw_start, {"stride": _stride(weights, 1), "aliases": aliases, "starts": starts})


def step_part(models: Sequence[Model], varies: bool) -> Part:
    """A task that varies is always drawn from by alias, so that one kernel serves all its models."""
    function: Callable[..., Transition]
    model = _stacked(models)
    if not (varies or model.reward_noise.any()) and (slots := even_slots(model)) is not None:
        function, entries = step_evenly, slots.ravel()
        layout: dict[str, Any] = {"n_slots": slots.shape[1], "per_state": slots[0].size}
    else:
        aliases, entries = alias_tables(model.offsets, model.probability)
        noise = model.reward_noise[entries] if model.reward_noise.any() else np.zeros(0)
        stride = _stride(models, model.n_states * model.n_actions)
        function, layout = step_by_alias, {"stride": stride, "aliases": aliases, "noise": noise}
    outcomes = np.empty(len(entries), OUTCOME)
    outcomes["successor"], outcomes["reward"] = model.successor[entries], model.reward[entries]
    return Part(function, {**layout, "n_actions": model.n_actions, "outcomes": outcomes})


def policy_part(policies: Sequence[Floats]) -> Part:
    """Each policy includes the row for `end`."""
    policy, stride = np.concatenate(policies), _stride(policies, len(policies[0]))
    acted_on = np.concatenate([rows[:-1][rows[:-1].any(axis=1)] for rows in policies])
    aliases, actions = row_aliases(acted_on[:1] if (acted_on == acted_on[:1]).all() else policy)
    return Part(follow_policy, {"stride": stride, "aliases": aliases, "actions": actions, "policy": policy})


def _stride(stacked: Sequence[Any], rows: int) -> int:
    return rows if len(stacked) > 1 else 0


def _stacked(models: Sequence[Model]) -> Model:
    """The outcomes of all the models, one after another. It is good only for drawing from."""
    if len(models) == 1:
        return models[0]
    columns = {name: [getattr(model, name) for model in models] for name in ("probability", "successor", "reward")}
    columns["reward_noise"] = [m.reward_noise if len(m.reward_noise) else np.zeros(len(m.reward)) for m in models]
    counts = np.concatenate([np.diff(model.offsets) for model in models])
    joined: dict[str, Any] = {name: np.concatenate(column) for name, column in columns.items()}
    return replace(models[0], offsets=np.append(0, counts.cumsum()), **joined)
