"""Defaults that depend on the task. They are written into the config, so that the record says what ran.

They depend on neither the seed, the trials nor the budget: runs that differ only in those still pool.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.bounds import MAX_STEPS
from mcexp.config.settings import Settings
from mcexp.config.signatures import part_of
from mcexp.engine.features import Features
from mcexp.engine.loop import nothing
from mcexp.engine.method import Method
from mcexp.engine.part import Part
from mcexp.engine.playing import SLICE, sample
from mcexp.errors import McexpError
from mcexp.learning import linear, schedules, step_sizes
from mcexp.mdp.evaluation import NoFiniteValue, evaluate_policy
from mcexp.mdp.graph import reachable
from mcexp.mdp.lengths import RARE, Lengths, discount_horizon, exact_lengths
from mcexp.mdp.model import evenly
from mcexp.mdp.occupancy import exact_return
from mcexp.mdp.solution import solve
from mcexp.mdp.task import Task

TRIAL_EPISODES, TRIAL_SLICES = 30, 3  # the most that is played to size up a task that has no model
GLIMPSE = 200  # steps of an episode, enough to see what a step costs
USUAL_EPISODES = 100_000  # the default budget

Changes = Iterator[tuple[str, dict[str, Any]]]  # groups, each with the settings that suit the task


def fitted(settings: Settings, task: Task, method: Method) -> tuple[Settings, Task, Method]:
    """The same three, with a value for each of the open keys."""
    if not settings.open_keys:
        return settings, task, method
    config, choices = dict(settings.config), dict[str, Any]()
    suggest = _for_prediction if method.goal == "prediction" else _for_control if method.is_greedy else _for_gradients
    for group, values in suggest(settings, task, method):
        if group in settings.open_keys:  # another option takes its place
            config[group] = values
            choices[group] = part_of(config, group, settings.folders)
        elif left := {key: value for key, value in values.items() if f"{group}.{key}" in settings.open_keys}:
            config[group] = config[group] | left
            choices |= left
    task = replace(task, max_steps=choices.pop("max_steps", task.max_steps))
    return replace(settings, config=config, open_keys=frozenset()), task, replace(method, **choices)


def _for_prediction(settings: Settings, task: Task, method: Method) -> Changes:
    try:
        if settings.open_keys - {"algorithm.truncation"}:
            yield from _for_uncapped_values(settings, task, method)
        elif task.model and method.policy is not None:
            evaluate_policy(task, method.policy)
    except NoFiniteValue:
        if not solve(task).no_values:  # the policy is at fault, not the task
            raise
        yield "algorithm", {"truncation": "cut"}  # all that is left to estimate is the return within the cap


def _for_uncapped_values(settings: Settings, task: Task, method: Method) -> Changes:
    lengths = _exact_lengths(task, method) if task.model else _sampled_lengths(task, method, settings.debug)
    cap = _harmless_cap(settings, task, method, lengths) if "env.max_steps" in settings.open_keys else task.max_steps
    if cap > task.max_steps:
        yield "env", {"max_steps": cap}
    horizon = min(lengths.mean, MAX_STEPS if task.gamma == 1 else 1 / (1 - task.gamma))
    if "step_size" not in settings.open_keys:
        return
    if method.features and (size := _largest_square(method.features)) > 1 + RARE:
        # A first step of 1 would overshoot, and the errors would multiply (Sutton and Barto, 9.6).
        yield "step_size", _option(step_sizes.constant, value=_rounded(0.01 / size))
    elif method.update.function is linear.tdc and horizon > 1:
        # It descends a squared error, and so forgets its initial weights at the square of TD's rate.
        yield "step_size", _option(step_sizes.harmonic, c=_rounded(2 * horizon**2))
    elif "after_step" in method.rule and _lags(task, method, horizon):
        # The initial error then falls as N^-(c / horizon): at N^-2 it soon vanishes beside sampling error.
        yield "step_size", _option(step_sizes.harmonic, c=_rounded(2 * horizon))


def _largest_square(features: Features) -> float:
    """Of any state's features, x . x."""
    return float(np.diff(np.append(0, np.cumsum(features.value**2))[features.offsets]).max())


def _harmless_cap(settings: Settings, task: Task, method: Method, lengths: Lengths) -> int:
    """Prediction aims at the uncapped values. Double the cap until episodes end, or the discount fades, within it."""
    needed = lengths.cap
    # However strong the discount, `cut` shortens the returns of the states met just before the cap.
    if method.truncation == "bootstrap" or needed > MAX_STEPS:
        needed = min(needed, discount_horizon(task.gamma))
    if needed > MAX_STEPS:
        acting = "behaviour" if "behaviour" in settings.config else "policy"
        raise McexpError(
            f"episodes of {acting}={settings.config[acting]['name']} last so long that a cap would bias the values; "
            f"lower env.gamma, use another {acting}, or accept a cap by setting env.max_steps"
        )
    doublings = max(0, math.ceil(math.log2(needed / task.max_steps)))
    return min(task.max_steps * 2**doublings, MAX_STEPS)


def _lags(task: Task, method: Method, horizon: float) -> bool:
    """Whether TD(0) with steps N^-w would keep more of its initial error than sampling error hides.

    Updates whose step sizes add up to n see about n steps ahead. What lies beyond is still the initial value.
    """
    updates, w = USUAL_EPISODES * horizon / task.n_states, method.step_size.settings["w"]
    sight = math.ceil(updates ** (1 - w) / (1 - w))
    if horizon <= 1 or math.exp(-sight / horizon) < USUAL_EPISODES**-0.5:
        return False
    return not task.model or _exact_lengths(replace(task, max_steps=sight), method).cap > sight


