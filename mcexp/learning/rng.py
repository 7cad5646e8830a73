"""Random streams. A stream is the four words of an SFC64 generator, passed to whoever needs chance."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcexp.learning.primitives import index, scale_bits

Rng: TypeAlias = NDArray[np.uint64]
TWO_TO_53 = float(2**53)


def streams(seed: int, trials: range, position: int = 0) -> NDArray[np.uint64]:
    """One stream per trial, decided by (seed, trial, position) alone. Position 0 is for training.

    Philox is a keyed function of its counter, so trial i's words are simply block i.
    """
    blocks = np.random.Philox(key=seed, counter=np.array([trials.start, position, 0, 0], np.uint64))
    return blocks.random_raw((len(trials), 4))


def bits(rng: Rng) -> np.uint64:
    """64 random bits."""
    a, b, c, counter = rng[0], rng[1], rng[2], rng[3]
    output = a + b + counter
    rng[0] = b ^ (b >> np.uint64(11))
    rng[1] = c + (c << np.uint64(3))
    rng[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + output
    rng[3] = counter + np.uint64(1)
    return output


def uniform(rng: Rng) -> float:
    """A number in [0, 1)."""
    return np.int64(bits(rng) >> np.uint64(11)) / TWO_TO_53


def chance(rng: Rng, probability: float) -> bool:
    """True with the given probability."""
    return bool(np.int64(bits(rng) >> np.uint64(11)) < np.int64(probability * TWO_TO_53))


def below(rng: Rng, n: int) -> int:
    """One of 0, 1, ..., n - 1."""
    return index(scale_bits(bits(rng), n)[0])


def normal(rng: Rng) -> float:
    """A standard normal number, by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(rng) - 1, 2 * uniform(rng) - 1
        square = x * x + y * y
        if 0 < square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)
