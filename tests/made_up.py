"""Results with chosen numbers, so that analysis is tested without training."""

import numpy as np
import pandas as pd

from mcexp.mdp.layout import Layout, Panel
from mcexp.result import Reference, Result


def made_up(finals=(0.4, 0.5, 0.6), *, states=3, actions=2, layout=None, goal="control", exact=True, settings=None):
    """A run whose trials end at `finals`. `settings` maps dotted keys to values; None removes a key."""
    finals = np.asarray(finals, dtype=float)
    trials, checkpoints = len(finals), 10
    config = {
        "env": {"name": "lake", "gamma": 0.99, "max_steps": 100},
        "algorithm": {"name": "mc", "goal": goal, "ties": "random"},
        "seed": 0,
        "trials": trials,
        "episodes": 1000,
        "checkpoints": checkpoints,
        "spacing": "even",
    }
    for key, value in (settings or {}).items():
        group, _, name = key.rpartition(".")
        home = config.setdefault(group, {}) if group else config
        home.pop(name, None) if value is None else home.update({name: value})

    shared = np.linspace(0.1, 1, checkpoints) * config.get("steps", config.get("episodes"))
    pace = 5 + np.arange(trials)[:, None] % 3
    episode, steps = (shared // pace, shared + 0 * pace) if "steps" in config else (shared + 0 * pace, shared * pace)
    curve = finals[:, None] * np.linspace(0.1, 1, checkpoints) ** 0.5
    if goal == "control":
        metrics = {"greedy_return": curve, "regret": 1 - curve} if exact else {"rollout_return": curve}
    else:
        metrics = {"value_rmse": curve[:, :] / np.linspace(0.1, 1, checkpoints)} if exact else {}
        metrics["start_value"] = curve
    columns = {
        "trial": np.arange(trials).repeat(checkpoints),
        "episode": episode.round().astype(int),
        "steps": steps.round().astype(int),
    }

    rng = np.random.default_rng(0)
    true_q = np.linspace(0, 1, states)[:, None] + 0.1 * rng.random((states, actions))
    q = true_q + 0.02 * rng.standard_normal((trials, states, actions))
    control = goal == "control"
    returns = {"optimal_return": 1.0, "optimal_policy_return": 0.98, "random_return": 0.0} if control else {}
    reference = Reference(start_value=1.0, v=true_q.max(axis=1), q=true_q, **returns) if exact else Reference()
    return Result(
        config=config,
        states=list(range(states)),
        actions=[f"a{action}" for action in range(actions)],
        q=q if control else None,
        v=None if control else q.max(axis=2),
        visits=np.ones(q.shape if control else q.shape[:2], dtype=np.int64),
        curves=pd.DataFrame({name: column.ravel() for name, column in {**columns, **metrics}.items()}),
        fingerprints=np.zeros((trials, checkpoints), dtype=np.uint64),
        terminal=np.zeros(states, dtype=bool),
        reference=reference,
        layout=layout,
    )


def grid(rows, columns, symbols="←↓→↑", **fields):
    return Layout([Panel(np.arange(rows * columns).reshape(rows, columns).tolist())], list(symbols), **fields)


def card_chart():
    panels = [
        Panel(states.tolist(), title) for states, title in zip(np.arange(200).reshape(2, 10, 10), "AB", strict=True)
    ]
    labels = {"row_labels": [str(n) for n in range(21, 11, -1)], "column_labels": [*"A23456789", "10"]}
    return Layout(panels, ["H", "S"], row_title="Sum", column_title="Dealer", **labels)
