"""Random streams. A stream is the four words of an SFC64 generator, passed to whoever needs chance."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.compile.primitives import scale_bits

Rng: TypeAlias = NDArray[np.uint64]
TWO_TO_53 = float(2**53)
# Gamma numbers' shares are independent of their total, so drawing again after a tiny total biases nothing.
UNDERFLOWING, MOST_TRIES = 1e-280, 1_000_000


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


def gamma(rng: Rng, shape: float) -> float:
    """A gamma number of scale 1, by Marsaglia and Tsang's squeezed cube of a normal one. The shape 0 gives 0."""
    if not 0 < shape < math.inf:
        return 0.0 if shape == 0 else math.nan
    lift = uniform(rng) ** (1 / shape) if shape < 1 else 1.0  # which turns the shape + 1 into the shape
    d = shape + (shape < 1) - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(rng)
        root, u = 1 + c * x, 1 - uniform(rng)
        v = root * root * root
        if root > 0 and (u < 1 - 0.0331 * (x * x) * (x * x) or math.log(u) < x * x / 2 + d * (1 - v + math.log(v))):
            return lift * d * v


def beta(rng: Rng, a: float, b: float) -> float:
    for _ in range(MOST_TRIES):
        first, second = gamma(rng, a), gamma(rng, b)
        if not first + second < UNDERFLOWING:
            return first / (first + second)
    raise ValueError("a beta draw needs a and b well above 0")


def dirichlet(rng: Rng, concentration: NDArray[np.float64], chances: NDArray[np.float64]) -> None:
    """Fill `chances`, another array of the same length, with a draw."""
    for _ in range(MOST_TRIES if len(chances) == len(concentration) else 0):
        total = 0.0
        for k in range(len(chances)):
            chances[k] = gamma(rng, concentration[k])
            total += chances[k]
        if not total < UNDERFLOWING:
            share = 1 / total
            for k in range(len(chances)):
                chances[k] *= share
            return
    raise ValueError("a Dirichlet draw needs two arrays of one length, and some concentration well above 0")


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
