"""Learners that count what followed each pair, and before each episode plan for every step of it."""

import math
from typing import Annotated

from mcexp.arrays import Floats
from mcexp.bounds import NonNegative, Option, Positive
from mcexp.engine.acting import greedy_chances
from mcexp.engine.agent import Agent, legal_actions
from mcexp.engine.rng import Rng, dirichlet, gamma, normal
from mcexp.engine.tables import Scratch, Shape, Table

Counts = Annotated[Table, Shape("state", "action", "state")]
Moments = Annotated[Table, Shape("state", "action", 3)]  # the sums of r^0, r^1 and r^2
Plan = Annotated[Table, Shape("time", "state", "action")]  # Q_t(s, a)
Transitions = Annotated[Table, Shape("state", "action", "state", kept=False)]
Successors = Annotated[Table, Shape("state", "action", "state", whole=True, kept=False)]
Values = Annotated[Table, Shape("time", "state", kept=False)]  # V_t(s)


class RewardPrior(Option):
    normal = 0  # the mean is N(0, 1), and the noise is taken to have variance 1
    normal_gamma = 1  # with mean, count, shape and rate all 1


class Bonus(Option):
    simplified = 0  # 1 / sqrt(n) + h / n
    hoeffding = 1  # h / sqrt(n)


def psrl(state: int, action: int, reward: float, next_state: int, counts: Counts, moments: Moments) -> None:
    """Posterior sampling (Osband, Russo and Van Roy, 2013): act as is best in one model drawn from the posterior."""
    remember(state, action, reward, next_state, counts, moments)


def psrl_begin(
    agent: Agent,
    rng: Rng,
    prior: Positive,
    reward_prior: RewardPrior,
    counts: Counts,
    moments: Moments,
    plan: Plan,
    model: Transitions,
    rewards: Scratch,
    v: Values,
) -> None:
    """P ~ Dirichlet(counts + prior / states), where `end` has only its counts."""
    for state in range(agent.end):
        for action in legal_actions(agent, state):
            for following in range(agent.end + 1):
                v[0, following] = counts[state, action, following] + prior / agent.end * (following < agent.end)
            dirichlet(rng, v[0], model[state, action])  # V_0 is not known yet, so its row is free
            rewards[state, action] = draw_mean(rng, moments[state, action], reward_prior)
    for t in range(agent.max_steps - 1, -1, -1):
        for state in range(agent.end):
            best = -math.inf if agent.n_legal[state] else 0.0
            for action in legal_actions(agent, state):
                plan[t, state, action] = rewards[state, action] + expected(agent, model[state, action], v[t + 1])
                best = max(best, plan[t, state, action])
            v[t, state] = best


def draw_mean(rng: Rng, moments: Floats, prior: int) -> float:
    count, total = moments[0] + 1, moments[1]
    if prior == RewardPrior.normal:
        return total / count + normal(rng) / math.sqrt(count)
    mean = (1 + total) / count
    rate = 1 + max(0.0, 1 + moments[2] - count * mean * mean) / 2
    return mean + normal(rng) * math.sqrt(rate / (count * gamma(rng, 1 + moments[0] / 2)))


def ucbvi(state: int, action: int, reward: float, next_state: int, counts: Counts, moments: Moments) -> None:
    """Optimistic value iteration (Azar, Osband and Munos, 2017): act as is best in the counted model plus a bonus."""
    remember(state, action, reward, next_state, counts, moments)


def ucbvi_begin(
    agent: Agent,
    bonus: Bonus,
    scale: NonNegative,
    max_reward: Positive,
    counts: Counts,
    moments: Moments,
    plan: Plan,
    model: Transitions,
    seen: Successors,
    rewards: Scratch,
    widths: Scratch,
    v: Values,
) -> None:
    """Q_t = min(h, r + bonus + gamma P V_t+1), where h is the most that the remaining steps could pay."""
    for state in range(agent.end):
        for action in legal_actions(agent, state):
            rewards[state, action] = moments[state, action, 1] / max(moments[state, action, 0], 1.0)
            max_reward = max(max_reward, rewards[state, action])  # or the clip would hide the best actions
    for state in range(agent.end):
        for action in legal_actions(agent, state):
            n = moments[state, action, 0]
            share = 1 / max(n, 1.0)
            list_successors(agent, counts[state, action], share, seen[state, action], model[state, action])
            if bonus == Bonus.simplified:
                rewards[state, action] += scale * max_reward * math.sqrt(share)
            width = share if bonus == Bonus.simplified else math.sqrt(share)  # the part of the bonus that grows with h
            widths[state, action] = scale * width if n else math.inf
    h = 0.0
    for t in range(agent.max_steps - 1, -1, -1):
        h = max_reward + agent.gamma * h
        for state in range(agent.end):
            best = -math.inf if agent.n_legal[state] else 0.0
            for action in legal_actions(agent, state):
                hoped = rewards[state, action] + h * widths[state, action]
                ahead = 0.0
                for k in range(seen[state, action, agent.end]):
                    ahead += model[state, action, k] * v[t + 1, seen[state, action, k]]
                plan[t, state, action] = min(h, hoped + agent.gamma * ahead)
                best = max(best, plan[t, state, action])
            v[t, state] = best


def list_successors(agent: Agent, counts: Floats, share: float, seen: Table, chances: Floats) -> None:
    """Only the states that have followed a pair have any chance. The last entry of `seen` counts them."""
    k = 0
    for following in range(agent.end):
        seen[k], chances[k] = following, counts[following] * share
        k += counts[following] > 0
    seen[agent.end] = k


def follow_plan(agent: Agent, t: int, state: int, chances: Floats, plan: Plan) -> None:
    greedy_chances(agent, state, plan[t, state], chances)


psrl_policy = ucbvi_policy = follow_plan


def remember(state: int, action: int, reward: float, next_state: int, counts: Table, moments: Table) -> None:
    counts[state, action, next_state] += 1
    moments[state, action, 0] += 1
    moments[state, action, 1] += reward
    moments[state, action, 2] += reward * reward


def expected(agent: Agent, chances: Floats, values: Floats) -> float:
    """gamma sum_s' P(s') V(s')."""
    total = 0.0
    for following in range(agent.end):
        total += chances[following] * values[following]
    return agent.gamma * total
