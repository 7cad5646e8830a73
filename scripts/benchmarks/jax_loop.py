"""The usual peer in JAX: first-visit control over a table, with `vmap` over trials and `scan` over steps.

Run as a script, on one core; prints steps per CPU-second on the slippery 4x4 lake.
"""

import os
import time

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np

EPSILON, GAMMA, CAP, TRIALS, STEPS, BLOCK = 0.1, 0.99, 100, 64, 200_000, 1000
TABLE = gymnasium.make("FrozenLake-v1").unwrapped.P
N_STATES, N_ACTIONS = len(TABLE), len(TABLE[0])
# [state, action, outcome]. A certain outcome is listed three times, so that all are equally likely.
OUTCOMES = np.array([[(TABLE[s][a] * 3)[:3] for a in range(N_ACTIONS)] for s in range(N_STATES)])
SUCCESSOR, REWARD, ENDS = (jnp.asarray(OUTCOMES[..., k], kind) for k, kind in ((1, int), (2, float), (3, bool)))


def step(carry, marks):
    """An episode that ends is learned from and begun again in place, so no step is padding.

    Each pair's first-visit return grows as the episode goes: `discount` is 0 until the pair has been visited.
    """
    q, n, returns, discount, state, t = carry
    best = q[state] == q[state].max()
    greedy = (marks[0] * best.sum() >= best.cumsum()).sum()
    action = jnp.where(marks[1] < EPSILON, (marks[0] * N_ACTIONS).astype(int), greedy)
    outcome = state, action, (marks[2] * 3).astype(int)
    here = jnp.arange(q.size).reshape(q.shape) == state * N_ACTIONS + action
    discount = jnp.where(here & (discount == 0), 1.0, discount)
    returns += discount * REWARD[outcome]
    over = ENDS[outcome] | (t + 1 == CAP)
    learns = over & (discount > 0)
    n += learns
    q = jnp.where(learns, q + (returns - q) / n, q)
    return (q, n, returns * ~over, discount * GAMMA * ~over, SUCCESSOR[outcome] * ~over, (t + 1) * ~over), None


def trial(key):
    def block(carry, key):
        return jax.lax.scan(step, carry, jax.random.uniform(key, (BLOCK, 3)))

    empty = jnp.zeros((N_STATES, N_ACTIONS))
    return jax.lax.scan(block, (empty, empty, empty, empty, 0, 0), jax.random.split(key, STEPS // BLOCK))[0][0]


if __name__ == "__main__":
    keys = jax.random.split(jax.random.key(0), TRIALS)
    compiled = jax.jit(jax.vmap(trial)).lower(keys).compile()
    began = time.process_time()
    q = jax.block_until_ready(compiled(keys))
    print(round(TRIALS * STEPS / (time.process_time() - began)))
    assert 0 < q[:, 0].max(axis=1).mean() < 0.55  # it has learned something, and no more than the optimum
