"""Planning by replaying what was seen (Sutton and Barto, 8.2 and 8.3)."""

import math
from typing import Annotated

from mcexp.bounds import Index, NonNegative
from mcexp.engine.agent import Agent, learn, legal_actions, random_action, state_value
from mcexp.engine.rng import Rng, below
from mcexp.engine.tables import Scratch, Shape, Table

Whole = Annotated[Table, Shape("state", "action", whole=True, kept=False)]
ByState = Annotated[Table, Shape("state", whole=True, kept=False)]


def dyna_q(
    agent: Agent,
    rng: Rng,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    planning_steps: Index,
    rewards: Scratch,
    successors: Whole,
    seen: ByState,
    tried: Whole,
    n_tried: ByState,
) -> None:
    """Q-learning on the step, and then on the last outcomes of pairs that are drawn from those tried."""
    if agent.visits[state, action] == 0:
        list_pair(agent, state, action, seen, tried, n_tried)
    rewards[state, action], successors[state, action] = reward, next_state
    learn(agent, state, action, reward + agent.gamma * state_value(agent, next_state))
    for _ in range(planning_steps):
        state = seen[below(rng, seen[agent.end])]
        action = tried[state, below(rng, n_tried[state])]
        learn(
            agent, state, action, rewards[state, action] + agent.gamma * state_value(agent, successors[state, action])
        )


def dyna_q_plus(
    agent: Agent,
    rng: Rng,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    planning_steps: Index,
    kappa: NonNegative,
    rewards: Scratch,
    successors: Whole,
    seen: ByState,
    known: ByState,
    tried_at: Whole,
) -> None:
    """Replays earn kappa sqrt(steps since the pair was tried). An untried pair is thought to stay, for nothing."""
    if not known[state]:
        known[state] = 1
        list_state(agent, state, seen)
        for other in legal_actions(agent, state):
            successors[state, other] = state
    tried_at[agent.end, 0] += 1  # the row for `end` keeps the time
    tried_at[state, action], rewards[state, action], successors[state, action] = (
        tried_at[agent.end, 0],
        reward,
        next_state,
    )
    learn(agent, state, action, reward + agent.gamma * state_value(agent, next_state))
    for _ in range(planning_steps):
        state = seen[below(rng, seen[agent.end])]
        action = random_action(agent, state, rng)
        hoped = rewards[state, action] + kappa * math.sqrt(tried_at[agent.end, 0] - tried_at[state, action])
        learn(agent, state, action, hoped + agent.gamma * state_value(agent, successors[state, action]))


def list_pair(agent: Agent, state: int, action: int, seen: Table, tried: Table, n_tried: Table) -> None:
    """Each row of `tried` lists a state's actions."""
    if n_tried[state] == 0:
        list_state(agent, state, seen)
    tried[state, n_tried[state]] = action
    n_tried[state] += 1


def list_state(agent: Agent, state: int, seen: Table) -> None:
    """`seen` lists the states, and its last entry counts them."""
    seen[seen[agent.end]] = state
    seen[agent.end] += 1
