"""Sweeps, as whole processes, against Hydra + MLflow scripts."""

from collections.abc import Iterator

from benchmarks.measure import Row
from benchmarks.whole import BARE, HANDWRITTEN, MCEXP, empty_folder, slowdown, timed

TWELVE = ("env=frozen_lake,frozen_lake_8x8,cliff,taxi", "schedule=constant,glie,power", "trials=50")
NO_TRAINING = ("trials=2", "episodes=100")


def rows() -> Iterator[Row]:
    yield _twelve_configurations()
    yield _one_more_job()
    yield _finished_sweep()


def _twelve_configurations() -> Row:
    seconds = []
    for app in ((*MCEXP, "-m", "env.gamma=0.99"), (*HANDWRITTEN, "-m")):
        with empty_folder() as folder:
            timed(folder, *app, *TWELVE, *NO_TRAINING)  # compiles, and makes the store
            seconds.append(timed(folder, *app, *TWELVE).wall)
    ours, theirs = seconds
    what = "12 configurations x 50 trials, speed against a hand-written script"
    return Row(what, theirs / ours, "x", at_least=2, detail=f"{ours:.3g} s against {theirs:.3g} s")


def _one_more_job() -> Row:
    """The difference between sweeps of 2 and 12 jobs."""
    seconds = []
    for app in ((*MCEXP, "trials=50", "episodes=100"), (*BARE, "logs=series")):
        with empty_folder() as folder:
            timed(folder, *app)
            few, many = (timed(folder, *app, f"seed=range({seeds})", "-m").wall for seeds in ("1,3", "3,15"))
            seconds.append((many - few) / 10)
    return slowdown("One more job, figures included, against one that logs the same series", *seconds, at_most=2)


def _finished_sweep() -> Row:
    sweep = ("-m", "env=frozen_lake,frozen_lake_8x8", "schedule=glie,power", "seed=range(50)")
    with empty_folder() as folder:
        timed(folder, *MCEXP, *sweep, *NO_TRAINING, "checkpoints=1", "hydra/launcher=parallel")
        ours = timed(folder, *MCEXP, *sweep, *NO_TRAINING, "checkpoints=1").wall
        theirs = timed(folder, *BARE, *sweep).wall
    return slowdown("A finished sweep of 200, against Hydra launching 200 empty jobs", ours, theirs, at_most=2)
