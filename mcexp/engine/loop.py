"""The one episode loop. Its parts and switches are constants when it is compiled, so unused ones cost nothing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.agent import Agent, column, is_legal
from mcexp.engine.compile.primitives import borrow, by_reference, in_registers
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
    begin: Any
    end: Any
    policy: Any
    value: Any
    first_action: Any  # of an exploring start
    target: Any  # the probability of an action under the policy being learned about
    model: Any  # `step` again, for a rule that simulates
    watch: Any  # sees every action


class Tools(NamedTuple):
    """What an agent needs in order to simulate, and to act by its own policy."""

    model: Any
    model_settings: Any
    policy: Any
    policy_settings: Any
    clocks: NDArray[Any]  # the batch's


class Switches(NamedTuple):
    control: bool
    learns_q: bool
    every_visit: bool
    learns_each_step: bool  # and not after each episode
    keeps_steps: bool  # so that a rule can be shown the episode
    weighs_steps: bool  # by importance ratios
    stops_clock: bool  # in rollouts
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
    rng: Rng
    clock: Any  # a record of `state.CLOCK`
    parts: Parts
    settings: Parts
    on: Switches
    bootstraps: bool
    budget: Budget
    agent: Agent
    buffer: Buffer
    arrivals: NDArray[np.int64]
    cut_in: NDArray[np.bool_]


Inputs = tuple[Parts, Shared, Budget, Memory, Buffer, NDArray[Any], NDArray[np.uint64]]


def rest_of_trial(parts: Parts, on: Switches, inputs: Inputs, i: int) -> tuple[Any, ...]:
    """All that follows the clock, since a compiled function cannot return a record."""
    settings, shared, budget, memory, buffers, clocks, _ = inputs
    tools = Tools(parts.model, settings.model, parts.policy, settings.policy, clocks)
    agent = agent_of(
        by_reference(memory), i, shared, on.control, on.learns_q, parts.step_size, settings.step_size,
        on.checks_updates, on.tallies, tools,
    )  # fmt: skip
    buffer = buffer_of(by_reference(buffers), i)
    return parts, settings, on, shared.bootstraps, budget, agent, buffer, memory.arrivals[i], memory.cut_in[i]


def advance(parts: Parts, on: Switches, inputs: Inputs, until_episode: int, until_step: int, allowance: int) -> bool:
    """Play every trial up to a checkpoint. Returns False if `allowance` steps ran out first: call it again."""
    borrowed = borrow(inputs)
    clocks, streams = borrowed[-2], borrowed[-1]
    for i in range(len(clocks)):
        clock, rng = clocks[i], in_registers(streams[i])
        trial = by_reference(Trial(rng, clock, *rest_of_trial(parts, on, borrowed, i)))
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
    episode, steps = world_time(clock, trial.on, 0)
    clock.state = checked_state(trial.on, parts.reset(settings.reset, agent.own, trial.rng, episode, steps), agent.end)
    clock.action, clock.free, clock.collected, clock.discount = UNCHOSEN, len(trial.buffer.visits), 0.0, 1.0
    if trial.on.exploring_starts and trial.on.learns_q:
        clock.action = parts.first_action(settings.first_action, agent.own, agent, clock.state, trial.rng)
        clock.chance = 1.0
    if not trial.on.schedule_each_step:
        clock.parameter = schedule(trial, clock.state, 0)
    if trial.on.tallies:
        next_call(agent.tally)
    parts.begin(settings.begin, agent.own, agent, trial.rng, clock.state)


def play(trial: Trial, pause: int) -> bool:
    """Take steps until the episode is over (True), or until it is `pause` steps long."""
    on, agent, clock, buffer = trial.on, trial.agent, trial.clock, trial.buffer
    t, state, action, free, episode = clock.t, clock.state, clock.action, clock.free, clock.episodes
    collected, discount, parameter, rewarded = clock.collected, clock.discount, clock.parameter, 0.0
    stop = min(pause, agent.max_steps)
    while True:
        if on.schedule_each_step:
            parameter = arrive(trial, state, t)
        if not (on.exploring_starts or on.chooses_ahead) or action == UNCHOSEN:
            action = act(trial, t, state, parameter)
        trial.parts.watch(trial.settings.watch, agent.own, state, action)
        next_state, reward, truncated = step(trial, t, state, action)
        ratio = weigh(trial, t, state, action, parameter) if on.weighs_steps else 1.0
        if on.keeps_steps:
            buffer.states[t], buffer.actions[t], buffer.rewards[t] = state, action, reward
            free = note_visit(buffer, free, t, state, column(agent, action), episode, on.every_visit)
        if on.learns_each_step:
            action = learn_from_step(trial, t, state, action, reward, next_state, truncated, parameter, ratio, free)
            rewarded += abs(reward)
        else:
            action = UNCHOSEN
        collected, discount = collected + discount * reward, discount * agent.gamma
        t, state = t + 1, next_state
        if state == agent.end or truncated or t == stop:
            break
    if not clock.rewarded:  # kept rewards can wait until here, and so cost nothing once one has been seen
        for kept in range(clock.t, 0 if on.learns_each_step else t):
            rewarded += abs(buffer.rewards[kept])
        clock.rewarded = rewarded != 0
    clock.t, clock.state, clock.action, clock.free = t, state, action, free
    clock.collected, clock.discount = collected, discount
    return state == agent.end or truncated or t == agent.max_steps


def weigh(trial: Trial, t: int, state: int, action: int, parameter: float) -> float:
    """The step's importance ratio."""
    parts, settings, agent = trial.parts, trial.settings, trial.agent
    if trial.on.chooses_ahead:  # the behaviour may have learned something since it chose
        chance = trial.clock.chance
    else:
        chance = parts.probability(settings.probability, agent.own, agent, t, state, action, parameter)
    ratio = parts.target(settings.target, agent.own, agent, t, state, action, parameter) / chance
    if trial.on.keeps_steps:
        trial.buffer.behaviour[t], trial.buffer.ratios[t] = chance, ratio
    return ratio


