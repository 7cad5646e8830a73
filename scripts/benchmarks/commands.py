"""Single commands, as whole processes, against a bare Hydra app."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row
from benchmarks.whole import BARE, MCEXP, empty_folder, quickest, slowdown, timed


def rows() -> Iterator[Row]:
    yield from _answers()
    yield from _default_run()


def _answers() -> Iterator[Row]:
    questions = {
        "--help": (["--help"], 0),
        "A config error": (["trails=3"], 1),
        "Tab completion": (["-sc", "query=bash"], 0),
    }
    with empty_folder() as folder:
        for what, (words, status) in questions.items():
            ours, theirs = (quickest(folder, *app, *words, status=status, COMP_LINE="app tri") for app in (MCEXP, BARE))
            yield slowdown(f"{what}, against a bare Hydra app", ours, theirs, at_most=2)


def _default_run() -> Iterator[Row]:
    """The first time ever, nothing is compiled and there is no store. Warm, there are both."""
    with empty_folder() as here, empty_folder() as there, empty_folder() as cache:
        first = timed(here, *MCEXP, NUMBA_CACHE_DIR=str(cache))
        bare_first = timed(there, *BARE, "logs=number")
        compiled = _files(cache)
        warm, bare = [], []
        for seed in (1, 2, 3):
            warm.append(timed(here, *MCEXP, f"seed={seed}", NUMBA_CACHE_DIR=str(cache)))
            bare.append(timed(there, *BARE, "logs=number").wall)
        against = "against a bare Hydra + MLflow script"
        yield slowdown(f"The default run, first time ever, {against}", first.wall, bare_first.wall, at_most=4)
        yield slowdown(f"The default run, warm, {against}", min(run.wall for run in warm), min(bare), at_most=2)
        detail = f"the first compiled {len(compiled)}"
        yield Row("Kernels that later processes compile", len(_files(cache) - compiled), "", at_most=0, detail=detail)
        detail = f"{first.peak_mb:.0f} MB the first time ever"
        yield Row("Memory of the default run", max(run.peak_mb for run in warm), "MB", at_most=500, detail=detail)


def _files(cache: Path) -> set[tuple[Path, int]]:
    return {(path, path.stat().st_mtime_ns) for path in cache.rglob("*.nbc")}
