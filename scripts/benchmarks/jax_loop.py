"""The peer in JAX: first-visit control over a table, with `vmap` over trials and `scan` over steps.

Run as a script, on one core; prints steps per CPU-second on the slippery 4x4 lake.
"""

import os
import time

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import gymnasium
import jax
import jax.numpy as jnp
from plain_numba import END, tables_from_gymnasium

EPSILON, GAMMA, CAP, TRIALS, EPISODES = 0.1, 0.99, 100, 50, 5_000
_, CUMULATIVE, SUCCESSOR, REWARD, _, _ = map(jnp.asarray, tables_from_gymnasium(gymnasium.make("FrozenLake-v1")))
N_STATES, N_ACTIONS, _ = SUCCESSOR.shape


def episode(carry, key):
    q, n = carry
    best = q == q.max(axis=1, keepdims=True)
    policy = (EPSILON / N_ACTIONS + (1 - EPSILON) * best / best.sum(axis=1, keepdims=True)).cumsum(axis=1)

    def step(state, marks):
        live = state != END
        action = (marks[0] >= policy[state, :-1]).sum()
        outcome = state, action, (marks[1] >= CUMULATIVE[state, action, :-1]).sum()
        pair = jnp.where(live, state * N_ACTIONS + action, q.size)
        return jnp.where(live, SUCCESSOR[outcome], END), (pair, live * REWARD[outcome])

    _, (pairs, rewards) = jax.lax.scan(step, jnp.int32(0), jax.random.uniform(key, (CAP, 2)))
    _, returns = jax.lax.scan(lambda g, r: (r + GAMMA * g,) * 2, 0.0, rewards, reverse=True)
    first = jnp.full(q.size, CAP).at[pairs].min(jnp.arange(CAP), mode="drop").reshape(q.shape)
    n += first < CAP
    return (jnp.where(first < CAP, q + (returns[first] - q) / n, q), n), (pairs < q.size).sum()


def trial(key):
    empty = jnp.zeros((N_STATES, N_ACTIONS))
    return jax.lax.scan(episode, (empty, empty), jax.random.split(key, EPISODES))[1].sum()


if __name__ == "__main__":
    keys = jax.random.split(jax.random.key(0), TRIALS)
    compiled = jax.jit(jax.vmap(trial)).lower(keys).compile()
    began = time.process_time()
    steps = int(compiled(keys).sum())
    print(round(steps / (time.process_time() - began)))
