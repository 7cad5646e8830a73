"""A target policy for a log. Unlike a task's, it may name states and actions that were never logged."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mcexp.errors import McexpError
from mcexp.files import policies as choices
from mcexp.files.labels import LabelFinder, label_text, label_value
from mcexp.files.messages import listed, quoted
from mcexp.files.numpy_files import NUMPY_SUFFIXES
from mcexp.files.opening import known_suffix
from mcexp.files.policies import Choice
from mcexp.logs.columns import ROLES
from mcexp.logs.log import Log

if TYPE_CHECKING:
    import pandas as pd

Policy = dict[str, dict[str, float]]
COLUMNS = {role: [*names, *ROLES.get(role, ROLES["target_prob"])] for role, names in choices.COLUMNS.items()}


def with_target(log: Log, source: "bytes | pd.DataFrame", name: str) -> Log:
    """The log with the target's probability of each logged action."""
    if log.action is None:
        raise McexpError(f"{log.name} has no action column to look up in {name}; add one, or a target_prob column")
    policy = _checked(_read(source, name, log), name)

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
        return log.noting(f"The target takes actions that the log never shows, so cannot value: {listed(unlogged)}.")
    return log


def _matched(labels: Sequence[Hashable], names: list[str]) -> list[str]:
    """Each label's name in the policy, or "". A name that no label has exactly may be spelt more loosely."""
    texts = list(map(label_text, labels))
    exact, spare = set(names), list(set(names).difference(texts))
    finder = LabelFinder(spare)

    def respelt(text: str) -> str:
        place = finder.by_name(text)
        return "" if place is None else spare[place]

    return [text if text in exact else respelt(text) for text in texts]


def _read(source: "bytes | pd.DataFrame", name: str, log: Log) -> Iterable[Choice]:
    path = Path(name).expanduser()
    suffix = known_suffix(name, choices.SUFFIXES) if isinstance(source, bytes) else None
    if suffix in choices.MAPPING_SUFFIXES:
        return choices.mapping_choices(path)
    if suffix in NUMPY_SUFFIXES:  # for logs whose states and actions are indices
        array = choices.policy_array(path)
        if array.ndim == 1:
            return [Choice(name, state, f"{action:.15g}", 1.0) for state, action in enumerate(array)]
        return [Choice(name, state, action, array[state, action]) for state, action in np.argwhere(array).tolist()]
    logged = list(map(label_text, log.actions))
    return choices.sheet_choices(source, name, logged, LabelFinder(logged).by_name, columns=COLUMNS, more_actions=True)


def _checked(found: Iterable[Choice], name: str) -> Policy:
    policy: Policy = defaultdict(dict)
    for choice in found:
        state, action = str(choice.state), label_text(label_value(choice.action))
        if action in policy[state]:
            raise McexpError(
                f"{choice.place}: action {quoted(action)} is given twice in state {quoted(state)}; keep one"
            )
        policy[state][action] = choice.number
    for state, shares in policy.items():
        if problem := choices.not_probabilities(min(shares.values()), sum(shares.values())):
            raise McexpError(f"{name}: the probabilities in state {quoted(state)} {problem}; make them sum to 1")
    return dict(policy)
