"""A target policy for a log, and a guess at its values. They may name what was never logged."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mcexp.arrays import sums_by
from mcexp.errors import McexpError
from mcexp.files import policies as choices
from mcexp.files.labels import LabelFinder, label_text, label_value
from mcexp.files.messages import listed, quoted
from mcexp.files.numpy_files import NUMPY_SUFFIXES
from mcexp.files.opening import known_suffix
from mcexp.files.policies import Choice
from mcexp.logs.columns import ROLES
from mcexp.logs.log import Log
from mcexp.offline.episodes import Policy as ByPair
from mcexp.text import counted

if TYPE_CHECKING:
    import pandas as pd

Policy = dict[str, dict[str, float]]
COLUMNS = {role: [*names, *ROLES.get(role, ROLES["target_prob"])] for role, names in choices.COLUMNS.items()}
ROUNDED = 2e-3  # probabilities in a log may have only three digits


def with_target(log: Log, source: "bytes | pd.DataFrame", name: str) -> tuple[Log, list[dict[str, float]]]:
    """The log with the target's probability of each logged action, and the target's actions in each state."""
    if log.action is None:
        raise McexpError(f"{log.name} has no action column to look up in {name}; add one, or a target_prob column")
    policy = _checked(_by_name(_read(source, name, log, COLUMNS)), name)

    named = list(dict.fromkeys(action for shares in policy.values() for action in shares))
    states, actions = _matched(log.states, list(policy)), _matched(log.actions, named)
    if not any(actions):
        logged = listed(map(label_text, log.actions), 4)
        raise McexpError(f"{name} has the actions {listed(named, 4)} and {log.name} has {logged}; use the same names")
    if (unlisted := np.array([not state for state in states])[log.state]).any():
        step = int(unlisted.argmax())
        state = quoted(label_text(log.states[log.state[step]]))
        raise McexpError(f"{log.name}, row {log.row(step)}: state {state} is not in {name}; give it an action there")

    pairs = zip(log.pairs.state.tolist(), log.pairs.action.tolist(), strict=True)
    per_pair = np.array([policy.get(states[s], {}).get(actions[a], 0.0) for s, a in pairs])
    log = replace(log, target=per_pair[log.pairs.of_step])
    wanted = {action for state in filter(None, states) for action, share in policy[state].items() if share}
    if unlogged := sorted(wanted.difference(actions)):
        log = log.noting(f"The target takes actions that the log never shows, so cannot value: {listed(unlogged)}.")
    return log, [policy.get(state, {}) for state in states]


def policy_by_pair(log: Log) -> ByPair:
    """The target's probability of each pair, as the log's steps give it. An untried pair's is left at 0."""
    assert log.target is not None
    pairs, chance = log.pairs, np.zeros(len(log.pairs.state))
    chance[pairs.of_step] = log.target
    mend = "this estimator needs a target that depends on the state alone; add what else it depends on to the state"
    if (differs := chance[pairs.of_step] != log.target).any() and (
        differs := abs(chance[pairs.of_step] - log.target) > ROUNDED
    ).any():
        raise McexpError(
            f"{log.name}, row {log.row(int(differs.argmax()))}: another row gives this state and action another "
            f"target probability, and {mend}"
        )
    totals = np.bincount(pairs.state, chance, len(log.states))
    if totals.max() > 1 + ROUNDED:
        state = quoted(label_text(log.states[int(totals.argmax())]))
        raise McexpError(f"{log.name}: the target's probabilities in state {state} sum to {totals.max():g}, and {mend}")
    return ByPair(pairs.state, chance / np.maximum(totals, 1)[pairs.state])


