"""Random streams. A stream is the four words of an SFC64 generator, passed to whoever needs chance."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.compile.primitives import scale_bits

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
    return scale_bits(bits(rng), n)[0]


def normal(rng: Rng) -> float:
    """A standard normal number, by Marsaglia and Tsang's ziggurat: a random point in a random layer."""
    while True:
        layer, rest = scale_bits(bits(rng), LAYERS)
        x = (np.int64(rest >> np.uint64(11)) / TWO_TO_53 * 2 - 1) * WIDTHS[layer]
        if abs(x) < WIDTHS[layer + 1]:
            return x
        if layer == 0:  # the tail
            while True:
                beyond = -math.log(1 - uniform(rng)) / TAIL
                if -2 * math.log(1 - uniform(rng)) > beyond * beyond:
                    return math.copysign(TAIL + beyond, x)
        if HEIGHTS[layer] + uniform(rng) * (HEIGHTS[layer + 1] - HEIGHTS[layer]) < math.exp(-x * x / 2):
            return x


def _ziggurat() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Half-widths and floor heights of equal-area layers that cover exp(-x^2 / 2), from the bottom up."""
    height = math.exp(-TAIL * TAIL / 2)
    area = TAIL * height + math.sqrt(math.pi / 2) * math.erfc(TAIL / math.sqrt(2))
    widths, heights = [area / height, TAIL], [0.0, height]
    while len(widths) < LAYERS:
        heights.append(heights[-1] + area / widths[-1])
        widths.append(math.sqrt(-2 * math.log(heights[-1])))
    return np.array([*widths, 0.0]), np.array([*heights, 1.0])


LAYERS, TAIL = 256, 3.6541528853610088  # the one start of the tail at which 256 layers just reach the top
WIDTHS, HEIGHTS = _ziggurat()
