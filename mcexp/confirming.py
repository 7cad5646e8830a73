"""A sweep's winners, run again on seeds that had no part in choosing them."""

from dataclasses import replace
from itertools import count

from mcexp.config.cells import cell_folders
from mcexp.config.composition import composer_for
from mcexp.config.settings import Settings
from mcexp.config.validate import validated
from mcexp.errors import McexpError
from mcexp.job import run_job
from mcexp.paper.options import ReportOptions
from mcexp.planning import plan
from mcexp.record.trust import foreign_code
from mcexp.reproducing import HOW_TO_RUN
from mcexp.result import Result
from mcexp.stats.arms import Arm
from mcexp.stats.study import Study
from mcexp.stats.tuning import best_of, deciding_metric
from mcexp.tracking.reading import finished_run
from mcexp.tracking.run import BUILT, CONFIRMS, LATE
from mcexp.tracking.store import open_store

# Far from any seed that people type. All winners share it, so that they can be paired; and it is always the same,
# so that no one retries until the result pleases.
FRESH_SEED = 2**30


def confirmations(study: Study, uri: str | None, options: ReportOptions) -> list[Result]:
    """Under `best_per`, of every row. Otherwise of the best row of each problem that has more than one."""
    winners, how = list[Arm](), options.statistics
    for problem in (problem for problem in study.problems if not problem.confirmation):
        if study.best_per:
            winners += problem.arms
        elif (metric := deciding_metric(problem, [*options.metrics], how)) and len(problem.measuring(metric)) > 1:
            winners.append(best_of(problem.measuring(metric), metric, how))
    if not winners:
        raise McexpError("there is no winner to confirm: select a sweep that ranks settings by a return or an error")
    used = {seed for arm in (study.chosen_from or study).arms if not arm.confirmation for seed, _ in arm.trials}
    seed = next(seed for seed in count(FRESH_SEED) if seed not in used)
    jobs = [(_again(arm, seed, uri, options.trust), arm.example.run_id or "") for arm in winners]
    return [run_job(settings, tags={CONFIRMS: source}) for settings, source in jobs]


def _again(arm: Arm, seed: int, uri: str | None, trust: bool) -> Settings:
    if not arm.example.run_id:
        raise McexpError("only stored runs can be confirmed; run the sweep without tracking=none")
    config, run = arm.example.config, finished_run(open_store(uri), arm.example.run_id)
    if not trust and (setting := next(foreign_code(config), None)):
        raise McexpError(f"confirming would run {setting}, which is not mcexp's own code: add --trust (trust=True)")
    tracking = {"tracking": {"uri": uri, "experiment": run.experiment}}
    settings = validated(
        config | HOW_TO_RUN | tracking, [*composer_for(None).code_folders, *cell_folders()] if trust else []
    )
    (planned,) = plan([settings])
    if LATE in run.tags:  # such a run is never found again, so its code alone is compared
        is_unchanged = planned.identity == run.tags.get(BUILT)
    else:
        is_unchanged = planned.finished is not None and planned.finished.identity == run.identity
    if not is_unchanged:
        raise McexpError(
            f"the code or input files of run {run.run_id[:8]} have changed, so it cannot be confirmed: "
            "go to its study's folder, or run the sweep again"
        )
    return replace(settings, config=settings.config | {"seed": seed, "trials": len(arm.trials)})
