"""Measure how often the intervals cover the truth, and how often the test finds what is not there.

Prints the tables of docs/statistics.md. Results are drawn from known laws, and from pools of real trials, whose mean
is then the truth. Every sample counts: one with no spread has an empty interval, which misses unless it is exact.
"""

import argparse
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

import mcexp
from mcexp.arrays import Floats
from mcexp.stats.choices import INTERVALS, IntervalName
from mcexp.stats.comparison import difference, holm, interquartile_mean
from mcexp.stats.intervals import Bounds, described, mean_interval, tolerance_interval
from mcexp.stats.metrics import bounds

SIZES, POOL_TRIALS = (10, 50, 200), 2000


class Law(NamedTuple):
    draw: Callable[[np.random.Generator, int | tuple[int, ...]], Floats]
    mean: float
    bounds: Bounds = (-inf, inf)


LAWS = {
    "normal": Law(lambda rng, size: rng.normal(size=size), 0),
    "exponential": Law(lambda rng, size: rng.exponential(size=size), 1, (0, inf)),
    "log-normal": Law(lambda rng, size: rng.lognormal(size=size), np.exp(0.5), (0, inf)),
    "10% fail": Law(lambda rng, size: 1.0 * (rng.random(size) > 0.1), 0.9, (0, 1)),
    "2% fail": Law(lambda rng, size: 1.0 * (rng.random(size) > 0.02), 0.98, (0, 1)),
}
POOLS = {
    "lake": "env=frozen_lake episodes=20000",
    "blackjack": "env=blackjack episodes=20000",
    "Taxi": "env=taxi episodes=20000",
    "cliff": "env=cliff algorithm=mc_control schedule=constant episodes=5000",
}


def pool(line: str, cache: Path) -> Law:
    file = cache / f"{line.replace(' ', '_')}.npz"
    if not file.exists():
        result = mcexp.run(*line.split(), f"trials={POOL_TRIALS}", "seed=1000", "checkpoints=1", "tracking=none")
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(file, finals=result.by_trial(result.headline)[:, -1], bounds=bounds(result, result.headline))
    with np.load(file) as saved:
        finals, (low, high) = saved["finals"], saved["bounds"]
    return Law(lambda rng, size: rng.choice(finals, size), finals.mean(), (low, high))


def samples(law: Law, trials: int, repeats: int) -> Floats:
    return law.draw(np.random.default_rng(0), (trials, repeats))


def coverage(law: Law, trials: int, repeats: int, method: IntervalName = "abc") -> float:
    if method == "gaffke" and not np.isfinite(law.bounds).all():
        return np.nan
    _, low, high = mean_interval(samples(law, trials, repeats), method, law.bounds)
    return float(np.mean((low <= law.mean) & (law.mean <= high)))


def remarks(law: Law, trials: int, repeats: int) -> tuple[float, float]:
    """The shares of samples that have no spread, and that are called too few or too skewed."""
    found = [described(sample) for sample in samples(law, trials, repeats).T]
    return float(np.mean([not one.has_spread for one in found])), float(np.mean([bool(one.doubt) for one in found]))


def false_findings(law: Law, trials: int, repeats: int, paired: bool = True, other: Law | None = None) -> float:
    rng = np.random.default_rng(3)
    pairs = ((law.draw(rng, trials), (other or law).draw(rng, trials)) for _ in range(repeats))
    return float(np.mean([difference(*pair, paired).p < 0.05 for pair in pairs]))


def any_false_finding(law: Law, trials: int, repeats: int, rivals: int = 4) -> float:
    """Among several comparisons with one baseline, after Holm's correction."""
    drawn = law.draw(np.random.default_rng(4), (repeats, 1 + rivals, trials))
    least = [holm([difference(row, baseline, True).p for row in rows]).min() for baseline, *rows in drawn]
    return float(np.mean(np.array(least) < 0.05))


def tolerance_coverage(law: Law, trials: int, repeats: int) -> float:
    everyone = np.sort(law.draw(np.random.default_rng(1), 200_000))
    low, high = np.transpose([tolerance_interval(sample) for sample in samples(law, trials, repeats).T])
    inside = np.searchsorted(everyone, high, "right") - np.searchsorted(everyone, low)
    return float(np.mean(inside >= 0.9 * len(everyone)))


def iqm_coverage(law: Law, trials: int, repeats: int) -> float:
    """On three environments, whose scores are shifted against each other."""
    rng = np.random.default_rng(2)
    shifts = np.array([[0.0], [0.3], [1.1]]) * law.draw(rng, 10_000).std()
    truth = stats.trim_mean((law.draw(rng, (3, 400_000)) + shifts).ravel(), 0.25)
    _, low, high = np.transpose([interquartile_mean(list(law.draw(rng, (3, trials)) + shifts)) for _ in range(repeats)])
    return float(np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)))


def print_table(header: list[str], laws: dict[str, Law], sizes: tuple[int, ...], row: Callable) -> None:
    print(f"\n| Results | Trials | {' | '.join(header)} |\n|---|{'---:|' * (len(header) + 1)}")
    for name, law in laws.items():
        for trials in sizes:
            cells = ["" if np.isnan(share) else f"{100 * share:.1f}" for share in row(law, trials)]
            print(f"| {name} | {trials} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000, help="samples for each figure (1000)")
    parser.add_argument("--cache", type=Path, default=Path("build/pools"), help="where pools are kept")
    args = parser.parse_args()
    laws, repeats = LAWS | {name: pool(line, args.cache) for name, line in POOLS.items()}, args.repeats

    def covered(law: Law, trials: int) -> list[float]:
        return [*(coverage(law, trials, repeats, method) for method in INTERVALS), *remarks(law, trials, repeats)]

    def tested(law: Law, trials: int) -> list[float]:
        constant = Law(lambda _, size: np.full(size, law.mean), law.mean)
        alike = [false_findings(law, trials, repeats, paired) for paired in (True, False)]
        return [*alike, any_false_finding(law, trials, repeats), false_findings(law, trials, repeats, other=constant)]

    def others(law: Law, trials: int) -> list[float]:
        return [tolerance_coverage(law, trials, repeats), iqm_coverage(law, trials, repeats // 4)]

    print_table([*(f"`{name}`" for name in INTERVALS), "No spread", "Marked §"], laws, SIZES, covered)
    print_table(["Paired", "Unpaired", "Any of four, after Holm", "Against a constant"], laws, SIZES, tested)
    print_table(["Tolerance interval", "Interquartile mean"], laws, (50,), others)


if __name__ == "__main__":
    main()
