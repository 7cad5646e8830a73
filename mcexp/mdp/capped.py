"""Exact returns within the episode cap: what endless rollouts would average to."""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats
from mcexp.jit import kernel
from mcexp.mdp.model import Model

Unsigned = NDArray[np.uint32]  # unsigned, so that compiled code does not test for negative indices

NEGLIGIBLE = 1e-16  # a share of a float that cannot change it
SAME_SHAPE = 1e-14  # two distributions this close differ by rounding alone
HARMLESS = 1e-11  # the share of the return that such a difference may be worth
STRIDE = 12  # steps between looks at the distribution; most loops' lengths divide it


class CappedReturns:
    """Scores policies on one model. Calls are independent, so threads may share it."""

    def __init__(self, model: Model, gamma: float, max_steps: int) -> None:
        self._model, self._gamma, self._max_steps = model, float(gamma), int(max_steps)
        self._starts = np.flatnonzero(model.start)
        self._table = model.offsets, model.successor, model.probability, model.mean_reward

    def __call__(self, weights: NDArray) -> Floats:
        """The expected return from the start for each `weights[policy, state, action]`, in any scale."""
        model = self._model
        weights = np.ascontiguousarray(weights, dtype=np.float64)
        if weights.shape[1:] != model.legal.shape:
            raise ValueError(f"weights of shape {weights.shape} do not fit a model of {model.legal.shape}")
        returns = np.empty(len(weights))
        _score(
            weights,
            *self._table,
            model.start,
            self._starts,
            self._gamma,
            self._max_steps,
            np.full((3, model.n_states), -1, dtype=np.int64),
            np.empty((2, len(model.successor)), dtype=np.uint32),
            np.empty(len(model.successor)),
            np.empty((5, model.n_states)),
            returns,
        )
        return returns


@kernel
def _score(
    weights: Floats,
    offsets: NDArray[np.int64],
    successor: NDArray[np.int32],
    probability: Floats,
    mean_reward: Floats,
    start: Floats,
    starts: NDArray[np.int64],
    gamma: float,
    max_steps: int,
    numbering: NDArray[np.int64],
    edges: Unsigned,
    flow: Floats,
    vectors: Floats,
    returns: Floats,
) -> None:
    """Reduce each policy to a Markov chain over the states that it reaches, and run that chain."""
    n_states, n_actions = mean_reward.shape
    states, node_of, edge_into = numbering[0], numbering[1], numbering[2]
    source, target, reward, mass = edges[0], edges[1], vectors[0], vectors[1]
    for policy in range(len(weights)):
        n_nodes = n_edges = node = int(np.int64(0))  # a literal 0 would compile the callee thrice
        for state in starts:
            states[n_nodes], node_of[state], mass[n_nodes] = state, n_nodes, start[state]
            n_nodes += 1
        while node < n_nodes:
            state, first_edge = states[node], n_edges
            total = reward[node] = 0.0
            for action in range(n_actions):
                pair = state * n_actions + action
                if weights[policy, state, action] > 0 and offsets[pair + 1] > offsets[pair]:
                    total += weights[policy, state, action]
            for action in range(n_actions):
                if not weights[policy, state, action] > 0:
                    continue
                pair, chance = state * n_actions + action, weights[policy, state, action] / total
                reward[node] += chance * mean_reward[state, action]
                for outcome in range(offsets[pair], offsets[pair + 1]):
                    following = successor[outcome]
                    if following == n_states:
                        continue
                    if node_of[following] < 0:
                        states[n_nodes], node_of[following], mass[n_nodes] = following, n_nodes, 0.0
                        n_nodes += 1
                    if edge_into[following] < first_edge:
                        source[n_edges], target[n_edges], flow[n_edges] = node, node_of[following], 0.0
                        edge_into[following] = n_edges
                        n_edges += 1
                    flow[edge_into[following]] += gamma * chance * probability[outcome]
            node += 1
        returns[policy] = _run_chain(n_nodes, n_edges, source, target, flow, vectors, max_steps)
        for node in range(n_nodes):
            node_of[states[node]] = edge_into[states[node]] = -1


@kernel
def _run_chain(
    n_nodes: int, n_edges: int, source: Unsigned, target: Unsigned, flow: Floats, vectors: Floats, steps: int
) -> float:
    """Push the discounted start distribution forward, a window of steps at a time, and add up its rewards."""
    reward, mass, pushed, before, visits = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    largest = collected = 0.0
    for node in range(n_nodes):
        largest = max(largest, abs(reward[node]))
        pushed[node] = 0.0
    remaining, windows = 1.0, 0
    while remaining * largest * steps > NEGLIGIBLE * abs(collected) and remaining > 1e-200:
        window = STRIDE * (1 + windows // 4)  # growing, so that a loop of any length is found
        window = window if window < steps else steps
        windows += 1
        steps -= window
        for node in range(n_nodes):
            before[node], visits[node] = mass[node], 0.0
        for _ in range(window):
            for edge in range(n_edges):
                pushed[target[edge]] += flow[edge] * mass[source[edge]]
            for node in range(n_nodes):
                visits[node] += mass[node]
                mass[node], pushed[node] = pushed[node], 0.0

        gain = earlier = remaining = 0.0
        for node in range(n_nodes):
            gain += visits[node] * reward[node]
            earlier += before[node]
            remaining += mass[node]
        collected += gain

        # A distribution that has only shrunk will do the same in every later window: a geometric series.
        ratio, mismatch = remaining / earlier, 0.0
        for node in range(n_nodes):
            mismatch += abs(mass[node] - ratio * before[node])
        # A trickle that is lost in rounding still matters if it is on its way to a huge reward.
        if mismatch <= SAME_SHAPE * remaining and mismatch * largest <= HARMLESS * max(abs(collected), 1.0):
            shrunk, series = 1.0, 0.0
            while steps >= window and shrunk > 1e-30:
                shrunk *= ratio
                series += shrunk
                steps -= window
            collected += gain * series
            remaining *= shrunk
            for node in range(n_nodes):
                mass[node] *= shrunk
    return collected
