"""An inline SFC64 generator, whose state `rng` is four words, and the draws that are made from it."""

import numpy as np

from benchmarks.peers.compiling import inlined

# The ziggurat of Marsaglia and Tsang (2000): its layers, where the tail begins, and each layer's area.
LAYERS, TAIL, AREA = 128, 3.442619855899, 9.91256303526217e-3


def seeded(seed):
    return np.random.SFC64(seed).state["state"]["state"]


@inlined
def bits(rng):
    a, b, c, count = rng[0], rng[1], rng[2], rng[3]
    word = a + b + count
    rng[0], rng[1] = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3))
    rng[2], rng[3] = (c << np.uint64(24) | c >> np.uint64(40)) + word, count + np.uint64(1)
    return word


@inlined
def uniform(rng):
    return np.int64(bits(rng) >> np.uint64(11)) * 2.0**-53


@inlined
def below(rng, n):
    return np.int64((bits(rng) >> np.uint64(32)) * np.uint64(n) >> np.uint64(32))


@inlined
def search(rng, cumulative):
    """An index, by its cumulative chances. Short rows are scanned, and long ones halved."""
    left, k = len(cumulative), 0
    if left == 1:
        return 0
    mark = uniform(rng)
    if left <= 8:
        while mark >= cumulative[k]:
            k += 1
        return k
    while left > 1:
        half = left >> 1
        k += half * (mark >= cumulative[k + half - 1])
        left -= half
    return k


def _layer_widths():
    widths = [AREA / np.exp(-(TAIL**2) / 2), TAIL]
    while len(widths) < LAYERS:
        widths.append(np.sqrt(-2 * np.log(AREA / widths[-1] + np.exp(-(widths[-1] ** 2) / 2))))
    return np.array([*widths, 0.0])


WIDTHS = _layer_widths()
HEIGHTS = np.exp(-(WIDTHS**2) / 2)


@inlined
def normal(rng):
    while True:
        word = np.int64(bits(rng))
        layer = word & (LAYERS - 1)
        x = (word >> 11) * 2.0**-52 * WIDTHS[layer]
        if abs(x) < WIDTHS[layer + 1]:
            return x
        while layer == 0:
            beyond = -np.log(1 - uniform(rng)) / TAIL
            if -2 * np.log(1 - uniform(rng)) > beyond * beyond:
                return np.copysign(TAIL + beyond, x)
        if HEIGHTS[layer] + uniform(rng) * (HEIGHTS[layer + 1] - HEIGHTS[layer]) < np.exp(-x * x / 2):
            return x


@inlined
def standard_gamma(rng, shape):
    """Marsaglia and Tsang's method, for a shape above 0."""
    scale = 1.0
    if shape < 1:
        scale, shape = uniform(rng) ** (1 / shape), shape + 1
    d = shape - 1 / 3
    c = 1 / np.sqrt(9 * d)
    while True:
        x = normal(rng)
        root = 1 + c * x
        if root > 0:
            u, v, square = uniform(rng), root * root * root, x * x
            if u < 1 - 0.0331 * square * square or np.log(u) < square / 2 + d * (1 - v + np.log(v)):
                return scale * d * v
