"""Step sizes: how far the n-th update of an entry moves it. n counts from 1."""

from typing import Annotated

from mcexp.bounds import Between, Share


def sample_average(n: int) -> float:
    """1 / N: the plain mean, which never forgets."""
    return 1 / n


def constant(value: Share) -> float:
    return value


def harmonic(n: int, c: Annotated[float, Between(1)]) -> float:
    """c / (N + c - 1): a mean in which the k-th target weighs about k^(c-1)."""
    return c / (n + (c - 1))


def polynomial(n: int, w: Share) -> float:
    """N^-w."""
    return float(n) ** -w
