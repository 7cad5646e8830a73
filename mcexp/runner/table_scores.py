"""Compiled passes over a batch of learned tables."""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Flags, Floats
from mcexp.jit import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def compare_tables(
    values: Floats, visits: NDArray[np.int64], scored: Flags, truth: Floats, errors: Floats, coverage: Floats
) -> None:
    """For each flattened table: its RMS error and visited share over `scored`. All may share one truth."""
    for trial in range(len(values)):
        counts, exact = scored[trial % len(scored)], truth[trial % len(truth)]
        squares, visited, size = 0.0, 0, 0
        for k in range(len(counts)):
            squares += (values[trial, k] - exact[k]) ** 2 if counts[k] else 0.0
            visited += counts[k] & (visits[trial, k] > 0)
            size += counts[k]
        errors[trial], coverage[trial] = np.sqrt(squares / size), visited / size


@kernel
def add_fingerprints(words: NDArray[np.uint64], first: int, fingerprints: NDArray[np.uint64]) -> None:
    """Add a hash of each flattened table, whose words follow `first` others."""
    for trial in range(len(words)):
        fingerprint, factor = np.uint64(0), GOLDEN * np.uint64(2 * first + 1)
        for word in words[trial]:
            fingerprint += (word ^ (word >> np.uint64(32))) * factor
            factor += GOLDEN + GOLDEN
        fingerprints[trial] += fingerprint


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
    """The mean of Q over the start states and a policy's first step. All trials may share either."""
    for trial in range(len(q)):
        policy, chance, estimate = policies[trial % len(policies), 0], chances[trial % len(chances)], 0.0
        for k in range(len(starts)):
            value = total = 0.0
            for action in range(q.shape[2]):
                weight = policy[starts[k], action] if q.shape[2] > 1 else 1.0
                if weight > 0:
                    value += weight * q[trial, starts[k], action]
                    total += weight
            if chance[k] > 0:
                estimate += chance[k] * value / total
        estimates[trial] = estimate
