"""Monte Carlo tree search by UCT (Kocsis and Szepesvari, 2006; Sutton and Barto, 8.11).

The tree's nodes are states, and its values are `agent.q`, so each search builds on those before it.
"""

import math
from typing import Annotated

from mcexp.bounds import Count, NonNegative
from mcexp.engine.agent import Agent, learn, legal_actions, random_action
from mcexp.engine.rng import Rng, below
from mcexp.engine.simulation import simulate
from mcexp.engine.tables import Scratch, Shape, Table

Path = Annotated[Table, Shape("depth", 3, kept=False)]  # the state, action and reward of each step within the tree
Extent = Annotated[Table, Shape(2, kept=False)]  # the lowest and the highest of 0 and the returns so far


def mcts(
    agent: Agent,
    rng: Rng,
    t: int,
    next_state: int,
    simulations: Count,
    depth: Count,
    c: NonNegative,
    tries: Scratch,
    path: Path,
    extent: Extent,
) -> None:
    """Before each move: select and expand by Q + c sqrt(ln N(s) / N(s, a)), roll out, and back the return up."""
    stop = min(t + 1 + depth, agent.max_steps)
    for _ in range(simulations if next_state != agent.end else 0):
        state, length, in_tree = next_state, 0, True
        while in_tree and state != agent.end and t + 1 + length < stop:
            action, in_tree = select(agent, state, c * (extent[1] - extent[0]), tries, rng)
            path[length, 0], path[length, 1] = state, action
            state, path[length, 2] = simulate(agent, t + 1 + length, state, action, rng)
            length += 1
        g = roll_out(agent, t + 1 + length, stop, state, rng)
        for k in range(length - 1, -1, -1):
            g = path[k, 2] + agent.gamma * g
            extent[0], extent[1] = min(extent[0], g), max(extent[1], g)
            learn(agent, int(path[k, 0]), int(path[k, 1]), g)


def mcts_begin(
    agent: Agent,
    rng: Rng,
    state: int,
    simulations: Count,
    depth: Count,
    c: NonNegative,
    tries: Scratch,
    path: Path,
    extent: Extent,
) -> None:
    mcts(agent, rng, -1, state, simulations, depth, c, tries, path, extent)


def select(agent: Agent, state: int, c: float, tries: Table, rng: Rng) -> tuple[int, bool]:
    """The action with the highest bound, an untried one first; and whether the state was in the tree before."""
    total = 0.0
    for action in legal_actions(agent, state):
        total += tries[state, action]
    log_total, highest, chosen, tied = math.log(max(total, 1.0)), -math.inf, agent.legal[state, 0], 0
    for action in legal_actions(agent, state):
        n = tries[state, action]
        bound = agent.q[state, action] + c * math.sqrt(log_total / n) if n else math.inf
        if bound > highest:
            highest, chosen, tied = bound, action, 1
        elif bound == highest and agent.random_ties:
            tied += 1
            chosen = action if below(rng, tied) == 0 else chosen
    tries[state, chosen] += 1  # at once, or a simulation that comes back here would go round for ever
    return chosen, total > 0


def roll_out(agent: Agent, t: int, stop: int, state: int, rng: Rng) -> float:
    """The return of random play from step t until step `stop`."""
    g, discount = 0.0, 1.0
    while state != agent.end and t < stop:
        state, reward = simulate(agent, t, state, random_action(agent, state, rng), rng)
        g, discount, t = g + discount * reward, discount * agent.gamma, t + 1
    return g
