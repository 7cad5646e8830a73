"""Compiled passes over a batch of learned tables."""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats
from mcexp.jit import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def compare_tables(
    values: Floats,
    words: NDArray[np.uint64],
    visits: NDArray[np.int64],
    scored: NDArray[np.uint64],
    truth: Floats,
    errors: Floats,
    coverage: Floats,
    fingerprints: NDArray[np.uint64],
) -> None:
    """For each flattened table: its RMS error and visited share over `scored`, and a hash of its `words`."""
    for trial in range(len(values)):
        squares, visited = 0.0, 0
        for k in range(len(scored)):
            squares += (values[trial, scored[k]] - truth[k]) ** 2
            visited += visits[trial, scored[k]] > 0
        errors[trial], coverage[trial] = np.sqrt(squares / len(scored)), visited / len(scored)
        fingerprint, factor = np.uint64(0), GOLDEN
        for word in words[trial]:
            fingerprint += (word ^ (word >> np.uint64(32))) * factor
            factor += GOLDEN + GOLDEN
        fingerprints[trial] = fingerprint


@kernel
def follow_greedy(
    greedy: NDArray[np.int64],
    best: NDArray[np.int32],
    n_best: NDArray[np.int32],
    known: NDArray[np.int32],
    policies: Floats,
    changed: NDArray[np.bool_],
) -> None:
    """Bring `policies` (1 for each best action) up to date, where `known` was their `greedy` last time."""
    for trial in range(len(policies)):
        changed[trial] = False
        for state in range(policies.shape[1]):
            same = greedy[trial, state] == known[trial, state]
            if same and greedy[trial, state] >= 0:
                continue
            known[trial, state], row = greedy[trial, state], policies[trial, state]
            for k in range(n_best[trial, state]):
                same &= row[best[trial, state, k]] > 0
            if not same or row.sum() != n_best[trial, state]:
                changed[trial] = True
                for action in range(len(row)):
                    row[action] = 0.0
                for k in range(n_best[trial, state]):
                    row[best[trial, state, k]] = 1.0


@kernel
def start_estimates(q: Floats, policies: Floats, starts: NDArray[np.int64], chances: Floats, estimates: Floats) -> None:
    """The mean of Q over the start states and a policy: each trial's own, or one for all."""
    for trial in range(len(q)):
        policy, estimate = policies[trial % len(policies)], 0.0
        for k in range(len(starts)):
            value = total = 0.0
            for action in range(q.shape[2]):
                if policy[starts[k], action] > 0:
                    value += policy[starts[k], action] * q[trial, starts[k], action]
                    total += policy[starts[k], action]
            estimate += chances[k] * value / total
        estimates[trial] = estimate
