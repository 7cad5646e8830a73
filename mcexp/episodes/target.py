"""A target policy for a log. Unlike a task's, it may name states and actions that were never logged."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mcexp.envs.inputs import YAML_SUFFIXES, about, read_arrays, read_yaml, yaml_mapping, yaml_name, yaml_number
from mcexp.episodes.columns import ROLES
from mcexp.episodes.log import Log
from mcexp.errors import McexpError
from mcexp.mdp.builder import SUM_TOLERANCE
from mcexp.tabular.cells import label_text, label_value, loose_key
from mcexp.tabular.reading import parse_table
from mcexp.tabular.table import listed, name_key, quoted

if TYPE_CHECKING:
    import pandas as pd

Choices = Iterable[tuple[str, str, float]]  # state, action, probability
Policy = dict[str, dict[str, float]]
COLUMNS = {
    "state": ROLES["state"],
    "action": [*ROLES["action"], "greedy_action"],
    "probability": ["p", "prob", "target_prob", *ROLES["target_prob"]],
}


def with_target(log: Log, source: "bytes | pd.DataFrame", name: str) -> Log:
    """The log with the target's probability of each logged action."""
    if log.action is None:
        raise McexpError(f"{log.name} has no action column to look up in {name}; add one, or a target_prob column")
    suffix = Path(name).suffix.lower()
    if suffix in (".npy", ".npz"):
        policy = _checked(_from_array(Path(name).expanduser()), name)
    elif suffix in (*YAML_SUFFIXES, ".json"):
        policy = _checked(_from_mapping(Path(name).expanduser()), name)
    else:
        policy = _checked(_from_table(source, name, log), name)

    named = list(dict.fromkeys(action for choices in policy.values() for action in choices))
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
    texts, exact = list(map(label_text, labels)), set(names)
    spare = defaultdict(list)
    for name in exact.difference(texts):
        spare[loose_key(name)].append(name)
    alike = {key: names[0] for key, names in spare.items() if len(names) == 1}
    return [text if text in exact else alike.get(loose_key(text), "") for text in texts]


def _checked(choices: Choices, name: str) -> Policy:
    policy: Policy = defaultdict(dict)
    for state, action, probability in choices:
        if action and not np.isnan(probability):
            if action in policy[state]:
                raise McexpError(f"{name} has action {quoted(action)} twice in state {quoted(state)}; keep one")
            policy[state][action] = probability
    for state, shares in policy.items():
        total = sum(shares.values())
        if min(shares.values()) < 0 or not abs(total - 1) <= SUM_TOLERANCE:
            problem = "include a negative one" if min(shares.values()) < 0 else f"sum to {total:.9g}"
            raise McexpError(f"{name}: the probabilities in state {quoted(state)} {problem}; make them sum to 1")
    return dict(policy)


def _from_table(source: "bytes | pd.DataFrame", name: str, log: Log) -> Iterator[tuple[str, str, float]]:
    """`state,action`, `state,action,probability`, or `state` and a column for each action."""
    logged = list(map(label_text, log.actions))
    table = parse_table(source, name, {**COLUMNS, "": logged})
    titles = [title for title in table.grid.header if title]
    of_actions = [title for title in titles if name_key(title) in set(map(name_key, logged))]
    table = replace(table, chosen={"": of_actions})  # so that an action called A is no action column
    is_long = table.has("action")
    if not table.has("state"):  # the state spans the other columns
        used = [table.title(role) for role in ("action", "probability") if table.has(role)] if is_long else of_actions
        table = replace(table, chosen={**table.chosen, "state": [title for title in titles if title not in used]})
    states = table.texts("state")
    if is_long:
        shares = table.numbers("probability").tolist() if table.has("probability") else repeat(1.0)
        yield from zip(states, table.texts("action", optional=True), shares, strict=False)
    elif not of_actions:
        raise McexpError(f"{name} has no action column, nor one for each action; start it with state,action")
    else:
        for title in titles:
            if title not in table.chosen.get("state", [table.title("state")]):
                numbers = replace(table, chosen={"": [title]}).numbers("", optional=True)
                yield from zip(states, repeat(label_text(label_value(title))), numbers.tolist())


def _from_mapping(path: Path) -> Choices:
    """`STATE: ACTION`, or `STATE: {ACTION: PROBABILITY, ...}`."""
    root, choices = read_yaml(path), []
    with about(path):
        for state, node in yaml_mapping(root).items():
            if node.id == "mapping":
                choices += [(state, action, yaml_number(share)) for action, share in yaml_mapping(node).items()]
            else:
                choices.append((state, yaml_name(node), 1.0))
    return choices


def _from_array(path: Path) -> Choices:
    """For logs whose states and actions are indices."""
    array, *others = read_arrays(path).values()
    if others or array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise McexpError(f"{path} is not one array of actions or probabilities; save the policy alone")
    if array.ndim == 1:
        return [(str(state), label_text(label_value(action)), 1.0) for state, action in enumerate(array)]
    return [(str(s), str(a), float(array[s, a])) for s, a in np.argwhere(array).tolist()]