def with_q_hat(log: Log, source: "bytes | pd.DataFrame", name: str, policy: list[dict[str, float]] | None) -> Log:
    """The log with the guess for each step and each state. `policy` is the target, if a file gave it."""
    if log.action is None or log.target is None:
        return log  # which the estimator refuses
    table = _by_name(_read(source, name, log, choices.VALUE_COLUMNS))
    named = list(dict.fromkeys(action for values in table.values() for action in values))
    rows, actions = [table.get(state, {}) for state in _matched(log.states, list(table))], _matched(log.actions, named)
    pairs = list(zip(log.pairs.state.tolist(), log.pairs.action.tolist(), strict=True))
    q = np.array([rows[state].get(actions[action], np.nan) for state, action in pairs])
    tried = np.bincount(log.pairs.of_step, minlength=len(q)) > 0
    if np.isnan(q[tried]).all() or not all(np.isfinite([*values.values()]).all() for values in table.values()):
        raise McexpError(f"{name} gives no finite values to the states and actions of {log.name}; use the log's names")
    if missing := int(np.isnan(q[tried]).sum()):
        log = log.noting(f"{name} has no value for {counted(missing, 'logged pair')}; 0 is the guess there.")
    q = np.nan_to_num(q)

    if policy is not None:
        chosen = list(dict.fromkeys(action for shares in policy for action in shares))
        spelt = dict(zip(chosen, _matched(chosen, named), strict=True))
        v = [
            sum(p * row.get(spelt[a], 0.0) for a, p in shares.items()) for row, shares in zip(rows, policy, strict=True)
        ]
        return replace(log, q_hat=q[log.pairs.of_step], v_hat=np.array(v, float))
    by_pair = policy_by_pair(log)
    v_hat, known = (sums_by(by_pair.state, by_pair.chance * x, len(rows)) for x in (q, 1))
    tried_pairs = {(state, actions[action]) for state, action in compress(pairs, tried)}
    for state in np.flatnonzero(known < 1 - ROUNDED).tolist():
        rest = {value for action, value in rows[state].items() if (state, action) not in tried_pairs} or {0.0}
        if len(rest) > 1:
            raise McexpError(
                f"{log.name} does not show the target's probability of every action in state "
                f"{quoted(label_text(log.states[state]))}, which {name} needs; give the whole policy with --target FILE"
            )
        v_hat[state] += (1 - known[state]) * rest.pop()
    return replace(log, q_hat=q[log.pairs.of_step], v_hat=v_hat)


def _matched(labels: Sequence[Hashable], names: list[str]) -> list[str]:
    """Each label's name in the policy, or "". A name that no label has exactly may be spelt more loosely."""
    texts = list(map(label_text, labels))
    exact, spare = set(names), list(set(names).difference(texts))
    finder = LabelFinder(spare)

    def respelt(text: str) -> str:
        place = finder.by_name(text)
        return "" if place is None else spare[place]

    return [text if text in exact else respelt(text) for text in texts]


def _read(
    source: "bytes | pd.DataFrame", name: str, log: Log, columns: Mapping[str, Sequence[str]]
) -> Iterable[Choice]:
    path, of_values = Path(name).expanduser(), columns is choices.VALUE_COLUMNS
    suffix = known_suffix(name, choices.SUFFIXES) if isinstance(source, bytes) else None
    if suffix in choices.MAPPING_SUFFIXES:
        return choices.mapping_choices(path, of_values=of_values)
    if suffix in NUMPY_SUFFIXES:  # for logs whose states and actions are indices
        array = choices.policy_array(path, of_values=of_values)
        if array.ndim == 1:
            return [Choice(name, state, f"{action:.15g}", 1.0) for state, action in enumerate(array) if action != -1]
        return [Choice(name, state, action, float(array[state, action])) for state, action in np.ndindex(array.shape)]
    logged = list(map(label_text, log.actions))
    return choices.sheet_choices(source, name, logged, LabelFinder(logged).by_name, columns=columns, more_actions=True)


def _by_name(found: Iterable[Choice]) -> Policy:
    policy: Policy = defaultdict(dict)
    for choice in found:
        state, action = str(choice.state), label_text(label_value(choice.action))
        if action in policy[state]:
            raise McexpError(
                f"{choice.place}: action {quoted(action)} is given twice in state {quoted(state)}; keep one"
            )
        policy[state][action] = choice.number
    return dict(policy)


def _checked(given: Policy, name: str) -> Policy:
    """A row of zeros, as terminal states often have, says nothing."""
    policy = {state: shares for state, shares in given.items() if any(shares.values())}
    for state, shares in policy.items():
        if problem := choices.not_probabilities(min(shares.values()), sum(shares.values())):
            raise McexpError(f"{name}: the probabilities in state {quoted(state)} {problem}; make them sum to 1")
    return policy
