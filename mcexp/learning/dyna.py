"""Planning by replaying what was seen (Sutton and Barto, 8.2)."""

from typing import Annotated

from mcexp.bounds import Index
from mcexp.engine.agent import Agent, learn, state_value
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


def list_pair(agent: Agent, state: int, action: int, seen: Table, tried: Table, n_tried: Table) -> None:
    """`seen` lists the states, and its last entry counts them. Each row of `tried` lists a state's actions."""
    if n_tried[state] == 0:
        seen[seen[agent.end]] = state
        seen[agent.end] += 1
    tried[state, n_tried[state]] = action
    n_tried[state] += 1
