"""Schedules give the exploration rule its parameter: epsilon, a temperature, or UCB's c."""

import math

from mcexp.bounds import NonNegative, Positive, Probability, Share


def greedy() -> float:
    return 0.0


def constant(value: NonNegative) -> float:
    return value


def power(episode: int, c: Positive, p: NonNegative) -> float:
    """(c / (c + k))^p."""
    base = c / (c + episode)
    return math.sqrt(base) if p == 0.5 else base**p  # a general power costs as much as a short episode


def glie(episode: int, c: Positive) -> float:
    """min(1, c / (k + 1)): greedy in the limit, with infinite exploration."""
    return min(1.0, c / (episode + 1))


def linear(progress: float, start: NonNegative, end: NonNegative, over: Share) -> float:
    """From `start` to `end` over the first share `over` of the budget."""
    return start + (end - start) * progress / over if progress < over else end


def exponential(episode: int, start: NonNegative, end: NonNegative, decay: Probability) -> float:
    """max(end, start * decay^k)."""
    return max(end, start * decay ** float(episode))


def visits(visits: int, c: Positive) -> float:
    """c / (c + N(s)), where N(s) counts the actions chosen in this state so far."""
    return c / (c + visits)
