"""What `mcexp check` asks of a part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mcexp.config.build import build
from mcexp.config.folders import user_folders
from mcexp.config.jobs import settings_from
from mcexp.config.settings import Settings
from mcexp.config.user_code import blamed
from mcexp.errors import McexpError
from mcexp.keys import PARTS
from mcexp.result import Result
from mcexp.runner.trials import run_trials

# Small tasks that any sound method solves. Between them: chance, discounting, loops and illegal actions.
# At these odds a gambler who ignores the discount plays timidly, and does worse than a random one.
IN_A_HURRY = "env=gambler env.goal=10 env.p_heads=0.7 env.gamma=0.5"
SOLVED = {
    "control": ("env=blackjack", "env=gridworld env.gamma=0.9", IN_A_HURRY),
    "prediction": ("env=random_walk env.gamma=0.9", "env=gridworld env.gamma=0.9", "env=gambler env.goal=10"),
}
PASS_MARK = {"control": 0.5, "prediction": 0.8}
NEEDS = {"policy": ["algorithm=mc_prediction"], "behaviour": ["algorithm=off_policy_prediction"]}


@dataclass(frozen=True)
class Finding:
    passed: bool
    text: str


def own_parts(config_dir: str | Path | None) -> list[list[str]]:
    """For each part in the user's config folders, the overrides that choose it."""
    files = [file for folder in user_folders(config_dir) for group in PARTS for file in (folder / group).glob("*.yaml")]
    return [[*NEEDS.get(file.parent.name, ()), f"{file.parent.name}={file.stem}"] for file in sorted(files)]


def findings(overrides: Sequence[str], config_dir: str | Path | None = None) -> Iterator[Finding]:
    keys = {word.lstrip("+").partition("=")[0].partition(".")[0] for word in overrides}
    small = [] if "trials" in keys else ["trials=8"]
    small += [] if keys & {"episodes", "steps"} else ["episodes=30000"]
    config = settings_from(overrides, config_dir).config
    goal = config["algorithm"]["goal"]
    if "env" in keys:  # of the user's choosing, and so of any difficulty: no score is demanded there
        tasks, pass_mark = [""], -np.inf
    else:
        tasks, pass_mark = list(SOLVED[goal]), PASS_MARK[goal]
        if config.get("schedule", {}).get("name") == "greedy":  # nothing else would try the other actions
            small.append("algorithm.starts=exploring")
    jobs = [settings_from([*small, *overrides, *task.split()], config_dir) for task in tasks]
    try:
        for job in jobs:
            yield _learns(job, pass_mark)
        yield _repeats(job := jobs[0])
        with blamed("running in plain Python"):
            for job in jobs:
                _run(replace(job, debug=True), steps=2_000, trials=1, checkpoints=1)
    except McexpError as error:
        yield Finding(False, f"{job.config['env']['name']}: {error}")
    else:
        yield Finding(True, "runs in plain Python, with every index in range")


def _learns(settings: Settings, pass_mark: float) -> Finding:
    result = _run(settings, checkpoints=1)
    final, exact = float(result.by_trial(result.headline).mean()), result.reference
    text = f"{result.config['env']['name']}: {result.headline} {final:.4g}"
    truth = exact.v if result.q is None else exact.q
    if result.headline == "greedy_return" and exact.optimal_return is not None and exact.random_return is not None:
        worst, best, start = exact.random_return, exact.optimal_return, "random"
    elif truth is not None:
        worst, best, start = float(np.sqrt(np.nanmean(truth[~result.terminal] ** 2))), 0.0, "a table of zeros"
    else:
        return Finding(bool(np.isfinite(final)), f"{text}, with no exact answer to compare")
    share = (final - worst) / (best - worst) if abs(best - worst) > 1e-12 else 1.0
    learned = result.v if result.q is None else result.q
    if learned is None or not np.isfinite(learned[result.visits > 0]).all():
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
