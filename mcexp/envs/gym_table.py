"""Gymnasium's transition tables as models, with readable labels for its own toy-text environments."""

from collections.abc import Hashable, Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcexp.envs.grids import cells, grid_layout
from mcexp.errors import McexpError
from mcexp.mdp.builder import build_model
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.model import Model
from mcexp.mdp.task import Masks, Task, allowed_by

STANDS = ("R", "G", "Y", "B")


@dataclass(frozen=True)
class Labels:
    states: Sequence[Hashable]
    actions: Sequence[Hashable]
    layout: Layout | None = None


def table_task(env: Any, labels: Labels, gamma: float, max_steps: int, masks: Masks | None = None) -> Task:
    return Task(table_model(env, labels, masks or {}), labels.states, labels.actions, gamma, max_steps, labels.layout)


def outcomes(env: Any, state: int, action: int) -> Sequence[Sequence[Any]]:
    """`P[state][action]`. A goal's rows may be left out, since no episode uses them."""
    try:
        listed = env.P[state][action]
    except LookupError:
        return []
    if not isinstance(listed, Iterable) or any(
        not isinstance(outcome, Sized) or len(outcome) != 4 for outcome in listed
    ):
        raise McexpError(f"P[{state}][{action}] must list (probability, next state, reward, terminated)")
    return list(listed)


def table_model(env: Any, labels: Labels, masks: Masks) -> Model:
    n_states, n_actions = len(labels.states), len(labels.actions)
    first_state, first_action = int(env.observation_space.start), int(env.action_space.start)
    rows = [
        (state, action, *outcome)
        for state in range(n_states)
        for action in range(n_actions)
        for outcome in outcomes(env, first_state + state, first_action + action)
    ]
    state, action, probability, following, reward, terminated = np.array(rows, dtype=np.float64).T
    following, ends = following.astype(int) - first_state, terminated != 0
    start = np.asarray(env.initial_state_distrib, dtype=np.float64)

    # A goal has rows of its own in P, which no episode uses. It is known by how it is entered.
    states = np.arange(n_states)
    ended_in = np.isin(states, following[ends])
    continued_in = np.isin(states, following[~ends & (following != state)])
    kept = allowed_by(masks, n_states, n_actions)[state.astype(int), action.astype(int)]
    return build_model(
        labels.states,
        labels.actions,
        state=state[kept],
        action=action[kept],
        probability=probability[kept],
        successor=np.where(ends, n_states, following)[kept],
        reward=reward[kept],
        start=start,
        terminal=ended_in & ~continued_in & (start == 0),
    )


def lake_labels(env: Any) -> Labels:
    marks = [b"".join(row).decode().replace("F", ".") for row in env.desc]
    actions = ["left", "down", "right", "up"]
    return Labels(cells(marks), actions, grid_layout(marks, actions))


def cliff_labels(env: Any) -> Labels:
    height, width = env.shape
    marks = ["." * width] * (height - 1) + ["S" + "H" * (width - 2) + "G"]
    actions = ["up", "right", "down", "left"]
    return Labels(cells(marks), actions, grid_layout(marks, actions))


def taxi_labels(env: Any) -> Labels:
    """States are (row, column, passenger, destination)."""
    places = (*STANDS, "taxi")
    decoded = (env.decode(state) for state in range(env.observation_space.n))
    states = [(row, column, places[passenger], STANDS[goal]) for row, column, passenger, goal in decoded]
    stands = dict(zip(env.locs, STANDS, strict=True))
    marks = ["".join(stands.get((row, column), ".") for column in range(5)) for row in range(5)]
    walls = np.argwhere(env.desc[1:-1, 2:-1:2] == b"|").tolist()

    def panel(passenger: int, goal: int, title: str) -> Panel:
        grid = [[env.encode(row, column, passenger, goal) for column in range(5)] for row in range(5)]
        return Panel(grid, title, marks, walls)

    # One fetch from each stand and one ride to each: the other fetches differ only in what follows.
    fetches = [panel(n, (n + 1) % 4, f"fetch at {STANDS[n]} for {STANDS[(n + 1) % 4]}") for n in range(4)]
    rides = [panel(4, n, f"ride to {STANDS[n]}") for n in range(4)]
    layout = Layout(fetches + rides, ["↓", "↑", "→", "←", "P", "D"])
    return Labels(states, ["south", "north", "east", "west", "pickup", "dropoff"], layout)