def learn_from_step(
    trial: Trial,
    t: int,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    truncated: bool,
    parameter: float,
    ratio: float,
    free: int,
) -> int:
    """Run a one-step update. Returns the next action, if the update had to choose it."""
    parts, settings, on, agent = trial.parts, trial.settings, trial.on, trial.agent
    terminated, is_last = next_state == agent.end, truncated or t + 1 == agent.max_steps
    if is_last:
        next_state = completed_from(next_state, trial.cut_in) if trial.bootstraps else agent.end
    if on.schedule_each_step and (on.chooses_ahead or on.expects):
        parameter = schedule(trial, next_state, t + 1)
    next_action = act(trial, t + 1, next_state, parameter) if on.chooses_ahead and next_state != agent.end else 0
    expected = parts.expectation(settings.expectation, agent.own, agent, t + 1, next_state, parameter)
    history = as_episode(trial.buffer, t + 1, free, next_state)
    if on.tallies:
        next_call(agent.tally)
    parts.after_step(
        settings.after_step, agent.own, agent, trial.rng, t, state, action, reward, next_state, next_action, expected,
        ratio, terminated, is_last and not terminated, history,
    )  # fmt: skip
    return next_action if on.chooses_ahead else UNCHOSEN


def finish_episode(trial: Trial) -> None:
    parts, settings, agent, clock = trial.parts, trial.settings, trial.agent, trial.clock
    last_state = completed_from(clock.state, trial.cut_in) if trial.bootstraps else agent.end
    episode, capped = as_episode(trial.buffer, clock.t, clock.free, last_state), clock.state != agent.end
    if trial.on.weighs_steps and trial.on.keeps_steps:
        note_weight(clock, episode, int(trial.on.learns_q))
    if trial.on.tallies:
        next_call(agent.tally)
    parts.after_episode(settings.after_episode, agent.own, agent, trial.rng, episode)
    parts.end(settings.end, agent.own, agent, trial.rng, clock.t, episode, clock.action, not capped, capped)
    clock.returns += clock.collected
    clock.truncations += capped
    clock.episodes, clock.steps, clock.t = clock.episodes + 1, clock.steps + clock.t, 0


def completed_from(last_state: int, cut_in: NDArray[np.bool_]) -> int:
    """A cap is not an ending, unless we cut: this state's value stands in for the rest of the episode."""
    cut_in[last_state] = True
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


def act(trial: Trial, t: int, state: int, parameter: float) -> int:
    parts, settings, agent = trial.parts, trial.settings, trial.agent
    action = parts.exploration(settings.exploration, agent.own, agent, t, state, trial.rng, parameter)
    if trial.on.checks_actions and not is_legal(agent, state, column(agent, action)):
        raise IndexError("the exploration rule chose an action that is not legal in that state")
    if trial.on.chooses_ahead and trial.on.weighs_steps:
        trial.clock.chance = parts.probability(settings.probability, agent.own, agent, t, state, action, parameter)
    return action


def world_time(clock: Any, on: Switches, t: int) -> tuple[int, int]:
    """The episodes and steps so far, as a simulator is told them."""
    return (clock.world_episode, clock.world_steps) if on.stops_clock else (clock.episodes, clock.steps + t)


def step(trial: Trial, t: int, state: int, action: int) -> tuple[int, float, bool]:
    """The next state (`end` once terminated), the reward, and whether the environment cut the episode short."""
    parts, settings, agent = trial.parts, trial.settings, trial.agent
    episode, steps = world_time(trial.clock, trial.on, t)
    next_state, reward, terminated = parts.step(settings.step, agent.own, state, action, trial.rng, t, episode, steps)
    if terminated:
        return agent.end, float(reward), False
    truncated = bool(parts.truncated(settings.truncated, agent.own))
    return checked_state(trial.on, next_state, agent.end), float(reward), truncated


def checked_state(on: Switches, state: int, end: int) -> int:
    if on.checks_states and not 0 <= state < end:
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
    """An update rule or step size for a method that needs none."""
    return 0.0