def _exact_lengths(task: Task, method: Method) -> Lengths:
    assert method.policy is not None
    assert method.behaviour is not None
    values, _ = evaluate_policy(task, method.policy)
    anywhere = task.legal.any(axis=1) & (np.arange(task.n_states) < len(task.states))
    starts = anywhere if method.starts == "exploring" else None
    return exact_lengths(task, method.behaviour, starts, valued=np.isfinite(values))


def _sampled_lengths(task: Task, method: Method, debug: bool) -> Lengths:
    """About 1 episode in n outlasts the longest of n. Carry that on to RARE, as a geometric tail would."""
    assert method.behaviour is not None
    cap = math.ceil(min(discount_horizon(task.gamma), SLICE))
    steps = _played(replace(task, max_steps=cap), method.behaviour, debug)
    last = steps[steps["is_last"]]
    lengths = last["step"] + 1
    if ((lengths == cap) & (last["next_state"] != task.n_states)).any():
        return Lengths(float(lengths.mean()), math.inf)
    spread = np.ptp(lengths) * math.log(RARE) / math.log(1 / len(lengths))
    return Lengths(float(lengths.mean()), float(lengths.min() + spread))


def _for_gradients(settings: Settings, task: Task, method: Method) -> Changes:
    """An update grows with the return. One that is far above 1 would leave a softmax sure of a random action."""
    if task.model:
        usual = exact_return(task, evenly(task.legal))
    else:
        steps = _played(replace(task, max_steps=min(task.max_steps, SLICE)), evenly(task.legal), settings.debug)
        usual = (steps["reward"] * task.gamma ** steps["step"]).sum() / steps["is_last"].sum()
    if abs(usual) > 1:
        yield "step_size", _option(step_sizes.constant, value=_rounded(method.step_size.settings["value"] / abs(usual)))


def _for_control(settings: Settings, task: Task, method: Method) -> Changes:
    """Off-policy control learns only while the action taken stays greedy, which costly steps undo in two ways.

    From a table of zeros, every tried action looks worse than the untried ones; so start low. And under `cut`,
    the last steps before the cap look cheapest of all; so bootstrap.
    """
    cost = _usual_reward(task, settings.debug)
    if cost >= 0 or (task.model and solve(task).model_v[reachable(task.model, task.legal)].min() >= 0):
        return
    # The return of dawdling until the cap. It stays above that of dawdling for ever, or no loop would look bad.
    steps = task.max_steps if task.gamma == 1 else min(1 - task.gamma**task.max_steps, 0.99) / (1 - task.gamma)
    low = _rounded(cost * steps)
    initial = low if "algorithm.initial_value" in settings.open_keys else method.initial_value
    if initial >= 0:  # the user wants optimism
        return
    if initial * (1 - task.gamma) / cost <= 1 + RARE:
        yield "algorithm", {"initial_value": low, "truncation": "bootstrap"}
    elif not _mostly_ends(task, settings.debug):  # from lower still only `cut` learns, and only from real endings
        raise McexpError(
            f"algorithm.initial_value={initial:g} is below {cost / (1 - task.gamma):.4g}, the value of never "
            f"ending, so any loop would beat the untried actions; use {low:g}, or leave it out"
        )
    # Only an episode that stays greedy can reveal a loop in the greedy policy. This turns greedy where one is stuck.
    yield "schedule", _option(schedules.visits, c=100.0)


def _usual_reward(task: Task, debug: bool) -> float:
    """The median reward of the steps that do not end the episode."""
    if model := task.model:
        going_on = reachable(model, model.legal)[model.origin] & (model.successor != model.end)
        chance = model.expectation(going_on.astype(float))
        rewards = model.expectation(going_on * model.reward)[chance > 0] / chance[chance > 0]
    else:
        steps = _played(replace(task, max_steps=min(task.max_steps, GLIMPSE)), evenly(task.legal), debug)
        rewards = steps["reward"][steps["next_state"] != task.n_states]
    return float(np.quantile(rewards, 0.5, method="lower")) if len(rewards) else 0.0


def _mostly_ends(task: Task, debug: bool) -> bool:
    """Whether random play usually ends within the cap."""
    steps = _played(replace(task, max_steps=min(task.max_steps, SLICE)), evenly(task.legal), debug)
    return bool(np.mean(steps["next_state"][steps["is_last"]] == task.n_states) > 0.5)


def _played(task: Task, policy: NDArray[np.float64], debug: bool) -> NDArray[Any]:
    """The steps of a few whole episodes, always from the same seed."""
    method = Method(Part(nothing), Part(nothing), "prediction", learn="v", policy=policy, behaviour=policy)
    return np.concatenate(list(islice(sample(task, method, TRIAL_EPISODES, 0, debug), TRIAL_SLICES)))


def _option(function: Callable[..., float], **settings: float) -> dict[str, Any]:
    return {"name": function.__name__, "_target_": f"{function.__module__}.{function.__name__}", **settings}


def _rounded(number: float) -> float:
    """Short enough to type, and the same on every machine."""
    return float(f"{number:.3g}")
