"""Eligibility traces: each error reaches every entry visited lately. Section numbers are Sutton and Barto's.

A trace here is alpha z, so that each visit keeps the step size that it had. It is kept as `z[state, action]` times
`shared[FADE]`, so that one multiplication fades them all.
"""

from typing import Annotated

from mcexp.bounds import Option, Probability
from mcexp.engine.agent import Agent, action_value, column, count_visit, set_value, state_value
from mcexp.engine.tables import Scratch, Shape, Table

# Only the entries that have a trace are listed, and so updated. Row 0 holds how many rows follow it.
Traced = Annotated[Table, Shape("time", 2, whole=True, kept=False)]
Shared = Annotated[Table, Shape(2, kept=False)]
FADE, OLD = range(2)  # the second is the book's V_old
FAINT = 1e-18  # a trace that rounding would hide


class Trace(Option):
    accumulating = 0  # z += 1
    replacing = 1  # z = 1
    dutch = 2  # z += 1 - alpha z, as true online TD(lambda) has it (12.5)


def td_lambda(
    agent: Agent,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    lam: Probability,
    trace: Trace,
    z: Scratch,
    traced: Traced,
    shared: Shared,
) -> None:
    """V += alpha (R + gamma V(S') - V(S)) z, and then z *= gamma lambda (12.2)."""
    learn_with_traces(agent, state, action, reward, state_value(agent, next_state), lam, trace, z, traced, shared)


def sarsa_lambda(
    agent: Agent,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    next_action: int,
    lam: Probability,
    trace: Trace,
    z: Scratch,
    traced: Traced,
    shared: Shared,
) -> None:
    """Q += alpha (R + gamma Q(S', A') - Q(S, A)) z, and then z *= gamma lambda (12.7)."""
    ahead = action_value(agent, next_state, next_action)
    learn_with_traces(agent, state, action, reward, ahead, lam, trace, z, traced, shared)


def retrace(
    agent: Agent,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    ratio: float,
    lam: Probability,
    z: Scratch,
    traced: Traced,
    shared: Shared,
) -> None:
    """z *= gamma lambda min(1, rho), then Q += alpha (R + gamma E_pi Q(S', .) - Q(S, A)) z (Munos et al., 2016)."""
    fade(agent.gamma * lam * min(1.0, ratio), z, traced, shared)
    error = reward + agent.gamma * state_value(agent, next_state) - action_value(agent, state, action)
    raise_trace(state, action, 1.0, count_visit(agent, state, action), z, traced, shared)
    spread(agent, error * shared[FADE], z, traced)


def clear_traces(z: Scratch, traced: Traced, shared: Shared) -> None:
    for row in range(1, traced[0, 0] + 1):
        z[traced[row, 0], traced[row, 1]] = 0.0
    traced[0, 0], shared[FADE] = 0, 1.0


td_lambda_begin = sarsa_lambda_begin = retrace_begin = clear_traces


def learn_with_traces(
    agent: Agent,
    state: int,
    action: int,
    reward: float,
    ahead: float,
    lam: float,
    trace: int,
    z: Table,
    traced: Table,
    shared: Table,
) -> None:
    """`ahead` is the estimate for the next step. Dutch traces make up for how it moves before that step is taken."""
    action = column(agent, action)
    alpha, value = count_visit(agent, state, action), action_value(agent, state, action)
    error, kept = reward + agent.gamma * ahead - value, 1.0 * (trace == Trace.accumulating)
    if trace == Trace.dutch:
        moved, shared[OLD] = value - shared[OLD] if traced[0, 0] else 0.0, ahead
        set_value(agent, state, action, value - alpha * moved)
        error, kept = error + moved, 1 - alpha
    raise_trace(state, action, kept, alpha, z, traced, shared)
    spread(agent, error * shared[FADE], z, traced)
    fade(agent.gamma * lam, z, traced, shared)


def raise_trace(state: int, action: int, kept: float, added: float, z: Table, traced: Table, shared: Table) -> None:
    row = traced[0, 0] + 1
    traced[row, 0], traced[row, 1] = state, action
    traced[0, 0] += z[state, action] == 0
    z[state, action] = kept * z[state, action] + added / shared[FADE]


def spread(agent: Agent, error: float, z: Table, traced: Table) -> None:
    """Q += error z."""
    for row in range(1, traced[0, 0] + 1):
        state, action = traced[row, 0], column(agent, traced[row, 1])
        set_value(agent, state, action, agent.q[state, action] + error * z[state, action])


def fade(factor: float, z: Table, traced: Table, shared: Table) -> None:
    """Now and then the shared factor is moved into the traces, and the faint ones are dropped."""
    shared[FADE] *= factor
    if shared[FADE] ** 2 > FAINT:
        return
    kept = 0
    for row in range(1, traced[0, 0] + 1):
        state, action = traced[row, 0], traced[row, 1]
        lasts = z[state, action] * shared[FADE] > FAINT
        z[state, action] *= shared[FADE] * lasts
        traced[kept + 1, 0], traced[kept + 1, 1] = state, action
        kept += lasts
    traced[0, 0], shared[FADE] = kept, 1.0
