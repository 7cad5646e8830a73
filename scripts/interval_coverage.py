"""Measure how often the intervals cover the truth, and how often the tests find what is not there.

Prints the tables of docs/statistics.md. For real results, each configuration of the ready studies is run
for a large pool of trials. The pool's mean is then the truth, and samples of 50 are drawn from it.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

from mcexp.arrays import Floats
from mcexp.config.composing import composing
from mcexp.config.composition import composer_for
from mcexp.config.jobs import jobs_of
from mcexp.config.settings import Settings
from mcexp.files.places import BUILT_IN
from mcexp.job import run_job
from mcexp.paper.options import report_options
from mcexp.record.names import run_name
from mcexp.result import Result
from mcexp.stats.comparison import holm, interquartile_mean, paired_difference, unpaired_difference
from mcexp.stats.intervals import Interval, Reach, final_reach, mean_interval, tolerance_interval

TRIALS = 50
POOL_STEPS = 1e8  # of training for each pool, within these numbers of trials:
SMALLEST_POOL, LARGEST_POOL = 300, 2000
NO_VARIANCE = "figure_5_4"  # has no finite variance, and says so

Law = Callable[[np.random.Generator, int | tuple[int, ...]], Floats]
LAWS: dict[str, Law] = {  # each has mean 0
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed (exponential)": lambda rng, size: rng.exponential(size=size) - 1,
    "very skewed (log-normal)": lambda rng, size: rng.lognormal(size=size) - np.exp(0.5),
    "two values, 50% fail": lambda rng, size: 0.5 - (rng.random(size) < 0.5),
    "two values, 10% fail": lambda rng, size: 0.1 - (rng.random(size) < 0.1),
    "two values, 2% fail": lambda rng, size: 0.02 - (rng.random(size) < 0.02),
}


def coverage(interval: Interval, truth: float) -> tuple[float, float]:
    """The share of the intervals given that hold the truth, and the share of samples that were given none."""
    given = interval.high > interval.low
    holds = (interval.low <= truth) & (truth <= interval.high)
    return holds[given].mean() if given.any() else np.nan, 1 - given.mean()


def student(samples: Floats) -> Interval:
    mean, half = samples.mean(axis=0), stats.t.ppf(0.975, len(samples) - 1) * stats.sem(samples)
    half[np.ptp(samples, axis=0) == 0] = 0
    return Interval(mean, mean - half, mean + half)


def law_coverage(law: Law, trials: int, repeats: int) -> tuple[float, float]:
    return coverage(mean_interval(law(np.random.default_rng(0), (trials, repeats))), 0)


def tolerance_coverage(law: Law, repeats: int) -> float:
    rng = np.random.default_rng(1)
    everyone = np.sort(law(rng, 200_000))
    low, high = np.transpose([tolerance_interval(law(rng, TRIALS)) for _ in range(repeats)])
    inside = np.searchsorted(everyone, high, "right") - np.searchsorted(everyone, low)
    return float(np.mean(inside >= 0.9 * len(everyone)))


def iqm_coverage(law: Law, repeats: int) -> float:
    """On three environments, whose scores are shifted against each other."""
    rng, shifts = np.random.default_rng(2), np.array([[0.0], [0.3], [1.1]])
    truth = stats.trim_mean((law(rng, (3, 400_000)) + shifts).ravel(), 0.25)
    found = [interquartile_mean(list(law(rng, (3, TRIALS)) + shifts)) for _ in range(repeats)]
    return coverage(Interval(*np.transpose(found)), truth)[0]


def false_findings(first: Law, second: Law, repeats: int, test: Callable = paired_difference) -> float:
    rng = np.random.default_rng(3)
    return float(np.mean([test(first(rng, TRIALS), second(rng, TRIALS)).p < 0.05 for _ in range(repeats)]))


def any_false_finding(law: Law, repeats: int, rivals: int = 4) -> float:
    """Among several comparisons with one baseline, after Holm's correction."""
    samples = law(np.random.default_rng(4), (repeats, 1 + rivals, TRIALS))
    least = [holm([paired_difference(row, baseline).p for row in rows]).min() for baseline, *rows in samples]
    return float(np.mean(np.array(least) < 0.05))


