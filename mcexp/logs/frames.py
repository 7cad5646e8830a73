"""An estimate as DataFrames, with the labels in a natural order."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mcexp.arrays import Indices
from mcexp.files.labels import label_text
from mcexp.logs.estimate import Estimate
from mcexp.logs.log import Log

MOST_Q_COLUMNS = 100
MOST_Q_CELLS = 20_000_000
_DIGITS = re.compile(r"((?:(?<!\w)-)?\d+(?:\.\d+)?)")


def state_frame(estimate: Estimate) -> pd.DataFrame:
    """A row per state. Where the log has actions: the greedy one, and a column `q_ACTION` for each."""
    log = estimate.log
    columns: dict[str, Any] = {"state": _objects(log.states), **estimate.statistics(estimate.states)}
    if log.action is not None:
        pairs, q, actions = log.pairs, estimate.values(estimate.pairs).value, natural_order(log.actions)
        known = np.flatnonzero(~np.isnan(q))
        best_last = known[np.lexsort((-actions.argsort()[pairs.action[known]], q[known], pairs.state[known]))]
        best = best_last[np.diff(pairs.state[best_last], append=-1) != 0]
        columns["greedy_action"] = np.full(len(log.states), None)
        columns["greedy_action"][pairs.state[best]] = _objects(log.actions)[pairs.action[best]]
        if len(actions) <= min(MOST_Q_COLUMNS, MOST_Q_CELLS // len(log.states)):
            table = np.full((len(actions), len(log.states)), np.nan)
            table[pairs.action, pairs.state] = q
            columns |= {f"q_{label_text(log.actions[action])}": table[action] for action in actions}
    return _frame(columns, natural_order(log.states))


def pair_frame(estimate: Estimate) -> pd.DataFrame:
    """A row per state and action."""
    log, pairs = estimate.log, estimate.log.pairs
    labels = {"state": _objects(log.states)[pairs.state], "action": _objects(log.actions)[pairs.action]}
    return _frame(labels | estimate.statistics(estimate.pairs), pair_order(log))


def pair_order(log: Log) -> Indices:
    actions, states = natural_order(log.actions).argsort(), natural_order(log.states).argsort()
    return np.lexsort((actions[log.pairs.action], states[log.pairs.state]))


def with_text_labels(frame: pd.DataFrame) -> pd.DataFrame:
    labels = frame.columns.intersection(["state", "action", "greedy_action"])
    return frame.assign(**{name: frame[name].map(label_text, na_action="ignore") for name in labels})


def natural_order(labels: Sequence[Hashable]) -> Indices:
    """Indices that put `s2` before `s10`, and `-2` before `-1`."""
    if all(type(label) is int for label in labels):
        return np.argsort(np.array(labels))

    def key(place: int) -> tuple[list[Any], str]:
        text = label_text(labels[place])
        parts: list[Any] = _DIGITS.split(text.casefold())
        parts[1::2] = map(float, parts[1::2])
        return parts, text

    return np.array(sorted(range(len(labels)), key=key), np.int64)


def _objects(labels: Sequence[Hashable]) -> NDArray[Any]:
    return np.fromiter(labels, object, len(labels))


def _frame(columns: dict[str, Any], order: Indices) -> pd.DataFrame:
    visited = order[columns["count"][order] > 0]
    return pd.DataFrame({name: column[visited] for name, column in columns.items()}).infer_objects()
