"""The one episode loop. Its parts and switches are constants when it is compiled, so unused ones cost nothing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.agent import Agent, column, is_legal, random_action, target_probability
from mcexp.engine.compile.primitives import borrow, in_registers
from mcexp.engine.episode import Buffer, Episode, as_episode, buffer_of, note_visit
from mcexp.engine.rng import Rng
from mcexp.engine.state import Memory, Shared, agent_of
from mcexp.engine.tally import next_call
from mcexp.engine.weights import common_scale, rescaled, unscaled

UNCHOSEN = -1


class Parts(NamedTuple):
    """One entry per kind of part: its function, or its settings. `part.OFFERS` lists their arguments."""

    reset: Any
    step: Any
    truncated: Any
    schedule: Any
    exploration: Any
    probability: Any
    expectation: Any
    step_size: Any
    after_step: Any
    after_episode: Any


class Switches(NamedTuple):
    control: bool
    learns_q: bool
    every_visit: bool
    keeps_episodes: bool  # the update runs after each episode, not after each step
    weighs_episodes: bool
    exploring_starts: bool
    chooses_ahead: bool  # the update needs the next action, as Sarsa does
    expects: bool  # the update needs the next state's expected value, as Expected Sarsa does
    schedule_each_step: bool
    checks_states: bool  # they come from a simulator, not from a checked table
    checks_actions: bool  # they come from a user's rule
    checks_updates: bool  # likewise
    tallies: bool  # the rule may call `set_value`


class Budget(NamedTuple):
    episodes: float  # one of the two is infinite
    steps: float


class Trial(NamedTuple):
    parts: Parts
    settings: Parts
    on: Switches
    shared: Shared
    budget: Budget
    agent: Agent
    rng: Rng
    clock: Any  # a record of `state.CLOCK`
    buffer: Buffer
    arrivals: NDArray[np.int64]
    cut_in: NDArray[np.bool_]


def advance(
    parts: Parts,
    on: Switches,
    inputs: tuple[Parts, Shared, Budget, Memory, Buffer, NDArray[Any], NDArray[np.uint64]],
    until_episode: int,
    until_step: int,
    allowance: int,
) -> bool:
    """Play every trial up to a checkpoint. Returns False if `allowance` steps ran out first: call it again."""
    settings, shared, budget, memory, buffers, clocks, streams = borrow(inputs)
    for i in range(len(clocks)):
        agent = agent_of(
            memory,
            i,
            shared,
            on.control,
            on.learns_q,
            parts.step_size,
            settings.step_size,
            on.checks_updates,
            on.tallies,
        )
        clock, rng, buffer = clocks[i], in_registers(streams[i]), buffer_of(buffers, i)
        trial = Trial(
            parts, settings, on, shared, budget, agent, rng, clock, buffer, memory.arrivals[i], memory.cut_in[i]
        )
        out_of_time = clock.steps + clock.t + allowance
        pause = min(until_step, out_of_time)
        while clock.episodes < until_episode and clock.steps + clock.t < pause:
            if clock.t == 0:
                begin_episode(trial)
            if play(trial, pause - clock.steps):
                finish_episode(trial)
        streams[i, 0], streams[i, 1], streams[i, 2], streams[i, 3] = rng[0], rng[1], rng[2], rng[3]
        allowance = out_of_time - clock.steps - clock.t
        if allowance == 0:
            return False
    return True


def begin_episode(trial: Trial) -> None:
    parts, settings, agent, clock = trial.parts, trial.settings, trial.agent, trial.clock
    clock.state = checked_state(trial, parts.reset(settings.reset, agent.own, trial.rng))
    clock.action, clock.free, clock.collected, clock.discount = UNCHOSEN, len(trial.buffer.visits), 0.0, 1.0
    if trial.on.exploring_starts and trial.on.learns_q:
        clock.action = random_action(agent, clock.state, trial.rng)
    if not trial.on.schedule_each_step:
        clock.parameter = schedule(trial, clock.state, 0)


def play(trial: Trial, pause: int) -> bool:
    """Take steps until the episode is over (True), or until it is `pause` steps long."""
    on, agent, clock = trial.on, trial.agent, trial.clock
    t, state, action, free, episode = clock.t, clock.state, clock.action, clock.free, clock.episodes
    collected, discount, parameter, rewarded = clock.collected, clock.discount, clock.parameter, 0.0
    stop = min(pause, trial.shared.max_steps)
    while True:
        if on.schedule_each_step:
            parameter = arrive(trial, state, t)
        if not (on.exploring_starts or on.chooses_ahead) or action == UNCHOSEN:
            action = act(trial, state, parameter)
        next_state, reward, truncated = step(trial, state, action)
        if on.keeps_episodes:
            keep_step(trial, t, state, action, reward, parameter)
            free = note_visit(trial.buffer, free, t, state, column(agent, action), episode, on.every_visit)
            action = UNCHOSEN
        else:
            action = learn_from_step(trial, t, state, action, reward, next_state, truncated, parameter)
            rewarded += abs(reward)
        collected, discount = collected + discount * reward, discount * agent.gamma
        t, state = t + 1, next_state
        if state == agent.end or truncated or t == stop:
            break
    if not clock.rewarded:  # kept rewards can wait until here, and so cost nothing once one has been seen
        for kept in range(clock.t, t if on.keeps_episodes else 0):
            rewarded += abs(trial.buffer.rewards[kept])
        clock.rewarded = rewarded != 0
    clock.t, clock.state, clock.action, clock.free = t, state, action, free
    clock.collected, clock.discount = collected, discount
    return state == agent.end or truncated or t == trial.shared.max_steps


def keep_step(trial: Trial, t: int, state: int, action: int, reward: float, parameter: float) -> None:
    agent, buffer = trial.agent, trial.buffer
    buffer.states[t], buffer.actions[t], buffer.rewards[t] = state, action, reward
    if trial.on.weighs_episodes:
        chance = trial.parts.probability(trial.settings.probability, agent.own, agent, state, action, parameter)
        buffer.behaviour[t], buffer.ratios[t] = chance, target_probability(agent, state, action) / chance


def learn_from_step(
    trial: Trial, t: int, state: int, action: int, reward: float, next_state: int, truncated: bool, parameter: float
) -> int:
    """Run a one-step update. Returns the next action, if the update had to choose it."""
    parts, settings, on, agent = trial.parts, trial.settings, trial.on, trial.agent
    if truncated or t + 1 == trial.shared.max_steps:
        next_state = completed_from(trial, next_state)
    if on.schedule_each_step and (on.chooses_ahead or on.expects):
        parameter = schedule(trial, next_state, t + 1)
    next_action = act(trial, next_state, parameter) if on.chooses_ahead and next_state != agent.end else 0
    expected = parts.expectation(settings.expectation, agent.own, agent, next_state, parameter)
    if on.tallies:
        next_call(agent.tally)
    parts.after_step(
        settings.after_step, agent.own, agent, trial.rng, t, state, action, reward, next_state, next_action, expected
    )
    return next_action if on.chooses_ahead else UNCHOSEN


def finish_episode(trial: Trial) -> None:
    agent, clock = trial.agent, trial.clock
    episode = as_episode(trial.buffer, clock.t, clock.free, completed_from(trial, clock.state))
    if trial.on.weighs_episodes:
        note_weight(clock, episode, int(trial.on.learns_q))
    if trial.on.tallies:
        next_call(agent.tally)
    trial.parts.after_episode(trial.settings.after_episode, agent.own, agent, trial.rng, episode)
    clock.returns += clock.collected
    clock.truncations += clock.state != agent.end
    clock.episodes, clock.steps, clock.t = clock.episodes + 1, clock.steps + clock.t, 0


def completed_from(trial: Trial, last_state: int) -> int:
    """The state whose value stands in for the rest of the episode. A cap is not an ending, unless we cut."""
    if not trial.shared.bootstraps:
        return trial.agent.end
    trial.cut_in[last_state] = True
    return last_state


def schedule(trial: Trial, state: int, t: int) -> float:
    episode, steps = trial.clock.episodes, trial.clock.steps + t
    progress = max(episode / trial.budget.episodes, steps / trial.budget.steps)
    visits = trial.arrivals[state]
    return float(trial.parts.schedule(trial.settings.schedule, trial.agent.own, episode, steps, progress, visits))


def arrive(trial: Trial, state: int, t: int) -> float:
    """The schedule's value for this very step."""
    parameter = schedule(trial, state, t)
    trial.arrivals[state] += 1
    trial.clock.parameter = parameter
    trial.clock.parameters += parameter
    return parameter


