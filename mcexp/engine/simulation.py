"""Draws from the task's true dynamics, for rollouts and search. They count towards no budget."""

from mcexp.engine.agent import Agent, legal_actions
from mcexp.engine.rng import Rng


def simulate(agent: Agent, t: int, state: int, action: int, rng: Rng) -> tuple[int, float]:
    """The next state, which is `agent.end` after an ending, and the reward, if step t took this action here."""
    if agent.checks_updates and not (0 <= state < agent.end and _is_listed(agent, state, action)):
        raise IndexError("`simulate` was given a state that does not exist, or an illegal action")
    tools, clock = agent.tools, agent.tools.clocks[agent.own[1]]
    episode, steps = clock.episodes, clock.steps + t
    next_state, reward, terminated = tools.model(tools.model_settings, agent.own, state, action, rng, t, episode, steps)
    if not (terminated or 0 <= next_state <= agent.end):
        raise IndexError("the simulator returned a state that has no label")
    return agent.end if terminated else next_state, float(reward)


def _is_listed(agent: Agent, state: int, action: int) -> bool:
    found = False
    for legal in legal_actions(agent, state):
        found |= legal == action
    return found