def print_laws(repeats: int) -> None:
    header = ["Results", "5 trials", "20 trials", "50 trials", "No interval at 50", "Student's at 50"]
    _print_header(*header, "Tolerance", "IQM")
    for name, law in LAWS.items():
        covered = [law_coverage(law, trials, 10 * repeats) for trials in (5, 20, TRIALS)]
        usual = coverage(student(law(np.random.default_rng(0), (TRIALS, 10 * repeats))), 0)[0]
        others = tolerance_coverage(law, repeats), iqm_coverage(law, repeats // 4)
        _print_row(name, *(share for share, _ in covered), covered[-1][1], usual, *others)
    _print_header("Results", "Paired", "Unpaired", "Any of four, after Holm", "Against a constant")
    for name, law in LAWS.items():
        alike = [false_findings(law, law, repeats, test) for test in (paired_difference, unpaired_difference)]
        unlike = false_findings(law, lambda _, size: np.zeros(size), repeats)
        _print_row(name, *alike, any_false_finding(law, repeats // 2), unlike)


def pool(settings: Settings, metrics: Sequence[str], cache: Path) -> dict[str, Floats]:
    """The checkpoints as "x", and each metric as [trial, checkpoint]."""

    def trained(trials: int) -> Result:
        config = settings.config | {"trials": trials, "seed": 1000}
        return run_job(replace(settings, config=config, tracking=None))

    file = cache / f"{run_name(settings.config).replace(' ', '_')}.npz"
    if not file.exists():
        steps = trained(2).by_trial("steps")[:, -1].mean()
        result = trained(int(np.clip(POOL_STEPS / steps, SMALLEST_POOL, LARGEST_POOL)))
        curves = {metric: result.by_trial(metric) for metric in metrics or [result.headline]}
        np.savez(file, allow_pickle=False, x=result.by_trial(result.budget_unit)[0], **curves)
    return dict(np.load(file))


def pools_of(study: str, cache: Path) -> Iterator[tuple[Floats, Floats]]:
    with composing():
        jobs = jobs_of([f"experiment={study}"], composer_for(None))
    for job in jobs:
        metrics = report_options({"metric": job.raw["report"].get("metric")}).metrics
        curves = pool(job.settings, list(metrics), cache)
        x = curves.pop("x")
        yield from ((values, x) for values in curves.values())


def drawn(values: Floats, x: Floats, repeats: int, seed: int = 0) -> tuple[Floats, list[Reach]]:
    """Samples of a pool's final results as [trial, repeat], each with the reach that its own curves give."""
    chosen = np.random.default_rng(seed).integers(len(values), size=(repeats, TRIALS))
    return values[chosen.T, -1], [final_reach(values[trials], x) for trials in chosen]


def pool_coverage(values: Floats, x: Floats, repeats: int) -> tuple[float, float, float]:
    """Ours, the share of samples with no spread, and Student's."""
    (samples, reaches), truth = drawn(values, x, repeats), values[:, -1].mean()
    ours = mean_interval(samples, reach=Reach(*np.transpose(reaches)))
    return *coverage(ours, truth), coverage(student(samples), truth)[0]


def pool_false_findings(values: Floats, x: Floats, repeats: int) -> float:
    """Between two samples of one pool."""
    (a, a_reaches), (b, b_reaches) = (drawn(values, x, repeats, seed) for seed in (1, 2))
    samples = zip(a.T, b.T, zip(a_reaches, b_reaches, strict=True), strict=True)
    return float(np.mean([paired_difference(*sample).p < 0.05 for sample in samples]))


def print_studies(studies: Sequence[str], repeats: int, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    header = ["Study", "Pools", "Lowest", "Median", "Student's lowest", "No interval, at most"]
    _print_header(*header, "False findings, at most")
    for study in studies:
        pools = list(pools_of(study, cache))
        ours, flat, usual = np.transpose([pool_coverage(*one, repeats) for one in pools])
        errors = max(pool_false_findings(*one, repeats // 4) for one in pools)
        _print_row(study, str(len(pools)), np.nanmin(ours), np.nanmedian(ours), np.nanmin(usual), flat.max(), errors)


def _print_header(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n|---|{'---:|' * (len(names) - 1)}")


def _print_row(*cells: str | float) -> None:
    print(f"| {' | '.join(cell if isinstance(cell, str) else f'{cell:.1%}' for cell in cells)} |", flush=True)


def main() -> None:
    ready = sorted(file.stem for file in (BUILT_IN / "experiment").glob("*.yaml") if file.stem != NO_VARIANCE)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["laws", *ready], help="`laws`, or studies (all)")
    parser.add_argument("--repeats", type=int, default=2000, help="samples for each figure (2000)")
    parser.add_argument("--cache", type=Path, default=Path("build/pools"), help="where pools are kept")
    args = parser.parse_args()
    if "laws" in args.parts:
        print_laws(args.repeats)
    if studies := [part for part in args.parts if part != "laws"]:
        print_studies(studies, args.repeats, args.cache)


if __name__ == "__main__":
    main()
