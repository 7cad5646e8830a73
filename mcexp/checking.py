"""What `mcexp check` asks of a part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mcexp.config.build import build
from mcexp.config.folders import user_folders
from mcexp.config.jobs import settings_from
from mcexp.config.overrides import key_of
from mcexp.config.settings import Settings
from mcexp.config.signatures import family_of, part_of
from mcexp.engine.part import Part
from mcexp.engine.reads import simulates
from mcexp.errors import McexpError
from mcexp.files.blame import blamed
from mcexp.keys import PARTS
from mcexp.result import Result
from mcexp.runner.doubts import OVERFLOWED
from mcexp.runner.trials import run_trials

# Small tasks that any sound method solves. Between them: chance, discounting, loops and illegal actions.
# At these odds a gambler who ignores the discount plays timidly, and does worse than a random one.
IN_A_HURRY = "env=gambler env.goal=10 env.p_heads=0.7 env.gamma=0.5 env.max_steps=20"
SOLVED = {
    "control": ("env=blackjack", "env=gridworld env.gamma=0.9 env.max_steps=20", IN_A_HURRY),
    "prediction": ("env=random_walk env.gamma=0.9", "env=gridworld env.gamma=0.9", "env=gambler env.goal=10"),
}
# A learner that keeps a table over pairs of states, or plans for every step, would take minutes on blackjack.
FOR_PLANNERS = "env=frozen_lake env.map=[SFF,FHF,FFG] env.slippery=false env.max_steps=20"
PASS_MARK = {"control": 0.5, "prediction": 0.8}
NEEDS = {
    "policy": ["algorithm=mc_prediction"],
    "behaviour": ["algorithm=off_policy_prediction"],
    "features": ["algorithm=gradient_mc"],
    "start_weights": ["algorithm=mc_es"],
    "q_hat": ["algorithm=off_policy_prediction", "algorithm.sampling=doubly_robust"],
}


@dataclass(frozen=True)
class Finding:
    passed: bool
    text: str


def own_parts(config_dir: str | Path | None) -> list[list[str]]:
    """For each part in the user's config folders, the overrides that choose it."""
    folders = [folder / group for folder in user_folders(config_dir) for group in (*PARTS, "metric")]
    chosen = sorted((file.parent.name, file.stem) for folder in folders for file in folder.glob("*.yaml"))
    return [
        [*NEEDS.get(group, ()), f"metrics=[{name}]" if group == "metric" else f"{group}={name}"]
        for group, name in chosen
    ]


def findings(overrides: Sequence[str], config_dir: str | Path | None = None) -> Iterator[Finding]:
    keys = {key_of(word).partition(".")[0] for word in overrides}
    small = [] if "trials" in keys else ["trials=8"]
    config = (settings := settings_from(overrides, config_dir)).config
    rule = list(family_of(part_of(config, "algorithm", settings.folders), "algorithm").values())
    small += (
        [] if keys & {"episodes", "steps"} else [f"episodes={3000 if _plans(rule) or simulates(*rule) else 30_000}"]
    )
    goal = config["algorithm"]["goal"]
    if "env" in keys:  # of the user's choosing, and so of any difficulty: no score is demanded there
        tasks, pass_mark = [""], -np.inf
    else:
        tasks, pass_mark = list(SOLVED[goal]), -np.inf if "features" in keys else PASS_MARK[goal]
        if goal == "control" and _plans(rule):
            tasks[0] = FOR_PLANNERS
        if config.get("schedule", {}).get("name") == "greedy":  # nothing else would try the other actions
            small.append("algorithm.starts=exploring")
    jobs = [settings_from([*small, *overrides, *task.split()], config_dir) for task in tasks]
    try:
        for job in jobs:
            yield _learns(job, pass_mark)
        yield _repeats(job := jobs[0])
        with blamed("running in plain Python"):
            for job in jobs:
                _run(replace(job, debug=True), steps=500, trials=1, checkpoints=1)
    except McexpError as error:
        yield Finding(False, f"{job.config['env']['name']}: {error}")
    else:
        yield Finding(True, "runs in plain Python, with every index in range")


def _plans(rule: Sequence[Part]) -> bool:
    shapes = [shape.axes for part in rule for shape in part.tables.values()]
    return any(axes.count("state") + axes.count("time") > 1 for axes in shapes)


def _learns(settings: Settings, pass_mark: float) -> Finding:
    result = _run(settings, checkpoints=2)
    final, exact = float(result.by_trial(result.headline)[:, -1].mean()), result.reference
    text = f"{result.config['env']['name']}: {result.headline} {final:.4g}"
    truth = exact.q if result.v is None else exact.v
    if exact.optimal_return is not None and exact.random_return is not None:
        worst, best, start = exact.random_return, exact.optimal_return, "random"
    elif result.headline == "value_rmse" and truth is not None:
        worst, best, start = float(np.sqrt(np.nanmean(truth[~result.terminal] ** 2))), 0.0, "a table of zeros"
    elif result.headline == "train_return" and result.config["algorithm"]["goal"] == "prediction":
        return Finding(False, f"{text}, and it estimates nothing; `learn`, `set_value` or NAME_value is needed")
    else:
        return Finding(bool(np.isfinite(final)), f"{text}, with no exact answer to compare")
    share = (final - worst) / (best - worst) if abs(best - worst) > 1e-12 else 1.0
    if any(OVERFLOWED in note for note in result.notes):
        return Finding(False, f"{text}, and some estimates are not finite numbers")
    text += f", {share:.0%} of the way from {start} ({worst:.4g}) to the exact answer ({best:.4g})"
    return Finding(share >= pass_mark, text if share >= pass_mark else f"{text}; {pass_mark:.0%} is needed")


def _repeats(settings: Settings) -> Finding:
    alone = _run(replace(settings, workers=1), steps=20_000, trials=2, checkpoints=1)
    among_others = _run(replace(settings, workers=2), steps=20_000, trials=5, checkpoints=7)
    if np.array_equal(alone.fingerprints[:, -1], among_others.fingerprints[:2, -1]):
        return Finding(True, "the same seed gives the same bits, whatever the workers, trials and checkpoints")
    return Finding(False, "the same seed gave other tables; draw all chance from `rng`, and keep no global state")


def _run(settings: Settings, **changes: int) -> Result:
    config = settings.config | changes
    if "steps" in changes:
        config.pop("episodes", None)
    return run_trials(build(replace(settings, config=config)))
