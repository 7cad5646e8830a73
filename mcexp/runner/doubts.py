"""Reasons to doubt a result, for its summary."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mcexp.learning.step_sizes import sample_average
from mcexp.mdp.task import Live
from mcexp.runner.batch import CURVE, Batch
from mcexp.runner.experiment import Experiment

TIGHT_CAP = 0.1  # the share of capped episodes from which 1/N visibly lags
FEW_EFFECTIVE_EPISODES = 10


def doubts(experiment: Experiment, trials: Batch) -> Iterator[str]:
    recipe, cap = experiment.method.recipe, experiment.method.task.max_steps
    episodes = np.diff(trials[CURVE + "episode"], axis=1, prepend=0)
    capped = np.nansum(trials[CURVE + "truncated_share"] * episodes) / max(episodes.sum(), 1)

    def in_trials(flags: Any) -> str:
        return f"In {flags.sum():,} of {len(flags):,} trials"

    if not trials["saw_reward"].any():
        yield "No trial ever saw a reward, so there was nothing to learn from; explore more, or for longer."
    if (idle := ~episodes.any(axis=1)).any():
        yield f"{in_trials(idle)} no episode finished within the budget; raise steps."
    if capped > 0.5:
        yield f"Most episodes ({capped:.0%}) were capped at env.max_steps={cap}."
    if recipe.truncation == "bootstrap" and recipe.step_size.function is sample_average and capped > TIGHT_CAP:
        yield (
            f"Capped episodes ({capped:.0%}) are completed from estimates that 1/N steps are slow to forget; "
            f"raise env.max_steps{'' if recipe.update.is_weighted else ', or use step_size=harmonic'}."
        )
    if trials["completed_from_guess"].any():
        yield (
            f"{in_trials(trials['completed_from_guess'])} a capped episode was completed from a state that was "
            "never updated, which biases the values; raise env.max_steps, or use algorithm.starts=exploring."
        )
    if trials["endless"].any():
        yield f"{in_trials(trials['endless'])} the greedy policy may never terminate: only the cap ends its loop."
    if (broken := ((trials["visits"] > 0) & ~np.isfinite(trials["table"])).any(axis=(1, 2))).any():
        yield f"{in_trials(broken)} an estimate overflowed or is not a number."
    if (sizes := trials.get(CURVE + "effective_sample_size")) is not None and recipe.goal == "prediction":
        size = np.median(sizes[:, -1])
        if size < FEW_EFFECTIVE_EPISODES:
            yield f"The effective sample size is only {size:.1f} episodes; use a behaviour closer to the policy."
    if isinstance(world := experiment.method.task.dynamics, Live) and world.advice:
        yield f"This environment was stepped in Python and scored by rollouts; {world.advice}."
