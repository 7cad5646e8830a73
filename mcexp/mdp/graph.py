"""What can follow what, whatever the probabilities. `allowed[state, action]` marks the actions in use."""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Flags, Indices
from mcexp.jit import kernel
from mcexp.mdp.model import Model

EDGES_AT_ONCE = 200_000


def reachable(model: Model, allowed: Flags) -> Flags:
    """The non-terminal states that can be visited from the start."""
    origin, successor = _edges(model, allowed)
    return _spread(origin, successor, np.append(model.start == 0, True))[:-1] >= 0


def distance(model: Model, allowed: Flags, goal: Flags, *, or_end: bool = False) -> Indices:
    """The fewest steps in which each state can reach `goal`, or with `or_end` the end; -1 if it cannot."""
    origin, successor = _edges(model, allowed)
    return _spread(successor, origin, ~np.append(goal, or_end))[:-1]


def leads_to(origin: Indices, successor: Indices, goal: Flags) -> Flags:
    """The nodes of any graph from which its edges reach `goal`."""
    return _spread(successor, origin, ~goal) >= 0


def endless(model: Model, allowed: Flags, exits: Flags | None = None) -> Flags:
    """The states from which neither the end nor any of `exits` can be reached."""
    goal = model.terminal if exits is None else model.terminal | exits
    return distance(model, allowed, goal, or_end=True) < 0


def rewarding(model: Model, allowed: Flags) -> Flags:
    """The states from which a reward may still lie ahead."""
    return distance(model, allowed, (allowed & (model.mean_reward != 0)).any(axis=1)) >= 0


def terminating(model: Model, policies: Flags) -> Flags:
    """Which of `policies[policy, state, action]` surely end from the start, searched side by side as one graph."""
    nodes, ends = model.end + 1, np.empty(len(policies), dtype=bool)
    together = max(1, EDGES_AT_ONCE // max(len(model.pair), nodes))
    for first in range(0, len(policies), together):
        group = np.asarray(policies[first : first + together], dtype=bool)
        policy, outcome = np.divmod(np.flatnonzero(group.reshape(len(group), -1)[:, model.pair]), len(model.pair))
        origin, successor = policy * nodes + model.origin[outcome], policy * nodes + model.successor[outcome]
        met = _spread(origin, successor, np.tile(np.append(model.start == 0, True), len(group))) >= 0
        stuck = _spread(successor, origin, np.tile(np.arange(nodes) != model.end, len(group))) < 0
        ends[first : first + together] = ~(met & stuck).reshape(-1, nodes).any(axis=1)
    return ends


def sustainable(model: Model, allowed: Flags) -> Flags:
    """The allowed pairs after which, whatever happens, the episode can go on with allowed pairs alone."""
    allowed = allowed & model.legal
    states, actions = np.nonzero(allowed)
    used = allowed.ravel()[model.pair]
    # States and pairs are both nodes. A pair falls with any of its successors, a state with all its pairs.
    first_pair = model.end + 1
    node_of_pair = first_pair + np.cumsum(allowed) - 1
    source = np.concatenate([model.successor[used], first_pair + np.arange(len(states))])
    target = np.concatenate([node_of_pair[model.pair[used]], states])
    needed = np.concatenate([allowed.sum(axis=1), np.ones(1 + len(states), dtype=int)])
    allowed[states, actions] = _spread(source, target, needed)[first_pair:] < 0
    return allowed


def surely_ending(model: Model, allowed: Flags) -> Flags:
    """The allowed pairs after which the episode can be ended with probability 1."""
    while True:
        allowed = sustainable(model, allowed)
        stuck = endless(model, allowed)
        if not allowed[stuck].any():
            return allowed
        allowed[stuck] = False


def _edges(model: Model, allowed: Flags) -> tuple[Indices, Indices]:
    used = np.asarray(allowed, dtype=bool).ravel()[model.pair]
    return model.origin[used], model.successor[used]


def _spread(source: NDArray, target: NDArray, needed: NDArray) -> Indices:
    """The round in which each node fires, or -1. It fires once `needed` of the edges into it have."""
    depth, last_edge, queue = np.full((3, len(needed)), -1, dtype=np.int32)
    edges = [nodes.astype(np.int32, copy=False) for nodes in (source, target)]
    _breadth_first(*edges, needed.astype(np.int32), depth, last_edge, np.empty_like(edges[0]), queue)
    return depth


@kernel
def _breadth_first(
    source: Indices,
    target: Indices,
    needed: Indices,
    depth: Indices,
    last_edge: Indices,
    previous_edge: Indices,
    queue: Indices,
) -> None:
    for edge in range(len(source)):
        previous_edge[edge] = last_edge[source[edge]]
        last_edge[source[edge]] = edge
    head = tail = 0
    for node in range(len(needed)):
        if needed[node] == 0:
            depth[node] = 0
            queue[tail] = node
            tail += 1
    while head < tail:
        node = queue[head]
        head += 1
        edge = last_edge[node]
        while edge >= 0:
            reached = target[edge]
            needed[reached] -= 1
            if needed[reached] == 0:
                depth[reached] = depth[node] + 1
                queue[tail] = reached
                tail += 1
            edge = previous_edge[edge]