def act(trial: Trial, state: int, parameter: float) -> int:
    agent = trial.agent
    action = trial.parts.exploration(trial.settings.exploration, agent.own, agent, state, trial.rng, parameter)
    if trial.on.checks_actions and not is_legal(agent, state, column(agent, action)):
        raise IndexError("the exploration rule chose an action that is not legal in that state")
    return action


def step(trial: Trial, state: int, action: int) -> tuple[int, float, bool]:
    """The next state (`end` once terminated), the reward, and whether the environment cut the episode short."""
    parts, settings, agent = trial.parts, trial.settings, trial.agent
    next_state, reward, terminated = parts.step(settings.step, agent.own, state, action, trial.rng)
    if terminated:
        return agent.end, float(reward), False
    return checked_state(trial, next_state), float(reward), parts.truncated(settings.truncated, agent.own)


def checked_state(trial: Trial, state: int) -> int:
    if trial.on.checks_states and not 0 <= state < trial.agent.end:
        raise IndexError("the simulator returned a state that has no label")
    return state


def note_weight(clock: Any, episode: Episode, first: int) -> None:
    """Add the episode's importance weight to the sums behind the effective sample size."""
    weight, scale = 1.0, 0
    for t in range(first, len(episode.ratios)):
        weight, scale = rescaled(weight * episode.ratios[t], scale)
        if weight == 0:
            return
    common = common_scale(clock.weights, clock.scale, float(scale))
    shift, weight = clock.scale - common, unscaled(weight, scale - common)
    clock.weights = unscaled(clock.weights, shift) + weight
    clock.squared_weights = unscaled(clock.squared_weights, 2 * shift) + weight * weight
    clock.scale = common


def nothing() -> float:
    """Stands in for a part that a method does not have."""
    return 0.0


def never() -> bool:
    return False
