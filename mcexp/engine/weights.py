"""Importance weights of any size, held as `weight * 2^scale`: 1,100 ratios of 2 would overflow a float."""

import math

from mcexp.engine.agent import Agent, entry, write
from mcexp.engine.tables import Table
from mcexp.engine.tally import LEARNED

SMALL, LARGE = 2.0**-200, 2.0**200


def rescaled(weight: float, scale: int) -> tuple[float, int]:
    """The same number, with `weight` back in a safe range. Ordinary weights keep the scale 0."""
    if weight > LARGE or (weight < SMALL) & (weight > 0):
        weight, shift = math.frexp(weight)
        scale += shift
    return weight, scale * (weight > 0)


def unscaled(weight: float, scale: float) -> float:
    """weight * 2^scale as a plain float, which may be 0 or infinite."""
    if scale == 0 or weight == 0:
        return weight
    half = 2.0 ** (scale // 2)  # in two factors, since 2^scale alone may overflow where the product does not
    return weight * half * half * 2.0 ** (scale % 2)


def common_scale(total: float, total_scale: float, scale: float) -> float:
    """The scale at which to add a weight to a total."""
    return max(total_scale, scale) if total > 0 else scale


def learn_weighted(
    agent: Agent, state: int, action: int, target: float, weight: float, scale: int, totals: Table, scales: Table
) -> None:
    """C += W, then Q += W / C (target - Q) (5.6). `totals` and `scales` hold C."""
    if weight == 0:
        return
    here = entry(agent, state, action)
    if scale != scales[here]:
        common = common_scale(totals[here], scales[here], float(scale))
        totals[here] = unscaled(totals[here], scales[here] - common)
        scales[here] = common
        weight = unscaled(weight, scale - common)
    totals[here] += weight
    agent.visits[here] += 1
    write(agent, here, agent.q[here] + weight / totals[here] * (target - agent.q[here]), LEARNED)
