"""Reasons to doubt a result, for its summary."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.reads import completes_episodes, uses_step_size
from mcexp.learning import off_policy
from mcexp.learning.step_sizes import sample_average
from mcexp.mdp.lengths import RARE, discount_horizon
from mcexp.mdp.task import Live
from mcexp.result import Batch
from mcexp.runner.batch import CURVE
from mcexp.runner.experiment import Experiment

TIGHT_CAP = 0.1  # the share of capped episodes from which 1/N visibly lags
FEW_EFFECTIVE_EPISODES = 10
OVERFLOWED = "an estimate overflowed or is not a number"


def doubts(experiment: Experiment, trials: Batch) -> Iterator[str]:
    method = experiment.program.method
    episodes = np.diff(trials[CURVE + "episode"], axis=1, prepend=0)
    model = experiment.program.task.model
    if not trials["saw_reward"].any() and (model is None or model.reward.any()):
        mend = "explore more, or for longer" if method.behaviour is None else "raise the budget, or use another policy"
        yield f"No trial ever saw a reward, so there was nothing to learn from; {mend}."
    if (idle := ~episodes.any(axis=1)).any():
        yield f"{_in_trials(idle)} no episode finished within the budget; raise steps."
    capped = np.nansum(trials[CURVE + "truncated_share"] * episodes) / max(episodes.sum(), 1)
    yield from _about_the_cap(experiment, float(capped), trials["completed_from_guess"])
    if trials["endless"].any():
        yield f"{_in_trials(trials['endless'])} the greedy policy may never terminate: only the cap ends its loop."
    if (broken := _overflowed(trials)).any():
        yield f"{_in_trials(broken)} {OVERFLOWED}."
    if not (method.writes_q or method.rule.keys() & {"policy", "value"}):
        name, companion = method.update.function.__name__, "policy" if method.goal == "control" else "value"
        yield f"{name} never writes agent.q, so only its play is measured; define {name}_{companion} to score it."
    for name, need in experiment.left_out.items():
        yield f"The metric {name} is left out, since it needs {need}."
    if (sizes := trials.get(CURVE + "effective_sample_size")) is not None and _rests_on_weights(experiment):
        size = np.median(sizes[:, -1])
        if size < min(FEW_EFFECTIVE_EPISODES, np.median(episodes.sum(axis=1)) / 2):
            yield f"The effective sample size is only {size:.1f} episodes; use a behaviour closer to the policy."
    if isinstance(world := experiment.program.task.dynamics, Live) and world.advice:
        yield f"This environment was stepped in Python and scored by rollouts; {world.advice}."


def _rests_on_weights(experiment: Experiment) -> bool:
    method = experiment.program.method
    return method.goal == "prediction" and method.update.function not in (off_policy.fitted_q, off_policy.marginalised)


def _overflowed(trials: Batch) -> NDArray[np.bool_]:
    broken, n = np.zeros(len(trials["trial"]), np.bool_), len(trials["trial"])
    for table in (trials[name] for name in ("q", "v") if name in trials):
        visits = trials["visits"] if trials["visits"].ndim == table.ndim else trials["visits"].sum(axis=2)
        broken |= ((visits > 0) & ~np.isfinite(table)).reshape(n, -1).any(axis=1)
    return broken | np.isnan(trials["policy"]).reshape(n, -1).any(axis=1) if "policy" in trials else broken


def _about_the_cap(experiment: Experiment, capped: float, guessed: NDArray[np.bool_]) -> Iterator[str]:
    method, task = experiment.program.method, experiment.program.task
    bootstraps = method.truncation == "bootstrap"
    faded = bootstraps and task.max_steps >= discount_horizon(task.gamma)  # little then rests on what follows the cap
    can_end = task.model is None or (task.model.successor == task.model.end).any()
    if can_end and capped > (0.99 if faded else 0.5):
        yield f"Most episodes ({capped:.0%}) were capped at env.max_steps={task.max_steps}."
    # Off-policy control leaves most states at their initial value by design.
    completes = bootstraps and method.estimate and completes_episodes(*method.rule.values())
    if faded or not completes or method.update.function is off_policy.control:
        return
    steps = uses_step_size(*method.rule.values())
    averages = method.step_size.function is sample_average if steps else method.update.is_weighted
    if averages and capped > TIGHT_CAP:
        yield (
            f"Capped episodes ({capped:.0%}) are completed from estimates that 1/N steps are slow to forget; "
            f"raise env.max_steps{', or use step_size=harmonic' if steps else ''}."
        )
    if guessed.any() and capped > RARE:
        yield (
            f"{_in_trials(guessed)} a capped episode was completed from a state that was never updated, which "
            f"biases the values; raise env.max_steps{', or use algorithm.starts=exploring' if task.model else ''}."
        )


def _in_trials(flags: Any) -> str:
    return f"In {flags.sum():,} of {len(flags):,} trials"
