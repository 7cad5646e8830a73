"""The fastest peer: first-visit Monte Carlo control in JAX, bit-packed for one task.

Slippery 4x4 FrozenLake, epsilon 0.1, gamma 0.99, cap 100, float32, no evaluation, one core.
Run as a script; prints steps per CPU-second. It is written for speed, and is not a style to follow.
"""

import os
import time

os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000 --xla_cpu_prefer_vector_width=512",
)
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

EPSILON, GAMMA, CAP, BLOCK, TRIALS, STEPS = 0.1, 0.99, 100, 10_000, 30, 3_000_000

P = gymnasium.make("FrozenLake-v1").unwrapped.P
# next state | done << 4 | reward << 5, three slips per pair
OUTCOME = jnp.array([n | d << 4 | int(r) << 5 for s in range(16) for a in range(4) for _, n, r, d in (P[s][a] * 3)[:3]])
TIED = [[a for a in range(4) if mask >> a & 1] or [0] for mask in range(16)]
PICK = jnp.array([[tied[k % len(tied)] for k in range(12)] for tied in TIED])
DRAW = jnp.arange(36)
PAIR = jnp.arange(16)[:, None, None] * 4 + PICK[:, DRAW // 3][None]
FUSED = (OUTCOME[PAIR * 3 + DRAW % 3] | PAIR << 6).reshape(-1)  # [state, tie mask, draw]


def at(x, i):
    return x.at[i].get(mode="promise_in_bounds", wrap_negative_indices=False)


def put(x, i, value):
    return lax.dynamic_update_slice(x, jnp.asarray(value, x.dtype)[None], (i,), allow_negative_indices=False)


def block(carry, key):
    bits = jax.random.bits(key, (BLOCK + CAP,))
    explore = jnp.where((bits & 65535) < round(EPSILON * 65536), 15 << 6, 0)
    draws = ((bits >> 16) * 36 >> 16).astype(jnp.int32) | explore

    def episode(carry):
        q, n, used, trace = carry
        rows = q.reshape(4, 16)
        ties = sum((rows[a] == rows.max(0)).astype(jnp.int32) << a for a in range(4))

        def step(carry):
            outcome, t, trace = carry
            s, w = outcome & 15, at(draws, used + t)
            outcome = at(FUSED, (s * 16 + (at(ties, s) | w >> 6)) * 36 + (w & 63))
            return outcome, t + 1, put(trace, t, outcome)

        _, length, trace = lax.while_loop(
            lambda c: (c[0] & 16 == 0) & (c[1] < CAP), step, (jnp.int32(0), jnp.int32(0), trace)
        )

        def back(carry):
            t, g, returns = carry
            outcome = at(trace, t)
            g = (outcome >> 5 & 1) + GAMMA * g
            return t - 1, g, put(returns, (outcome >> 6 & 3) * 16 + (outcome >> 8), g)

        _, _, returns = lax.while_loop(lambda c: c[0] >= 0, back, (length - 1, 0.0, jnp.full(64, jnp.inf)))
        seen = returns < jnp.inf
        n = n + seen
        return jnp.where(seen, q + (returns - q) / n, q), n, used + length, trace

    q, n, steps = carry
    q, n, used, _ = lax.while_loop(lambda c: c[2] < BLOCK, episode, (q, n, jnp.int32(0), jnp.zeros(CAP, jnp.int32)))
    return (q, n, steps + used), None


def trial(key):
    start = (jnp.zeros(64), jnp.zeros(64), jnp.int32(0))
    return lax.scan(block, start, jax.random.split(key, STEPS // BLOCK))[0]


keys = jax.random.split(jax.random.key(0), TRIALS)
compiled = jax.jit(lambda keys: lax.map(trial, keys)).lower(keys).compile()
began = time.process_time()
_, _, steps = jax.block_until_ready(compiled(keys))
print(round(np.asarray(steps, np.int64).sum() / (time.process_time() - began)))
